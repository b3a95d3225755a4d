"""What submit finds out before it queues a job, and how it keeps from queueing one twice."""
import json
import os
import select
import signal
import socket
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from fault_proxy import FaultProxy, Reply, refuse
from stack import wait_until
from user import User, manifest_of, zip_of

MODEL = zip_of({"train.py": ""})
SECRET = "hunter2-hunter2"


def post(user, manifest, model=MODEL, variables=None, key=None, **query):
    parts = {"manifest": ("m.yml", manifest), "model_definition": model and ("model.zip", model),
             "variables": variables and json.dumps(variables)}
    return user.call("POST", "/v1/models", files={name: part for name, part in parts.items() if part}, params=query,
                     headers={"Idempotency-Key": key} if key else {})


def found(reply):
    return [(finding["severity"], finding["line"], finding["field"]) for finding in reply.json()["findings"]]


def answers(user):
    try:
        return user.call("GET", "/health").ok
    except requests.ConnectionError:
        return False


def keys_in(user, bucket):
    return [item["key"] for item in user.get(f"/v1/data/{bucket}").json()["objects"]]


def own_store(user, **sides):
    connection = {"auth_url": user.stack.env["AWS_ENDPOINT_URL"], "user_name": "test", "password": "test"}
    return {"connection": connection, **{f"training_{side}": {"container": name} for side, name in sides.items()}}


@pytest.fixture
def data(user):
    assert user.call("PUT", "/v1/data/preflight/set/one", data=b"1").ok
    return "preflight"


@pytest.fixture
def deaf_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def test_every_problem_comes_at_once_with_its_line(user, data, deaf_port):
    store = user.stack.env["AWS_ENDPOINT_URL"]
    reply = post(user, f"""\
name: wrong
cpus: 3
memory: 1024
gpus: 1
framework:
  name: tensorflwo
  version: 1
  command: python trian.py
data_stores:
  - training_data: {{container: {data}}}
    training_results: {{container: {data}}}
    connection:
      auth_url: http://127.0.0.1:{deaf_port.getsockname()[1]}
      user_name: test
      password: {SECRET}
  - training_data: {{container: {data}}}
    connection:
      auth_url: {store}
      user_name: test
      password: ${{KEY}}
  - training_data: {{container: no-such-bucket}}
  - training_data: {{container: {data}/se}}
  - training_data: {{container: d}}
    connection: {{type: host_mount, path: /srv/data}}
env:
  TOKEN: ${{NOT_GIVEN}}
evaluation_metrics:
  type: regex_extractor
  groups:
    train:
      regex: loss (
""", variables={"KEY": SECRET})
    expected = [
        ("error", 2, "cpus", "ask for 2 or fewer"),
        ("error", 3, "memory", "not a size"),
        ("error", 4, "gpus", "0 GPUs to give, with 2 CPUs"),
        ("error", 6, "framework.name", "no framework 'tensorflwo'"),
        ("warning", 8, "framework.command", "the zip has no 'trian.py'; did you mean 'train.py'?"),
        ("error", 13, "data_stores[0].connection.auth_url", "connect"),
        ("error", 20, "data_stores[1].connection.password", "secret key is wrong"),
        ("error", 21, "data_stores[2].training_data.container", "no such bucket"),
        ("error", 22, "data_stores[3].training_data.container", "no data under se/"),
        ("error", 24, "data_stores[4].connection.path", "operator"),
        ("error", 26, "env.TOKEN", "${NOT_GIVEN} has no value"),
        ("error", 31, "evaluation_metrics.groups.train.regex", "parenthesis"),
    ]
    findings = reply.json()["findings"]
    assert (reply.status_code, found(reply)) == (400, [row[:3] for row in expected])
    for finding, (*_, words) in zip(findings, expected):
        assert words in finding["message"]
    assert reply.json()["error"].splitlines() == [
        "m.yml:{line}: {field}: {message}".format(**finding) for finding in findings if finding["severity"] == "error"]
    assert SECRET not in reply.text and user.jobs() == []


def test_a_bad_zip_and_bad_variables_are_reported_beside_bad_syntax(user):
    reply = post(user, "name: x\n\tcpus: 1\n", b"no zip", {"KEY": 1})
    assert found(reply) == [("error", 2, ""), ("error", 0, "variables"), ("error", 0, "model_definition")]


def test_results_must_be_writable_but_need_not_be_deletable(user, data):
    container = "data_stores[0].training_results.container"

    def verdict(store):
        reply = post(user, manifest_of("true", data_stores=[store]), dry_run="true")
        return [(severity, field) for severity, _, field in found(reply)]

    assert verdict(own_store(user, results="x")) == [("error", container)]  # too short a name for S3
    store = own_store(user, data=data, results=data)
    with FaultProxy(user.stack.env["AWS_ENDPOINT_URL"]) as proxy:
        store["connection"]["auth_url"] = proxy.url
        proxy.inject("PUT", refuse(403, "AccessDenied"))
        assert verdict(store) == [("error", container)]
        proxy.inject("PUT", refuse(503, "SlowDown"))
        proxy.inject("DELETE", lambda request, forward: forward(request) and Reply(403, b""))
        assert verdict(store) == [("warning", container)]


def test_a_dry_run_leaves_nothing_and_only_a_real_one_makes_the_results_bucket(user, data):
    for results in data, "preflight-made":
        manifest = manifest_of("true", data_stores=[own_store(user, data=f"{data}/set", results=results)])
        reply = post(user, manifest, model=None, key="unused", dry_run="true")
        assert (reply.status_code, reply.json()) == (200, {"valid": True, "warnings": [], "findings": []})
    assert post(user, manifest, dry_run="maybe").status_code == 400
    assert user.call("POST", "/v1/models?dry_run", files={"manifest": manifest}).status_code == 200
    assert user.jobs() == [] and keys_in(user, data) == ["set/one"]
    assert user.call("GET", "/v1/data/preflight-made").status_code == 404
    assert post(user, manifest, key="unused").status_code == 201
    assert user.call("GET", "/v1/data/preflight-made").status_code == 200


def test_stores_that_are_too_slow_to_judge_are_warnings(user, deaf_port):
    deaf_port.listen()
    store = own_store(user, data="slow")
    store["connection"]["auth_url"] = f"http://127.0.0.1:{deaf_port.getsockname()[1]}"
    reply = post(user, manifest_of("true", data_stores=[store] * 3), dry_run="true")
    assert reply.status_code == 200
    assert ["did not answer in time" in warning for warning in reply.json()["warnings"]] == [True] * 3
    deaf_port.setblocking(False)
    for _ in range(3):  # in turn, the first would have used up the time of the others
        with deaf_port.accept()[0] as asked:
            assert asked.recv(4) == b"GET "


def test_variables_reach_the_command_as_written_and_only_hyperparams_are_shown(user):
    reply = post(user, """\
name: typed
cpus: 0.5
memory: 256MB
framework:
  name: native
  version: 1.10
  command: >
    echo ${learning_rate} $tag $seed
      "$PLAIN" ${#TOKEN}
env:
  TOKEN: Bearer ${KEY}
  PLAIN: $${KEY} $HOME
hyperparams: {learning_rate: 1e-5, tag: "1.10", seed: 007, layers: 3, augment: true}
""", variables={"KEY": SECRET})
    job = reply.json()["model_id"]
    user.finish(job)
    assert user.output(job) == ["1e-5 1.10 007 ${KEY} $HOME 22"]
    shown = user.get(f"/v1/models/{job}")
    assert shown.json()["framework"]["version"] == "1.10"
    assert shown.json()["training"]["hyperparams"] == {
        "learning_rate": 0.00001, "tag": "1.10", "seed": "007", "layers": 3, "augment": True}
    log_of_writes = [path.read_bytes() for path in (user.stack.state / "postgres").rglob("pg_wal/0*")]
    assert any(job.encode() in segment for segment in log_of_writes)
    assert not any(SECRET.encode() in place for place in [shown.content, user.log(job), *log_of_writes])


def test_one_key_makes_one_job_however_often_it_is_sent(user):
    manifest = manifest_of("true", env={"A": "${A}"})
    sent = {"manifest": manifest, "variables": {"A": "1"}, "key": "k'; --"}
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: post(user, **sent), range(6)))
    zipped_again = zip_of({zipfile.ZipInfo("train.py", (2001, 2, 3, 4, 5, 6)): ""})
    replies.append(post(user, **sent, model=zipped_again))
    job, = [job["model_id"] for job in user.jobs()]
    assert {(reply.status_code, reply.headers["Location"]) for reply in replies} == {(201, f"/v1/models/{job}")}
    assert sum("Idempotent-Replayed" not in reply.headers for reply in replies) == 1

    for other in {"manifest": manifest + "\n"}, {"variables": {"A": "2"}}, {"model": zip_of({"train.py": "#"})}:
        reply = post(user, **{**sent, **other})
        assert (reply.status_code, job in reply.json()["message"]) == (409, True)
    assert post(user, **{**sent, "key": "k" * 256}).status_code == 400
    user.call("DELETE", f"/v1/models/{job}")
    assert post(user, **sent).json()["model_id"] != job


def test_a_key_is_its_owners_and_outlives_a_restart_and_real_users_get_no_loopback(operator, deaf_port):
    for name in "ada", "bob":
        subprocess.run(operator.stack.command("user", "add", name, "--password-stdin"), input=b"pass", check=True)
    ada, bob = User(operator.stack, ("ada", "pass")), User(operator.stack, ("bob", "pass"))
    jobs = [post(user, manifest_of("true"), key="same").json()["model_id"] for user in (ada, bob)]
    assert jobs[0] != jobs[1]
    before = operator.stack.pid("api")
    os.kill(before, signal.SIGKILL)
    wait_until(lambda: operator.stack.pid("api") not in (None, before) and answers(ada), 60, "the API to come back")
    assert [post(user, manifest_of("true"), key="same").json()["model_id"] for user in (ada, bob)] == jobs

    deaf_port.listen()
    guarded = own_store(ada, data="data")
    guarded["connection"]["auth_url"] = f"http://127.0.0.1:{deaf_port.getsockname()[1]}"
    foreign = {"training_data": {"container": f"training-results/{jobs[1]}"}}
    address, results = post(ada, manifest_of("true", data_stores=[guarded, foreign])).json()["error"].splitlines()
    assert "data_stores[0].connection.auth_url" in address and "loopback" in address
    assert "data_stores[1].training_data" in results and "another user's job" in results
    assert select.select([deaf_port], [], [], 0)[0] == []
