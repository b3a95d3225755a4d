"""What a user does with deployments. The tests here are run on each executor, by the file that imports them: that gives
the fixtures `owner`, a User, and `kill`, which ends the replica of some id from outside."""
import json
import threading
from collections import Counter
from contextlib import contextmanager

import pytest
import requests

from stack import wait_until
from user import PATIENCE

SMALL = {"cpus": 0.05, "memory": "128MB"}
MODEL = "{data: {format: csv, train: x.csv, label: fruit}, layers: [dense: 2], learning_rate: 0.1, epochs: 30}"
ROWS = "size,colour\n3,red\n120,yellow\n"
QUESTION = {"data": {"names": ["size", "colour"], "ndarray": [[3, "red"]]}}


def fruit_files(small):
    table = "size,colour,fruit\n" + "".join(f"{100 + i},yellow,lemon\n{i},red,{small}\n" for i in range(40))
    return {"model.yml": MODEL, "x.csv": table, "rows.csv": ROWS}


def train(user, small, then="true"):
    """A job whose model calls a small red fruit `small`. The last lines of its log are what it makes of ROWS."""
    job = user.submit(f"ffdl-learner train model.yml --data . && ffdl-learner predict $RESULT_DIR rows.csv && {then}",
                      fruit_files(small), name="Fruit", cpus=0.25)
    user.finish(job)
    return job


def show(user, name="fruit"):
    return user.get(f"/v1/deployments/{name}").json()


def await_deployment(user, condition, name="fruit"):
    return wait_until(lambda: (now := show(user, name)) and condition(now) and now, PATIENCE, "the deployment")


def await_ready(user, name="fruit"):
    return await_deployment(user, lambda now: now["status"] == "READY" and len(now["members"]) == now["ready"], name)


def deploy(user, job, **fields):
    reply = user.call("POST", "/v1/deployments", json={"model_id": job, **SMALL, **fields})
    assert reply.ok, reply.text
    return reply.json()


def ask(user, name="fruit", **options):
    return user.call("POST", f"/seldon/{name}/api/v0.1/predictions", json=QUESTION, **options)


def verdict(reply):
    if not reply.ok:
        return f"{reply.status_code} {reply.text}"
    data = reply.json()["data"]
    return max(zip(data["ndarray"][0], data["names"]))[1]


def remove_all(user):
    for deployment in user.get("/v1/deployments").json()["deployments"]:
        assert user.call("DELETE", f"/v1/deployments/{deployment['name']}").ok


@contextmanager
def load(user):
    """Gives a count of each answer that two clients have had. They do not ask again after a failure."""
    answers, done = Counter(), threading.Event()

    def client():
        with requests.Session() as session:
            session.trust_env, session.auth = False, user.login
            while not done.wait(0.01):
                try:
                    reply = session.post(f"{user.url}/seldon/fruit/api/v0.1/predictions", json=QUESTION)
                    answers.update([verdict(reply)])
                except requests.RequestException as error:
                    answers.update([repr(error)])

    clients = [threading.Thread(target=client) for _ in range(2)]
    for thread in clients:
        thread.start()
    try:
        wait_until(answers.total, PATIENCE, "an answer")
        yield answers
    finally:
        done.set()
        for thread in clients:
            thread.join()


@pytest.fixture(scope="module")
def cherry(owner):
    return train(owner, "cherry")


@pytest.fixture(autouse=True)
def no_deployment_is_left(owner):
    yield
    remove_all(owner)


def test_a_trained_model_is_served_and_predicts_as_the_learner_did(owner, cherry, tmp_path):
    served = owner.cli("serve", cherry, "--cpus", "50m", "--memory", "128MB")
    assert served.returncode == 0, served.stderr
    assert f"{owner.url}/seldon/fruit/api/v0.1/predictions" in served.stdout

    expected = [json.loads(line) for line in owner.output(cherry)[-2:]]
    assert [sample["class"] for sample in expected] == ["cherry", "lemon"]
    rows = [{"size": 3, "colour": "red"}, {"size": 120, "colour": "yellow"}]
    for name, text in [("rows.csv", ROWS), ("saved.txt", "\ufeff" + ROWS.replace("\n", "\r\n")),
                       ("rows.json", "\ufeff" + json.dumps(rows))]:
        (tmp_path / name).write_bytes(text.encode())
        predicted = owner.cli("predict", "fruit", tmp_path / name)
        assert [json.loads(line) for line in predicted.stdout.splitlines()] == [
            {**sample, "probability": pytest.approx(sample["probability"], abs=1e-6)} for sample in expected
        ], predicted.stderr

    reply = ask(owner)
    assert verdict(reply) == "cherry" and "routing" in reply.json()["meta"]
    assert verdict(owner.call("POST", "/seldon/default/fruit/api/v1.0/predictions", json=QUESTION)) == "cherry"
    assert "Ready; the API reaches this replica" in owner.cli("deployments", "logs", "fruit").stdout
    assert not any("serve" in job["model_id"] for job in owner.jobs())
    assert owner.get("/v1/models?limit=1&total=true").json()["total"] == len(owner.jobs())
    assert owner.get(f"/v1/quotas/{owner.login[0]}").json()["used"]["cpus"] == 0.05


def test_no_request_fails_while_a_replica_is_killed_and_the_model_is_replaced(owner, cherry, kill):
    currant = train(owner, "currant")
    deploy(owner, cherry, replicas=2)
    victim = await_ready(owner)["members"][0]["id"]
    with load(owner) as answers:
        kill(victim)
        await_deployment(owner, lambda now: now["ready"] == 2 and now["members"][0]["attempts"] == 2)
        assert list(answers) == ["cherry"]

        deploy(owner, currant)
        assert [replica["model_id"] for replica in await_ready(owner)["members"]] == [currant] * 2
        wait_until(lambda: answers["currant"], PATIENCE, "the new model's answer")
    assert list(answers) == ["cherry", "currant"]
    assert {verdict(ask(owner)) for _ in range(4)} == {"currant"}
    assert "`ffdl deployments remove fruit`" in owner.cli("delete", currant).stderr


def test_a_model_that_does_not_load_is_given_up_and_the_old_one_answers_on(owner, cherry):
    broken = train(owner, "currant", then="truncate -s 100 $RESULT_DIR/model.safetensors")
    deploy(owner, cherry)
    await_ready(owner)
    with load(owner) as answers:
        moved = owner.cli("serve", broken)
    assert moved.returncode == 1 and f"stays with {cherry}" in moved.stderr and "model.safetensors" in moved.stderr
    assert list(answers) == ["cherry"]
    now = show(owner)
    assert (now["status"], now["model_id"], now["failed_update"]["model_id"]) == ("READY", cherry, broken)
    assert owner.call("DELETE", f"/v1/models/{broken}").ok
