"""What a real kubelet and real admission do to a job's pods, and what the job's owner is then told."""
import http.server
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from api_server import Admin
from cluster import PATIENCE
from release import Release
from stack import wait_until

SMALL = {"cpus": 0.05, "memory": "64MB"}


@pytest.fixture(scope="module")
def release(cluster):
    """Its class of storage is named after the images' tag, and has no provisioner."""
    kubernetes = {"pull_policy": "IfNotPresent", "shared_storage": {"class": cluster.tag, "size": "1GB"},
                  "volumes": {"/srv/sets": "sets"}, "labels": {"team": "ml"}}
    settings = {"kubernetes": kubernetes, "frameworks": {"native": {"env": {"GREETING": "$(HOME) and $$"}}},
                "allow_addresses": ["127.0.0.1", "::1"]}  # for the tests' registry
    with Release(cluster, settings=settings) as installed:
        yield installed


@pytest.fixture
def admin(cluster):
    with Admin(cluster) as session:
        yield session


@contextmanager
def existing(admin, collection, name, spec):
    admin.call("POST", collection, {"metadata": {"name": name}, "spec": spec})
    try:
        yield f"{collection}/{name}"
    finally:
        admin.call("DELETE", f"{collection}/{name}")


@contextmanager
def registry_that_answers(status):
    class Refuser(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response_only(status)
            self.end_headers()

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refuser) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"localhost:{server.server_port}"
        finally:
            server.shutdown()


def in_image(image):
    return {"framework": {"name": "custom", "version": image, "command": "true"}, **SMALL}


def attempts(release, job):
    return release.psql(f"SELECT coalesce(cause, 'live') FROM attempts WHERE job_id = '{job}' ORDER BY number").split()


def await_no_objects(admin, release, job):
    wait_until(lambda: not admin.objects_of(release.namespace, job), PATIENCE, f"the objects of {job} to go")


def test_a_learner_is_no_root_sees_no_token_and_has_its_shared_memory(release, user, admin):
    job = user.submit("echo $GREETING; id -un; ls /var/run/secrets 2>/dev/null; "
                      "df -m --output=size /dev/shm | tail -1; "
                      "grep -ls RUNNER_TOKE[N] /proc/*/environ; echo ready; sleep 3600",
                      cpus=0.05, memory="200MB")
    user.await_output(job, "ready")
    assert [line.strip() for line in user.output(job)] == ["$(HOME) and $$", "learner", "200", "ready"]
    [pod] = release.learners(job)
    assert pod["metadata"]["name"].startswith("learner-")
    assert {"team": "ml", "training_id": job, "user_id": "admin"}.items() <= pod["metadata"]["labels"].items()
    wait_until(lambda: any("sha256:" in attempt.get("image_id", "")
                           for attempt in user.get(f"/v1/models/{job}/provenance").json()["attempts"]), PATIENCE,
               "the image's id")
    user.halt(job)
    user.finish(job, "HALTED")
    await_no_objects(admin, release, job)


def test_learners_share_a_claim_that_goes_with_them(release, user, admin, cluster):
    folder = Path("/var/lib/volumes", release.namespace)
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    volume = {"capacity": {"storage": "1Ti"}, "accessModes": ["ReadWriteMany"], "storageClassName": cluster.tag,
              "hostPath": {"path": str(folder)}}
    with existing(admin, "/api/v1/persistentvolumes", release.namespace, volume):
        job = user.submit("touch /job/$LEARNER_ID; until [ -e /job/1 -a -e /job/2 ]; do sleep 0.1; done; "
                          "echo $LEARNER_ID >> $RESULT_DIR/both", learners=2, **SMALL)
        user.finish(job)
        assert sorted(user.results(job)["both"].split()) == [b"1", b"2"]
        await_no_objects(admin, release, job)


def test_an_operators_volume_gives_data_and_takes_results(release, user, admin, cluster):
    claim = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    with cluster.volume(release.namespace, "sets", "ReadWriteMany") as folder, \
            existing(admin, f"/api/v1/namespaces/{release.namespace}/persistentvolumeclaims", "sets", claim):
        (folder / "team/cats").mkdir(parents=True)
        (folder / "team/cats/a.txt").write_text("meow\n")
        (folder / "team/out").mkdir()
        (folder / "team/out").chmod(0o777)
        store = {"type": "mount_volume", "connection": {"path": "/srv/sets/team"},
                 "training_data": {"container": "cats"}, "training_results": {"container": "out"}}
        assert user.run("cp $DATA_DIR/a.txt $RESULT_DIR/; touch $DATA_DIR/b 2>/dev/null || echo read-only",
                        data_stores=[store], **SMALL) == ["read-only"]
        assert [path.read_text() for path in (folder / "team/out").rglob("a.txt")] == ["meow\n"]
        assert (folder / "team/cats/a.txt").stat().st_gid == 0


@pytest.mark.parametrize("status, causes", [(404, ["failure"]), (503, ["mishap"] * 4)])
def test_an_image_that_cannot_be_pulled_fails_its_job_after_a_few_tries(release, user, admin, status, causes):
    with registry_that_answers(status) as registry:
        job = user.submit("", **in_image(f"{registry}/team/trainer:1"))
        failed = user.finish(job, "FAILED")
    assert failed["error_code"] == "S103"
    assert f"the image {registry}/team/trainer:1 cannot be pulled" in failed["status_message"]
    assert attempts(release, job) == causes
    await_no_objects(admin, release, job)


def test_an_image_with_no_bash_fails_its_job_at_once(release, user):
    job = user.submit("", **in_image("localhost/pause:1"))
    assert "has no bash on its PATH" in user.finish(job, "FAILED")["status_message"]
    assert attempts(release, job) == ["failure"]


def test_an_evicted_job_starts_again(release, user, admin):
    job = user.submit("echo began; sleep 3600", **SMALL)
    user.await_output(job, "began")
    name = release.learners(job)[0]["metadata"]["name"]
    admin.call("POST", f"/api/v1/namespaces/{release.namespace}/pods/{name}/eviction",
               {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
    user.await_output(job, "began", times=2)
    assert "evicted" in user.get(f"/v1/models/{job}/timeline").text


def test_a_job_waits_for_a_resource_quota_and_its_gang_holds_nothing_meanwhile(release, user, admin):
    here = f"/api/v1/namespaces/{release.namespace}"
    room = {"hard": {"pods": str(len(admin.items(release.namespace, "pods")) + 1)}}
    with existing(admin, f"{here}/resourcequotas", "team", room) as quota:
        wait_until(lambda: admin.call("GET", quota)["status"], PATIENCE, "the quota to count")
        gang = user.submit("true", learners=8, cpus=0.01, memory="16MB")
        wait_until(lambda: "exceeded quota: team" in user.status(gang).get("status_message", "") and
                   attempts(release, gang)[:2] == ["interruption"] * 2, PATIENCE, "two tries")
        user.halt(gang)
        await_no_objects(admin, release, gang)
        admin.call("PATCH", quota, {"spec": {"hard": {"pods": "0"}}})
        wait_until(lambda: admin.call("GET", quota)["status"]["hard"]["pods"] == "0", PATIENCE, "the quota to shrink")
        job = user.submit("true", **SMALL)
        wait_until(lambda: "exceeded quota: team" in user.status(job).get("status_message", ""), PATIENCE,
                   "its reason")
    user.finish(job)


def test_a_pod_that_admission_will_never_take_fails_its_job_with_the_clusters_words(release, user, admin):
    limits = {"limits": [{"type": "Container", "max": {"cpu": "200m"}}]}
    with existing(admin, f"/api/v1/namespaces/{release.namespace}/limitranges", "small", limits):
        message = user.finish(user.submit("true", cpus=0.3), "FAILED")["status_message"]
    assert "the cluster refuses its pod" in message and "maximum cpu usage per Container is 200m" in message
