"""What FfDL's own CLI sends for each of its verbs, and what it needs to get back."""
import io
import json
import os
import zipfile

import pytest

from ffdl_client import ERROR, JSON, METRIC, VERSION, Ffdl, decode, zip_as_go
from swift_client import Swift
from user import User, manifest_of

# With the habits of FfDL's examples.
MANIFEST = """\
name: tf convolutional_Network
description: Convolutional network (tutorial)
version: "1.0"
gpus: 0
cpus: 0.5
memory: 1Gb
learners: 1

data_stores:
  - id: sl-internal-os
    type: mount_cos
    training_data:
      container: cli_training_data
    training_results:
      container: cli_trained_model
    connection:
      auth_url: http://s3.default.svc.cluster.local
      user_name: test
      password: test

framework:
  name: native
  version: 1.10
  command: >
    STEPS=3 ./train.sh --data /mnt/data/cli_training_data/train/digits
      --out ${RESULT_DIR}/model;
  # A comment that ends the block.

evaluation_metrics:
  type: emetrics_file
  in: "$JOB_STATE_DIR/logs/tb"
"""
SCRIPT = r"""
[[ $1 == --data && $3 == --out ]] && . /job/model-code/lib/.settings || exit 9
mkdir "$4" /job/logs/tb; cp "$2" "$4/weights"; echo events > /job/logs/tb/events
for ((step = 1; step <= STEPS; step++)); do
    echo "step $step, $RATE"
    echo '{"meta": {"training_id": "'$TRAINING_ID'", "rindex": '$step'}, "grouplabel": "train",' \
         '"etimes": {"iteration": {"type": 2, "value": "'$step'"}},' \
         '"values": {"loss": {"type": 3, "value": "0.'$step'"}}}' >> /job/logs/evaluation-metrics.txt
done
seq 30 >&2
"""
MODEL = zip_as_go({"train.sh": SCRIPT, "lib/.settings": "RATE=½", "manifest.yml": MANIFEST})


@pytest.fixture(scope="module")
def ffdl(stack):
    with User(stack) as someone:
        yield Ffdl(someone)


@pytest.fixture(scope="module")
def trained(stack, ffdl):
    """A job, and the lines of the `logs --follow` that waited for it."""
    swift = Swift(stack)
    swift.call("PUT", "cli_training_data")
    swift.call("PUT", "cli_training_data/train/digits", b"31415")
    job = ffdl.train(MANIFEST, MODEL)
    return job, list(ffdl.follow(job))


def test_list_and_show_give_every_field_in_its_go_type(ffdl, trained):
    job, _ = trained
    shown = ffdl.show(job)
    assert shown in ffdl.list()
    status, metric = shown["training"]["training_status"], shown["metrics"][0]
    assert int(status["submitted"]) <= int(status["completed"])
    assert shown == {
        "model_id": job, "location": f"/v1/models/{job}", "name": "tf convolutional_Network",
        "description": "Convolutional network (tutorial)", "framework": {"name": "native", "version": "1.10"},
        "training": {
            "command": "STEPS=3 ./train.sh --data /mnt/data/cli_training_data/train/digits\n"
                       "  --out ${RESULT_DIR}/model;\n",
            "cpus": 0.5, "memory": 1, "memory_unit": "GB", "learners": 1, "input_data": ["sl-internal-os-input"],
            "output_data": ["sl-internal-os-output"],
            "training_status": {"status": "COMPLETED", "status_description": "COMPLETED",
                                "submitted": status["submitted"], "completed": status["completed"]}},
        "data_stores": [
            {"data_store_id": f"sl-internal-os-{side}", "type": "mount_cos", "connection": {"bucket": bucket}}
            for side, bucket in [("input", "cli_training_data"), ("output", "cli_trained_model")]],
        "metrics": [{"type": "train", "timestamp": metric["timestamp"], "iteration": 3, "Values": {"loss": 0.3}}]}


def test_logs_with_no_password_and_followed_and_paged_are_the_same_lines(ffdl, trained):
    job, followed = trained
    assert [line.decode() for line in followed if not line.startswith(b"[ffdl]")] == [
        *(f"step {step}, ½\n" for step in (1, 2, 3)), *(f"{n}\n" for n in range(1, 31))]
    assert ffdl.logs(job) == b"".join(followed)
    records = ffdl.records(job, "loglines", 10000)
    assert [(record["meta"]["rindex"], record["meta"]["training_id"], record["line"].encode())
            for record in records] == [(rindex, job, line) for rindex, line in enumerate(followed, 1)]
    assert ffdl.records(job, "loglines", 15, pos=4) == records[3:18]
    assert ffdl.records(job, "loglines", 5, pos=-1) == records[-5:]


def test_metrics_come_plain_followed_and_paged(ffdl, trained):
    job, _ = trained
    messages = list(ffdl.follow(job, "metrics"))
    assert all(len(message) <= 8192 for message in messages)
    metrics = [decode(message, METRIC) for message in messages]
    assert [(metric["type"], metric["iteration"], metric["Values"]) for metric in metrics] == [
        ("train", step, {"loss": step / 10}) for step in (1, 2, 3)]
    assert [decode(line, METRIC) for line in ffdl.logs(job, "metrics").splitlines()] == metrics
    assert [(record["meta"]["rindex"], record["grouplabel"], record["etimes"]["iteration"], record["values"])
            for record in ffdl.records(job, "emetrics", 20)] == [
        (step, "train", {"type": "INT", "value": str(step)}, {"loss": {"type": "FLOAT", "value": f"0.{step}"}})
        for step in (1, 2, 3)]


def test_downloads_are_the_zip_that_was_sent_and_the_buckets_whole_layout(stack, ffdl, trained):
    job, followed = trained
    assert ffdl.download(job, "definition") == MODEL
    with zipfile.ZipFile(io.BytesIO(ffdl.download(job, "trained_model"))) as archive:
        assert archive.namelist() == list(Swift(stack).listing("cli_trained_model"))
        files = {name.removeprefix(f"{job}/"): archive.read(name) for name in archive.namelist()}
    log = b"".join(followed)
    expected = {"_submitted_code/model.zip": MODEL, "model/weights": b"31415", "tb/events": b"events\n",
                "training-log.txt": log, "learner-1/training-log.txt": log, "learner-1/.log-copy-complete": b"0\n"}
    assert {name: files.get(name) for name in expected} == expected
    assert [json.loads(line)["grouplabel"] for line in files["evaluation-metrics.txt"].splitlines()] == ["train"] * 3


def test_a_folder_trains_however_it_was_spelt_and_whichever_part_comes_first(ffdl):
    files = {"a.sh": "cat d/b", "d/b": "found\n", "weights": os.urandom(1_000_000)}
    models = [zip_as_go(files, spelling) for spelling in ["", "m/", "../x/m/", "/abs/m/"]]
    jobs = [ffdl.train(manifest_of("./a.sh"), model, order) for model, order in zip(models, [1, -1, 1, -1])]
    for job, model in zip(jobs, models):
        assert b"found\n" in list(ffdl.follow(job))
        assert ffdl.download(job, "definition") == model


def test_halt_and_delete_answer_as_it_expects_and_end_a_follower(ffdl):
    job, doomed = [ffdl.train(manifest_of("echo ready; sleep 600"), MODEL) for _ in range(2)]
    follower, other = ffdl.follow(job), ffdl.follow(doomed)
    assert b"ready\n" in follower and b"ready\n" in other
    assert ffdl.halt(job) == {"model_id": job}
    assert ffdl.delete(doomed) == {"model_id": doomed}
    list(follower), list(other)
    halted = ffdl.show(job)
    assert halted["training"]["training_status"]["status"] == "HALTED"
    assert ffdl.halt(job) == {"model_id": job} and ffdl.show(job) == halted
    assert ffdl.delete(doomed, 404)["error"] == ffdl.halt(doomed, 404)["error"] == "Not found"
    assert doomed not in [model["model_id"] for model in ffdl.list()]


def changed(old, new):
    assert old in MANIFEST
    return MANIFEST.replace(old, new)


@pytest.mark.parametrize("manifest, model, words", [
    (changed("name: tf convolutional_Network", "name: ''"), MODEL, "name"),
    (changed("name: native", "name: ''"), MODEL, "framework.name"),
    (changed("name: native", "name: Native2"), MODEL, "no framework"),
    (changed("version: 1.10", "version: ''"), MODEL, "version"),
    (changed("command: >", "command: ''\n  other: >"), MODEL, "command"),
    (changed("\nframework:", "\nother:"), MODEL, "framework"),
    (changed("gpus: 0", "gpus: some"), MODEL, "gpus"),
    (changed("cpus: 0.5", "cpus: 3000"), MODEL, "cpus"),
    (changed("type: mount_cos", "type: tape"), MODEL, "type"),
    (changed("container: cli_training_data", "container: ''"), MODEL, "container"),
    (changed("container: cli_training_data", "container: cli_absent"), MODEL, "cli_absent"),
    (changed("auth_url: http://s3.default.svc.cluster.local", ""), MODEL, "auth_url"),
    (MANIFEST, b"", "zip"),
    (MANIFEST, b"not a zip", "zip"),
], ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "")
def test_whatever_is_wrong_with_a_job_is_a_400_since_it_shows_no_other(ffdl, trained, manifest, model, words):
    reply = ffdl.post(manifest, model)
    assert (reply.status, reply.headers.get_content_type()) == (400, JSON)
    error = decode(reply.body, ERROR)
    assert error["code"] == 400 and words in error["error"]


def test_a_manifest_is_called_incorrect_only_if_it_does_not_parse_or_a_field_has_the_wrong_type(ffdl):
    def description(manifest):
        error = json.loads(ffdl.post(manifest, MODEL).body)
        assert "manifest.yml:" in error["error"]
        return error.get("description")

    for manifest in ["name: [", "a text", "name: [a]", "cpus: some", "gpus: [1]", "learners: two", "memory: [1GB]",
                     "framework: native", "data_stores: {id: a}", "data_stores: [{type: [a]}]",
                     "data_stores: [{training_data: a}]"]:
        assert description(manifest) == "Incorrect manifest", manifest
    for manifest in ["name: a", "cpus: 9999", "gpus: -1", "memory: much", "data_stores: [{type: tape}]"]:
        assert description(manifest) is None, manifest


def test_a_wrong_password_is_a_401_even_after_a_long_upload_and_the_probe_that_follows_is_answered(stack):
    stranger = Ffdl(User(stack, ("test-user", "wrong")))
    reply = stranger.post(MANIFEST, os.urandom(3_000_000))
    assert (reply.status, decode(reply.body, ERROR)["code"]) == (401, 401)
    assert stranger.json(401, ERROR, "GET", f"/v1/models?{VERSION}")["error"] == "Unauthorized"
    for probe in ["/health", "//health"]:  # the second, if DLAAS_URL ends with a slash
        reply = stranger.call("GET", probe, login=False)
        assert (reply.status, reply.body) == (200, b"OK")


def test_the_dashboards_habits_are_borne(ffdl, trained):
    job, _ = trained
    extras = {"X-Watson-Authorization-Token": "abcdef", "X-DLaaS-UserID": "admin", "X-WML-TenantID": "admin"}
    for target in ["/v1/models/?version=2017-02-13%22+", "/v1/models?version=", "/v1/models?version=x"]:
        assert job.encode() in ffdl.call("GET", target, extras).body
    page = ffdl.call("GET", f"/v1/logs/{job}/loglines?since_time=&pos=-1&pagesize=20&searchType=TERM")
    assert len(json.loads(page.body)["models"]) == 20
