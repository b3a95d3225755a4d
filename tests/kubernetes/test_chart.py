"""The installed chart, from a user's first job to an operator's uninstall."""
import json
import os
import re
import shlex
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from cluster import PATIENCE
from release import Release
from stack import Stack, wait_until
from user import User

EXAMPLE = Path(__file__).parents[2] / "examples/fashion-mlp"
SMALL = {"cpus": 0.05, "memory": "64MB"}
COUNT = 'for ((i = 0; ; i++)); do echo $i; [ ! -e /tmp/stop ] || exit 0; sleep 0.2; done'
KINDS = ("pods,services,configmaps,secrets,persistentvolumeclaims,serviceaccounts,roles,rolebindings,deployments,"
         "replicasets,statefulsets,jobs,cronjobs,networkpolicies,poddisruptionbudgets,ingresses")
KUBERNETES_OWN = {"ConfigMap/kube-root-ca.crt", "ServiceAccount/default"}


def objects(release, *words):
    return {f"{each['kind']}/{each['metadata']['name']}" for each in release.get(KINDS, *words)} - KUBERNETES_OWN


def follow_notes(release):
    """The variables that an operator has after pasting the notes' lines."""
    lines = re.findall(r"^  ((?:node=|export |eval ).*)", release.notes, re.MULTILINE)
    script = "\n".join(["set -e", f"PATH=$PATH:{release.bin}", *lines, "env"])
    return dict(re.findall(r"^((?:DLAAS|AWS)_\w+)=(.*)", release.cluster.run("sh", "-c", script).stdout, re.MULTILINE))


def test_the_notes_lead_to_a_login_and_keys_and_the_demos_do_not_work(release):
    env = follow_notes(release)
    assert {name for name in release.env if env[name] != release.env[name]} == {
        "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"}
    Stack.aws(SimpleNamespace(env=env), "s3", "ls")
    assert User(release, ("test-user", "test")).call("GET", "/v1/models").status_code == 401
    with pytest.raises(AssertionError, match="SignatureDoesNotMatch"):
        Stack.aws(SimpleNamespace(env={**env, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}), "s3", "ls")
    assert "<html" in requests.get(release.url("ffdl-ui"), timeout=PATIENCE).text


def test_a_user_fills_a_bucket_with_aws_and_trains_alone_and_then_with_a_parameter_server(release, tmp_path):
    release.add_user("bob", "bobs password")
    login = {"DLAAS_USERNAME": "bob", "DLAAS_PASSWORD": "bobs password"}
    with User(release, tuple(login.values())) as bob:
        keys = dict(word.split("=") for word in shlex.split(bob.cli("data", "keys", **login).stdout) if "=" in word)
        his = SimpleNamespace(env={**release.env, **keys})
        Stack.aws(his, "s3", "mb", "s3://bobs_fashion")
        Stack.aws(his, "s3", "cp", "--recursive", "/usr/share/datasets/fashion-mnist", "s3://bobs_fashion")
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
            summary = json.loads(Stack.aws(his, "s3", "cp", f"s3://training-results/{job}/summary.json", "-"))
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
        return release.kubectl("auth", "can-i", *words, check=False,
                               *["--as", f"system:serviceaccount:{release.namespace}:ffdl-scheduler"]).strip() == "yes"
    assert may("create", "pods")
    assert not any([may("get", "secret/ffdl"), may("list", "secrets"), may("create", "pods", "--subresource=exec"),
                    may("create", "pods", "--namespace=default"), may("patch", "nodes")])
    assert [pod["metadata"]["labels"]["app.kubernetes.io/component"] for pod in release.pods("api,scheduler,store,postgres")
            if "serviceAccountToken" in json.dumps(pod["spec"]["volumes"])] == ["scheduler"]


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
    before = objects(release)
    job = user.submit("echo on; sleep 600", learners=2, **SMALL)
    wait_until(lambda: user.log(job).count(b"] on\n") == 2, PATIENCE, "both learners")
    assert {name.partition("/")[0] for name in objects(release) - before} == {
        "Pod", "Secret", "Service", "NetworkPolicy"}
    assert user.call("DELETE", f"/v1/models/{job}").ok
    wait_until(lambda: objects(release) <= before, PATIENCE, "the job's objects to go")


def certify(release, folder):
    """A Secret `tls` such as cert-manager makes, with a certificate that is its own authority."""
    names = f"DNS:ffdl-restapi.{release.namespace}.svc,IP:{release.cluster.address}"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=ffdl", "-addext", f"subjectAltName={names}", "-keyout", folder / "tls.key",
                    "-out", folder / "tls.crt"], check=True, capture_output=True)
    release.kubectl("create", "secret", "generic", "tls", *[
        f"--from-file={key}={folder}/{file}"
        for key, file in [("tls.key", "tls.key"), ("tls.crt", "tls.crt"), ("ca.crt", "tls.crt")]])
    release.authority = folder / "tls.crt"


def claim(release, name):
    folder = release.enter_context(release.cluster.volume(release.namespace, name))
    release.cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {
        "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}, namespace=release.namespace)
    return folder


def await_job(release, name):
    def ending():
        return {each["type"] for each in release.get("job", name)["status"].get("conditions", [])}
    assert "Complete" in wait_until(lambda: ending() & {"Complete", "Failed"}, PATIENCE, name), release.troubles()


class Verifying(User):
    def call(self, method, path, **options):
        return super().call(method, path, verify=self.stack.env["FFDL_CA_FILE"], **options)


def test_a_platform_with_tls_is_uninstalled_under_a_job_and_comes_back_from_its_volumes_or_a_backup(cluster, tmp_path):
    with ExitStack() as ends:
        release = Release(cluster, tls={"secret": "tls", "privateAuthority": True}, api={"replicas": 1},
                          backup={"claim": "backups", "keep": 1}, settings={"shutdown": {"notice": "0s"}})
        ends.callback(release.close)
        release.helm_program = os.environ["FFDL_HELM_3"]
        release.prepare()
        certify(release, tmp_path)
        backups, ours = claim(release, "backups"), objects(release)
        release.install()
        user, secrets = Verifying(release), release.secrets
        assert user.call("PUT", "/v1/data/kept/rows", data=b"123").ok
        keys = user.call("POST", "/v1/store_keys").json()
        assert "rows" in Stack.aws(SimpleNamespace(env={
            **release.env, "AWS_ACCESS_KEY_ID": keys["access_key"], "AWS_SECRET_ACCESS_KEY": keys["secret_key"]}),
            "s3", "ls", "s3://kept")
        job = user.submit("echo $HIDDEN; sleep 600", env={"HIDDEN": "sealed"}, grace_period=1, **SMALL)
        user.await_output(job, "sealed")
        (backups / "ffdl-20200101-000000").mkdir(mode=0o777)
        (backups / "ffdl-20200101-000000/SHA256SUMS").touch()
        release.kubectl("create", "job", "now", "--from", "cronjob/ffdl-backup")
        await_job(release, "now")
        [backup] = backups.iterdir()

        def uninstall(*kept):
            release.helm("uninstall", "ffdl")
            left = ours | {f"PersistentVolumeClaim/{name}" for name in ("ffdl-postgres", "ffdl-store", *kept)}
            wait_until(lambda: objects(release) == left, PATIENCE, f"only {left} to be left")
            assert release.namespace not in cluster.kubectl("get", "clusterroles,clusterrolebindings", "--output=name")

        uninstall()
        release.install()
        assert {key for key in secrets if release.secrets[key] != secrets[key]} == {"store-secret-key"}
        user = Verifying(release)
        user.await_output(job, "sealed", times=2)
        assert user.get("/v1/data/kept/rows").text == "123"

        uninstall()
        for part in "postgres", "store":
            claim(release, f"new-{part}")
            release.values[part] = {**release.values[part], "volume": {"existingClaim": f"new-{part}"}}
        release.values["secretKey"] = (backup / "secret-key").read_text()
        assert release.apply("install", backup={"restore": backup.name}).returncode == 0
        await_job(release, "ffdl-restore")
        release.install("upgrade")
        user = Verifying(release, user.login)
        user.await_output(job, "sealed", times=2)
        assert user.get("/v1/data/kept/rows").text == "123"


def test_an_outside_database_and_store_serve_with_a_secret_of_the_operators_own(cluster, release):
    release.psql("CREATE DATABASE outside")
    theirs = Release(cluster, existingSecret="mine", api={"replicas": 1}, networkPolicy={"enabled": False},
                     postgres={"url": f"postgresql://ffdl@ffdl-postgres.{release.namespace}.svc/outside"},
                     store={"url": release.url("s3"), "accessKey": "test:ffdl-platform"})
    with ExitStack() as ends:
        ends.callback(theirs.close)
        theirs.prepare()
        theirs.kubectl("create", "secret", "generic", "mine", *[
            f"--from-literal={key}={value}" for key, value in {**release.secrets, "admin-password": "mine"}.items()])
        theirs.install()
        with User(theirs, ("admin", "mine")) as user:
            assert user.run("echo outside", **SMALL) == ["outside"]
            assert user.call("POST", "/v1/store_keys").status_code == 409
