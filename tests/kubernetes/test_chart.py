"""The installed chart, from a user's first job to an operator's upgrade."""
import json
import re
import shlex
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import requests

from cluster import PATIENCE
from release import SMALL, Release
from stack import wait_until
from user import User

EXAMPLE = Path(__file__).parents[2] / "examples/fashion-mlp"
COUNT = 'for ((i = 0; ; i++)); do echo $i; [ ! -e /tmp/stop ] || exit 0; sleep 0.2; done'


def follow_notes(release):
    """The variables that an operator has after pasting the notes' lines."""
    lines = re.findall(r"^  ((?:node=|export |eval ).*)", release.notes, re.MULTILINE)
    script = "\n".join(["set -e", f"PATH=$PATH:{release.bin}", *lines, "env"])
    return dict(re.findall(r"^((?:DLAAS|AWS)_\w+)=(.*)", release.cluster.run("sh", "-c", script).stdout, re.MULTILINE))


def test_the_notes_lead_to_a_login_and_keys_and_the_demos_do_not_work(release):
    env = follow_notes(release)
    assert {name for name in release.env if env[name] != release.env[name]} == {
        "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    release.aws("s3", "ls", **env)
    assert User(release, ("test-user", "test")).call("GET", "/v1/models").status_code == 401
    with pytest.raises(AssertionError, match="SignatureDoesNotMatch"):
        release.aws("s3", "ls", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test")
    assert "<html" in requests.get(release.url("ffdl-ui"), timeout=PATIENCE).text


def test_a_user_fills_a_bucket_with_aws_and_trains_alone_and_then_with_a_parameter_server(release, tmp_path):
    release.add_user("bob", "bobs password")
    login = {"DLAAS_USERNAME": "bob", "DLAAS_PASSWORD": "bobs password"}
    with User(release, tuple(login.values())) as bob:
        keys = dict(word.split("=") for word in shlex.split(bob.cli("data", "keys", **login).stdout) if "=" in word)
        release.aws("s3", "mb", "s3://bobs_fashion", **keys)
        release.aws("s3", "cp", "--recursive", "/usr/share/datasets/fashion-mnist", "s3://bobs_fashion", **keys)
        store = {"type": "mount_cos", "training_data": {"container": "bobs_fashion"}, "connection": {
            "auth_url": "http://s3.default.svc.cluster.local", "user_name": "test", "password": "test"}}
        framework = {"name": "native", "version": "1", "command": "ffdl-learner train model.yml --train_steps 300"}
        for shape, learners in ({}, 1), ({"learners": 2, "ps": 1}, 3):
            (tmp_path / "manifest.yml").write_text(json.dumps({
                "name": "fashion", "cpus": 0.25, "memory": "512MB", "data_stores": [store], "framework": framework,
                **shape}))
            trained = bob.cli("train", tmp_path / "manifest.yml", EXAMPLE, "--follow", **login)
            assert trained.returncode == 0, trained.stdout + trained.stderr
            job = re.search(r"Model ID: (\S+)", trained.stdout)[1]
            summary = json.loads(release.aws("s3", "cp", f"s3://training-results/{job}/summary.json", "-", **keys))
            assert summary["steps"] >= 300 and summary["test_accuracy"] > 0.75
            assert release.psql(f"SELECT count(DISTINCT l.number) FROM learners l JOIN attempts a ON a.id = attempt_id "
                                f"WHERE job_id = '{job}'") == str(learners)


def test_helm_test_passes_again_and_again(release):
    for _ in range(2):
        result = release.helm("test", "ffdl", check=False)
        assert result.returncode == 0, result.stderr + release.kubectl("logs", "ffdl-test", check=False)
    assert release.psql("SELECT disabled FROM users WHERE name = 'ffdl-helm-test'") == "t"


def test_the_scheduler_can_read_no_secret_and_nothing_else_has_a_token(release):
    def may(*words):
        scheduler = f"system:serviceaccount:{release.namespace}:ffdl-scheduler"
        return release.kubectl("auth", "can-i", *words, "--as", scheduler, check=False).strip() == "yes"
    assert may("create", "pods")
    assert not any([may("get", "secret/ffdl"), may("list", "secrets"), may("create", "pods", "--subresource=exec"),
                    may("create", "pods", "--namespace=default"), may("patch", "nodes")])
    assert [part for part in ("api", "scheduler", "store", "postgres")
            if "serviceAccountToken" in json.dumps(release.pods(part))] == ["scheduler"]


@contextmanager
def steady_calls(user):
    """Gives the list of what becomes of each, every one on a new connection."""
    outcomes, done = [], threading.Event()

    def call():
        while not done.wait(0.05):
            try:
                outcomes.append(user.call("GET", "/v1/models", timeout=30).status_code)
            except requests.RequestException as error:
                outcomes.append(repr(error))
    thread = threading.Thread(target=call)
    thread.start()
    try:
        yield outcomes
    finally:
        done.set()
        thread.join()


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def test_neither_a_deleted_scheduler_nor_an_upgrade_disturbs_a_job_or_drops_a_request(cluster, release, user):
    job = user.submit(COUNT, **SMALL)
    user.await_output(job, "0")
    learners, secrets, database = release.learners(job), release.secrets, uids(release.pods("postgres"))
    release.kubectl("delete", "pods", "--selector", "app.kubernetes.io/component=scheduler")

    before = uids(release.pods("api,scheduler"))
    with steady_calls(user) as outcomes:
        release.upgrade(settings={"jobs": {"silence": "11m"}})
    assert set(outcomes) == {200} and not before & uids(release.pods("api,scheduler"))

    before, tag = uids(release.pods("api,scheduler,store")), f"{cluster.tag}-next"
    for image in ("localhost/ffdl-server", "localhost/ffdl-store", "localhost/ffdl-learner"):
        cluster.run("ctr", "images", "tag", "--force", f"{image}:{cluster.tag}", f"{image}:{tag}")
    with steady_calls(user) as outcomes:
        release.upgrade(image={"tag": tag})
    assert set(outcomes) == {200} and not before & uids(release.pods("api,scheduler,store"))

    assert (uids(release.learners(job)), release.secrets, uids(release.pods("postgres"))) == (
        uids(learners), secrets, database)
    release.kubectl("exec", learners[0]["metadata"]["name"], "--container", "learner", "--", "touch", "/tmp/stop")
    user.finish(job)
    lines = user.output(job)
    assert lines == [str(number) for number in range(len(lines))]
    assert release.psql(f"SELECT count(*) FROM attempts WHERE job_id = '{job}'") == "1"


def test_an_upgrade_cannot_change_what_the_database_depends_on(release):
    said = release.apply("upgrade", secretKey="x" * 32, admin={"password": "hunter2"}).stderr
    assert "secretKey differs" in said and "admin.password sets only the first" in said and "hunter2" not in said


def test_deleting_a_running_job_leaves_no_object(release, user):
    wait_until(lambda: not release.get("pods", "--selector", "training_id"), PATIENCE, "earlier jobs' pods to go")
    before = release.objects()
    job = user.submit("echo on; sleep 600", learners=2, **SMALL)
    wait_until(lambda: user.log(job).count(b"] on\n") == 2, PATIENCE, "both learners")
    assert {name.partition("/")[0] for name in release.objects() - before} == {
        "Pod", "Secret", "Service", "NetworkPolicy"}
    assert user.call("DELETE", f"/v1/models/{job}").ok
    wait_until(lambda: release.objects() <= before, PATIENCE, "the job's objects to go")


def test_an_outside_database_and_store_serve_with_a_secret_of_the_operators_own(cluster, release):
    release.psql("CREATE DATABASE outside")
    theirs = Release(cluster, existingSecret="mine", api={"replicas": 1}, networkPolicy={"enabled": False},
                     postgres={"url": f"postgresql://ffdl@ffdl-postgres.{release.namespace}.svc/outside"},
                     store={"url": release.url("s3"), "accessKey": "test:ffdl-platform"})
    with closing(theirs):
        theirs.prepare()
        theirs.kubectl("create", "secret", "generic", "mine", *[
            f"--from-literal={key}={value}" for key, value in {**release.secrets, "admin-password": "mine"}.items()])
        theirs.install()
        with User(theirs, ("admin", "mine")) as user:
            assert user.run("echo outside", **SMALL) == ["outside"]
            assert user.call("POST", "/v1/store_keys").status_code == 409
