"""The logs and metrics of a job of several learners. How lines are labelled is in tests/unit/streams."""
import os
import signal

from machine import let_go, own_address, runner_of
from stack import wait_until
from test_curves import curves
from test_gangs import SMALL
from test_log_lines import all_records, await_archive, follower, search, shown, text_of
from test_metrics import REGEX, WAIT, event_of
from test_webhooks import await_hook, is_done, listening, records, set_hook
from user import PATIENCE

LABELS = ["worker-0", "worker-1", "ps-0"]


def log_of(user, job, **query):
    return user.get(f"/v1/models/{job}/logs", params=query).content


def by_label(merged):
    logs = {}
    for line in merged.splitlines(keepends=True):
        label, text = line.split(b"] ", 1)
        logs.setdefault(label[1:].decode(), []).append(text)
    return {label: b"".join(lines) for label, lines in logs.items()}


def test_each_learners_log_and_the_merged_one_are_on_every_route_and_in_the_results(user):
    job = user.submit(f"echo step 1 loss 5; printf 'half '; {WAIT}; echo $LEARNER_ID; seq 60000; "
                      "echo step 2 loss $LEARNER_ID", learners=2, evaluation_metrics=REGEX, **SMALL,
                      ps={"command": "until [ -e /job/speak ]; do sleep 0.05; done; echo serving; sleep 600"})
    with (listening(own_address(user.stack)) as receiver,
          user.get(f"/v1/models/{job}/logs?follow=true", stream=True) as followed):
        set_hook(user, job, "logs/merged", receiver.url + "/logs")
        wait_until(lambda: all(shown(user, job, learner=n)["partial"] == "half " for n in (1, 2)), PATIENCE, "halves")
        let_go(user, job, "speak")
        wait_until(lambda: b"[ps-0] serving\n" in user.log(job), PATIENCE, "the server")
        early = user.log(job)
        assert b"] half " not in early
        let_go(user, job)
        merged = followed.content
        await_hook(user, job, "logs/merged", is_done)
        assert text_of(records(receiver.messages("/logs"), "logs")).encode() == merged
    user.finish(job)
    await_archive(user, job, parts=4)

    own = {label: log_of(user, job, learner=label) for label in LABELS}
    assert merged.startswith(early) and user.log(job) == merged and by_label(merged) == own
    assert b"\nhalf 2\n1\n2\n" in own["worker-1"] and log_of(user, job, learner=2, offset=9) == own["worker-1"][9:]
    assert log_of(user, job, offset=len(early)) == merged[len(early):]
    assert text_of(all_records(user, job, 50, learner=3)).encode() == own["ps-0"]
    with follower(user, job, "?learner=ps-0") as reader:
        assert "".join(reader).encode() == own["ps-0"]
    lines = merged.decode().splitlines()
    assert search(user, job, "1] half") == [(lines.index("[worker-1] half 2") + 1, "[worker-1] half 2")]
    assert search(user, job, "half 2", learner=2) == [(own["worker-1"].split(b"\n").index(b"half 2") + 1, "half 2")]
    assert shown(user, job, **{"from": -3})["lines"] == lines[-3:]
    assert user.cli("logs", job, "--json", "--follow", "--learner", "ps-0").stdout.encode() == own["ps-0"]
    assert "from 1 to 3, or a label from worker-0 to ps-0" in user.cli("loglines", job, "--learner", "ps-1").stderr

    assert {name: text for name, text in user.results(job).items() if "training-log" in name} == {
        "training-log.txt": merged, **{f"learner-{n}/training-log.txt": own[LABELS[n - 1]] for n in (1, 2, 3)}}
    assert {curve["subid"]: curve["values"] for curve in curves(user, job)} == {"learner-1": [5, 1],
                                                                                "learner-2": [5, 2]}


def test_what_a_lost_learner_left_unfinished_is_merged_and_shared_events_are_collected_once(user):
    job = user.submit("if grep -q 'attempt [2]' $LOG_DIR/learner-$LEARNER_ID/training-log.txt; then "
                      "[ $LEARNER_ID = 1 ] || cp *.tfevents $LOG_DIR; exit; fi; printf cut; sleep 600",
                      {"a.tfevents": event_of(1, "loss", 0.5)}, learners=2, evaluation_metrics={"type": "tensorboard"},
                      **SMALL)
    wait_until(lambda: all(shown(user, job, learner=n)["partial"] == "cut" for n in (1, 2)), PATIENCE, "both to run")
    early = user.log(job)
    os.kill(runner_of(user.stack, job), signal.SIGKILL)
    user.finish(job)
    merged = user.log(job)
    assert merged.startswith(early) and text_of(all_records(user, job, 1000)).encode() == merged
    assert by_label(merged) == {"worker-0": log_of(user, job, learner=1).replace(b"\ncut[", b"\ncut\n["),
                                "worker-1": log_of(user, job, learner=2)}
    assert merged.index(b"[worker-0] cut\n") < merged.index(b"attempt 2")
    results = user.results(job)
    assert results["training-log.txt"] == merged and not [name for name in results if name.endswith(".own")]
    assert [curve["values"] for curve in curves(user, job)] == [[0.5]]
