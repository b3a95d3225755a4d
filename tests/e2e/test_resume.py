"""A halted or failed job that goes on, and all that had taken its end to be for ever."""
import json

import pytest

from machine import all_cpus, own_address
from stack import psql, wait_until
from test_retries import COUNT_RUNS, MARKER, failure_of, steps
from test_webhooks import SECRET, WRITE_METRIC, listening
from user import PATIENCE


def resume(user, job, **changes):
    return user.call("POST", f"/v1/models/{job}/resume", **({"json": changes} if changes else {}))


def test_a_halted_job_goes_on_with_its_checkpoint_log_metrics_and_webhook(user):
    job = user.submit(COUNT_RUNS + WRITE_METRIC.replace("0.5", "'$runs'") + "; ((runs > 1)) || sleep 600",
                      ps={"command": "printf unfinished; sleep 600"}, cpus=0.25, evaluation_metrics={"type": "file"})
    hook = f"/v1/models/{job}/events/all/mine"
    with listening(own_address(user.stack)) as receiver:
        assert user.call("POST", hook, json={"url": f"{receiver.url}/in", "secret": SECRET}).ok
        wait_until(lambda: user.get(f"/v1/logs/{job}/emetrics").json()["models"], PATIENCE, "a metric")
        user.halt(job)
        ended = user.finish(job, "HALTED")["completed"]
        wait_until(lambda: user.get(hook).json()["state"] == "done", PATIENCE, "the webhook's end")
        before = user.log(job)
        assert MARKER in user.results(job)

        blocker = user.submit("echo on; sleep 600", cpus=all_cpus(user.stack))
        user.await_output(blocker, "on")
        assert resume(user, job).json() == {"model_id": job, "log_bytes": len(before)}
        status = user.status(job)
        assert status["status"] == "QUEUED" and not {"completed", "exit_code", "error_code"} & set(status)
        assert MARKER not in user.results(job) and not user.get(f"/v1/logs/{job}/lines").json()["ended"]
        assert resume(user, job).status_code == 409
        with user.get(f"/v1/models/{job}/logs?follow=true", stream=True) as follower:
            user.halt(blocker)
            followed = follower.content
        assert int(user.finish(job)["completed"]) > int(ended)
        wait_until(lambda: user.get(hook).json()["state"] == "done", PATIENCE, "the webhook's second end")
        messages = receiver.messages("/in")

    results = user.results(job)
    assert followed == user.log(job) == results["training-log.txt"] and MARKER in results
    assert followed.startswith(before) and b"[worker-0] run 2\n" in followed[len(before):]
    assert [record["meta"]["attempt"] for record in user.get(f"/v1/logs/{job}/emetrics").json()["models"]] == [1, 2]
    statuses = [message["status"] for message in messages if message["type"] == "update"]
    assert statuses == [step["status"] for step in user.get(f"/v1/models/{job}/timeline").json()["steps"]]
    assert messages[-1]["status"] == "COMPLETED"
    assert "ffdl rerun" in resume(user, job).json()["message"]


def test_a_job_out_of_time_keeps_its_results_and_the_cli_resumes_it_with_more(user):
    job = user.submit("trap 'echo saved | tee $CHECKPOINT_DIR/state $RESULT_DIR/model; exit 0' TERM; "
                      "grep . $CHECKPOINT_DIR/state 2>/dev/null && exit; echo on; sleep 600 & wait",
                      time_limit="1h", retries=3)
    user.await_output(job, "on")
    psql(user.stack.database_url, f"UPDATE jobs SET ran_ms = 3599900, status = status WHERE id = '{job}'")
    status = user.finish(job, "FAILED")
    assert (status["error_code"], status["reason"]) == (
        "C202", "it reached its time limit of 1h; raise `time_limit`, or resume it")
    assert user.results(job)["model"] == b"saved\n" and b"[ffdl] Stopped, because " in user.log(job)
    failure = failure_of(user, job)
    assert (failure["fault"], failure["retry_helps"], "learner" in failure) == ("user", True, False)

    before = user.log(job).decode()
    resumed = user.cli("resume", job, "--time-limit", "30m", "--follow", "--json")
    assert resumed.returncode == 0 and "failure" not in json.loads(resumed.stdout)
    assert user.log(job).decode()[len(before):] in resumed.stderr and f"{job}, attempt 1" not in resumed.stderr
    assert user.get(f"/v1/models/{job}/manifest?format=json").json()["time_limit"] == "30m"


def test_the_results_keep_their_copy_of_a_log_that_had_expired(user):
    job = user.submit(COUNT_RUNS + "((runs > 3))", retries=1)
    user.finish(job, "FAILED")
    first = user.results(job)["training-log.txt"]
    its = f"attempt_id IN (SELECT id FROM attempts WHERE job_id = '{job}')"
    wait_until(lambda: psql(user.stack.database_url, f"SELECT bool_and(archived) FROM log_parts WHERE {its}") == "t",
               PATIENCE, "its log to move to the store")
    psql(user.stack.database_url, f"UPDATE log_parts SET expired = true, archived = false, bytes = 0 WHERE {its}")
    assert resume(user, job).status_code == 202
    user.finish(job)  # after two more attempts, each of which stores the log
    results = user.results(job)
    assert results["training-log-to-attempt-2.txt"] == results["learner-1/training-log-to-attempt-2.txt"] == first
    assert b"\nrun 1\n" in first and b"\nrun 1\n" not in results["training-log.txt"] == user.log(job)


def test_a_job_out_of_memory_is_not_retried_but_can_be_resumed_with_more(user):
    if "without CPU and memory limits" in user.stack.warnings:
        pytest.skip("this platform can make no cgroups")
    job = user.submit("head -c 100M /dev/zero | tail | wc -c; exit ${PIPESTATUS[1]}", memory="64MB", retries=3)
    assert user.finish(job, "FAILED")["reason"].startswith("learner 1 ran out of memory at its limit of 64MB")
    assert "--memory" in failure_of(user, job)["advice"] and not steps(user, job, "retry", "lose")
    assert user.cli("resume", job, "--memory", "512MB").returncode == 0
    user.finish(job)
    assert user.output(job)[-1] == str(100 << 20)


def test_a_refusal_changes_nothing_and_a_resumed_job_has_its_retries_anew(user):
    job = user.submit("echo ran; exit 1", retries=1)
    status = user.finish(job, "FAILED")
    for changes, words in [({"memory": "1TB"}, "ask for less"), ({"memory": "1MB"}, "at least 16MB"),
                           ({"memory": "lots"}, "memory"), ({"time_limit": "soon"}, "time_limit"),
                           ({"time_limt": "1h"}, "time_limit")]:
        reply = resume(user, job, **changes)
        assert reply.status_code == 400 and words in reply.json()["message"], reply.text
    assert user.call("POST", f"/v1/models/{job}/resume", data="[").status_code == 400
    psql(user.stack.database_url, f"""INSERT INTO quotas VALUES ('{user.login[0]}', '{{"queued_jobs": 0}}')""")
    try:
        reply = resume(user, job)
    finally:
        psql(user.stack.database_url, f"DELETE FROM quotas WHERE owner = '{user.login[0]}'")
    assert reply.status_code == 400 and "queued" in reply.json()["message"]
    assert user.status(job) == status and MARKER in user.results(job)

    hook = f"/v1/models/{job}/events/logs/mine"
    with listening(own_address(user.stack)) as receiver:
        user.call("POST", hook, json={"url": f"{receiver.url}/in", "secret": SECRET})
        wait_until(lambda: user.get(hook).json()["state"] == "done", PATIENCE, "the webhook's end")
        psql(user.stack.database_url,  # as if it had sent a long log, which has expired since
             f"UPDATE hooks SET last_line = 1e6, log_bytes = 1e9 WHERE job_id = '{job}'")
        assert resume(user, job).status_code == 202
        user.finish(job, "FAILED")
        wait_until(lambda: user.get(hook).json()["state"] == "done", PATIENCE, "the webhook's second end")
        assert f"{job}, attempt 4" in json.dumps(receiver.messages("/in"))
    assert user.output(job) == ["ran"] * 4
