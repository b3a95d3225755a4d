"""Metrics, from a job's files to the routes. What each collector makes of its input is in tests/unit/collector."""
import json
import os
import signal
import socket
import struct
from urllib.parse import urlsplit

import websocket

from machine import kill, let_go, runner_of
from stack import wait_until
from test_learner_jobs import TABLE
from test_recovery import answers

WAIT = "until [ -e /job/go ]; do sleep 0.05; done"
TRAIN = {"regex": "step %{INT:step} loss %{FLOAT:loss}", "etimes": {"iteration": {"type": "INT", "value": "$step"}},
         "scalars": {"loss": {"type": "FLOAT", "value": "$loss"}}}
REGEX = {"type": "regex_extractor", "groups": {"train": TRAIN}}


def records(user, job, **query):
    return user.get(f"/v1/logs/{job}/emetrics", params={"pagesize": 10000, **query}).json()["models"]


def await_records(user, job, count):
    return wait_until(lambda: len(found := records(user, job)) >= count and found, 60, f"{count} records of {job}")


def brief(found):
    return [(record["grouplabel"], int(record["etimes"]["iteration"]["value"]),
             {key: entry["value"] for key, entry in record["values"].items()}) for record in found]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def line_of(label, step, **values):
    return json.dumps({"meta": {"training_id": "any", "rindex": step}, "grouplabel": label,
                       "etimes": {"iteration": {"type": 2, "value": step}},
                       "values": {key: {"type": 3, "value": value} for key, value in values.items()}}) + "\n"


def checked(data):
    crc = 0xffffffff
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82f63b78 if crc & 1 else 0)
    crc ^= 0xffffffff
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xa282ead8) & 0xffffffff)


def event_of(step, tag, value):
    """As TensorFlow 1 and PyTorch write a scalar."""
    def field(key, data):
        return bytes([key, len(data)]) + data

    scalar = field(0x0a, tag.encode()) + struct.pack("<Bf", 0x15, value)
    event = struct.pack("<BdBB", 0x09, 1519135679.722, 0x10, step) + field(0x2a, field(0x0a, scalar))
    return checked(struct.pack("<Q", len(event))) + checked(event)


def test_records_from_the_log_reach_every_route_while_the_job_runs(user):
    job = user.submit(f"echo step 0 loss nan; {WAIT}; printf 'step %d loss 0.5\\n' {{1..2499}}",
                      evaluation_metrics=REGEX)
    route = f"/v1/models/{job}/metrics"
    address = urlsplit(user.url)
    reader = websocket.create_connection(f"ws://{address.netloc}{route}", skip_utf8_validation=True,
                                         socket=socket.create_connection((address.hostname, address.port), timeout=60),
                                         header={"Authorization": user.authorization})
    with user.get(f"{route}?follow=true", stream=True) as followed:
        first = json.loads(reader.recv())
        assert first == {"type": "train", "iteration": 0, "timestamp": first["timestamp"], "Values": {"loss": "NaN"}}
        assert json_lines(user.get(route).text) == user.get(f"/v1/models/{job}").json()["metrics"] == [first]
        let_go(user, job)
        messages = [first] + [json.loads(message) for message in iter(reader.recv, "")]
        reader.shutdown()
        assert user.status(job)["status"] == "COMPLETED"
        assert followed.headers["Content-Type"] == "application/octet-stream"
        assert json_lines(followed.text) == json_lines(user.get(route).text) == messages
    assert [(m["iteration"], m["Values"]) for m in messages[1:]] == [(n, {"loss": 0.5}) for n in range(1, 2500)]
    assert [listed["metrics"] for listed in user.jobs() if listed["model_id"] == job] == [messages[-1:]]

    found = records(user, job)
    times = [record["meta"]["time"] for record in found]
    assert found[0] == {"meta": {"training_id": job, "time": times[0], "rindex": 1, "attempt": 1},
                        "grouplabel": "train", "etimes": {"iteration": {"type": "INT", "value": "0"}},
                        "values": {"loss": {"type": "FLOAT", "value": "nan"}}}
    assert [record["meta"]["rindex"] for record in found] == list(range(1, 2501)) and times == sorted(set(times))
    assert records(user, job, pagesize=3, pos=11) == found[10:13]
    assert records(user, job, pagesize=3, since_time=times[9] + 1) == found[10:13]
    assert records(user, job, pagesize=2, pos=-1) == found[-2:]
    assert records(user, job, pos=2501) == records(user, job, since_time=times[-1] + 1) == []
    assert json_lines(user.results(job)["evaluation-metrics.txt"]) == found


def test_tensorboard_scalars_appear_live_and_nothing_else_in_the_folder_does_harm(user):
    events = event_of(1, "loss", 0.1) + event_of(1, "accuracy", 0.5) + event_of(2, "loss", float("inf"))
    job = user.submit("mkdir -p $LOG_DIR/tb/test; cd $LOG_DIR/tb/test; "
                      "mkfifo fifo.tfevents; ln -s /dev/zero link.tfevents; "
                      f"head -c -9 $MODEL_DIR/all > a.tfevents; {WAIT}; tail -c 9 $MODEL_DIR/all >> a.tfevents",
                      {"all": events}, evaluation_metrics={"type": "tensorboard", "in": "$JOB_STATE_DIR/logs/tb"})
    first = [("test", 1, {"loss": "0.1", "accuracy": "0.5"})]
    assert brief(await_records(user, job, 1)) == first
    let_go(user, job)
    user.finish(job)
    assert brief(records(user, job)) == first + [("test", 2, {"loss": "Infinity"})]
    assert [record["meta"]["time"] for record in records(user, job)] == [1519135679722, 1519135679723]


def test_the_training_core_needs_no_setting_wherever_it_writes(user):
    train = "ffdl-learner train model.yml --data . --train_steps 20"
    job = user.submit(f"{train} --out here; {WAIT}; cp -r here $RESULT_DIR; {train} --hidden_units 3", TABLE)
    live = await_records(user, job, 1)
    assert live[0]["grouplabel"] == "train" and {"loss", "accuracy"} <= live[0]["values"].keys()
    let_go(user, job)
    user.finish(job)
    logged = [line.split() for line in user.output(job) if line.startswith("step ")]
    charted = [(step, float(values["loss"])) for label, step, values in brief(records(user, job)) if label == "train"]
    assert [(f"{step}/20", f"{loss:.4f}") for step, loss in charted] == [(words[1], words[5]) for words in logged]
    assert {record["meta"]["run"] for record in records(user, job)} == {"model-code/here/tensorboard", "tensorboard"}


def test_a_metrics_file_is_read_live_with_one_notice_for_each_kind_of_trouble(user):
    first = "\ufeff" + line_of("a", 1, loss="2").replace("\n", "\r\n") + "oops\n{\n"
    rest = "".join(line_of(f"group {n}", n, loss="1") for n in range(1500))
    job = user.submit(f"cp first $LOG_DIR/evaluation-metrics.txt; {WAIT}; cat rest >> $LOG_DIR/evaluation-metrics.txt",
                      {"first": first, "rest": rest}, evaluation_metrics={"type": "emetrics_file"})
    assert brief(await_records(user, job, 1)) == [("a", 1, {"loss": "2"})]
    let_go(user, job)
    user.finish(job)
    notices = [line for line in user.log(job).decode().splitlines() if line.startswith("[ffdl] Metrics")]
    assert len(notices) == 2
    assert "line 2 of /job/logs/evaluation-metrics.txt" in notices[0] and "1000 groups" in notices[1]
    assert [step for _, step, _ in brief(records(user, job))] == [1, *range(999)]
    assert [latest["iteration"] for latest in user.get(f"/v1/models/{job}").json()["metrics"]] == list(range(979, 999))
    assert user.results(job)["evaluation-metrics.txt"].decode() == first + rest


def test_large_records_are_served_whole_over_several_pieces(user):
    texts = [f"{n:02}" * 20_000 for n in range(60)]
    job = user.submit("cp all $LOG_DIR/evaluation-metrics.txt",
                      {"all": "".join(line_of(f"group {n}", n, text=text) for n, text in enumerate(texts))},
                      evaluation_metrics={"type": "file"})
    user.finish(job)
    assert [values["text"] for _, _, values in brief(records(user, job))] == texts
    assert [latest["iteration"] for latest in user.get(f"/v1/models/{job}").json()["metrics"]] == [58, 59]


def test_a_job_without_metrics_has_none_anywhere(user):
    job = user.submit("echo step 1 loss 2")
    assert user.get(f"/v1/models/{job}/metrics?follow=true").content == b""
    assert records(user, job) == [] and "metrics" not in user.get(f"/v1/models/{job}").json()
    assert "evaluation-metrics.txt" not in user.results(job)


def test_nothing_is_lost_or_doubled_when_the_api_dies_or_the_job_is_queued_again(user):
    """The second attempt finds the first one's file among its checkpoints, and goes on with it."""
    job = user.submit("mkdir $LOG_DIR/1; f=$CHECKPOINT_DIR/f; ln -s $f $LOG_DIR/1/evaluation-metrics.txt; "
                      "[ -e $f ] && { cat 4 >> $f; exit; }; trap 'cat 3 >> $f; exit' TERM; "
                      f"cat 1 >> $f; {WAIT}; cat 2 >> $f; sleep 600 & wait",
                      {str(n): line_of("g", n, loss="nan" if n == 4 else str(n)) for n in range(1, 5)},
                      evaluation_metrics={"type": "file"})
    await_records(user, job, 1)
    let_go(user, job)
    kill(user.stack, "api")
    wait_until(lambda: answers(user), 60, "the API")
    await_records(user, job, 2)
    os.kill(runner_of(user.stack, job), signal.SIGTERM)
    user.finish(job)
    found = records(user, job)
    assert [(one["meta"]["rindex"], one["meta"]["attempt"]) for one in found] == [(1, 1), (2, 1), (3, 1), (4, 2)]
    assert json_lines(user.results(job)["evaluation-metrics.txt"]) == found
    (curve,) = user.get(f"/v1/models/{job}/curves").json()["curves"]
    assert (curve["steps"], curve["values"]) == ([1, 2, 3, 4], [1, 2, 3, "NaN"])
