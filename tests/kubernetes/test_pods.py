"""What only a job in a pod meets: its pod's deletion, a runner in the next container, and learners with no volume to
share."""
import json
import os
import re
import signal

import pytest

from fault_proxy import FaultProxy
from machine import let_go, runner_of
from site_of_jobs import Site, folder_of
from stack import wait_until
from swift_client import Swift
from test_curves import curves
from test_gangs import SMALL, await_running, await_snapshot, restarts
from test_learner_jobs import TABLE
from test_metrics import REGEX, json_lines, records
from test_staging import given_a_petabyte, record_of
from user import PATIENCE, User


def given_claim(site, name):
    folder = site.enter_context(site.cluster.volume(site.namespace, name, "ReadWriteMany"))
    folder.chmod(0o777)
    site.cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {
        "accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}}, namespace=site.namespace)
    return folder


@pytest.fixture(scope="module")
def site(cluster):
    with Site(cluster, frameworks={"plain": {"image": "localhost/debian:bookworm-slim"}},
              kubernetes={"volumes": {"/srv/lab": "lab"}, "cache_claim": "cache"}) as installed:
        installed.lab = given_claim(installed, "lab")
        given_claim(installed, "cache")
        yield installed


@pytest.fixture
def user(site):
    with User(site) as someone:
        yield someone


def pod_of(user, job, number=1):
    name, = [pod["metadata"]["name"] for pod in user.stack.learners(job)
             if pod["spec"]["hostname"].endswith(f"-{number - 1}") and "deletionTimestamp" not in pod["metadata"]]
    return name


def delete(user, pod):
    user.stack.kubectl("delete", "pod", pod, "--wait=false")


def evict(user, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    user.stack.kubectl("create", "--raw", f"/api/v1/namespaces/{user.stack.namespace}/pods/{pod}/eviction",
                       "--filename", "-", input=json.dumps(eviction))


@pytest.mark.parametrize("remove", [delete, evict])
def test_a_script_that_saves_and_exits_with_0_as_its_pod_goes_is_queued_again_with_what_it_saved(user, remove):
    job = user.submit("cat $CHECKPOINT_DIR/step 2>/dev/null && exit; "
                      "trap 'sleep 1; echo 41 > $CHECKPOINT_DIR/step; exit 0' TERM; echo on; sleep 600 & wait", **SMALL)
    user.await_output(job, "on")
    remove(user, pod_of(user, job))
    user.finish(job)
    assert user.output(job) == ["on", "41"]
    assert restarts(user, job) == ["its pod was deleted or evicted, so it is queued again"]


@pytest.mark.parametrize("roles, victim, name", [({}, 1, "its pod"), ({"learners": 2, "ps": 1}, 3, "the pod of ps 0")],
                         ids=["one learner", "two workers and a server"])
def test_the_training_core_resumes_from_its_checkpoint_when_a_pod_is_deleted_and_yields_one_model(
        user, roles, victim, name):
    """It trains without end at first. Every learner reckons its second attempt's steps from the checkpoint that it has
    been given, and they would refuse each other if they differed."""
    job = user.submit(
        "last=$(ls -v $CHECKPOINT_DIR | grep safetensors$ | tail -1); [ $last ] && steps=$((${last//[^0-9]} + 30)); "
        "exec ffdl-learner train model.yml --data . --batch_size 5 --train_steps ${steps:-0} "
        "--checkpoint_dir $CHECKPOINT_DIR --save_checkpoint_secs 2", TABLE, cpus=0.25, **roles)
    await_snapshot(user, job, "true")
    delete(user, pod_of(user, job, victim))
    user.finish(job)
    assert [reason.partition(",")[0] for reason in restarts(user, job)] == [f"{name} was deleted or evicted"]
    before, _, after = user.log(job).decode().partition(f"Job {job}, attempt 2")
    resumed, = map(int, re.findall(r"resuming after step (\d+)", after))
    assert resumed == int(re.findall(r"checkpoint at step (\d+)", before)[-1])
    results = user.results(job)
    assert json.loads(results["summary.json"])["steps"] == resumed + 30
    assert [name for name in results if name.endswith("model.safetensors")] == ["model.safetensors"]
    assert not [name for name in results if "/_checkpoints/" in name]
    assert {record["meta"]["attempt"] for record in records(user, job)} == {1, 2}
    assert json_lines(results["evaluation-metrics.txt"]) == records(user, job)


def test_learners_that_are_apart_each_get_the_data_and_store_their_own_and_the_lowest_index_wins_a_clash(user):
    assert user.call("PUT", "/v1/data/for-each/x", data=b"data\n").ok
    stores = [{"type": "mount_cos", "training_data": {"container": "for-each"},
               "training_results": {"container": "of-each"}}]
    script = """id=$LEARNER_ID; cat x > $RESULT_DIR/own-$id; echo step 1 loss $id; echo $id > $CHECKPOINT_DIR/saved
        cd $RESULT_DIR; echo $id > model.bin; echo $id > passing; ((id == 1)) || echo $id > of-the-others
        ((id == 1)) && until [ -e /job/go ]; do sleep 0.05; done && rm passing; true"""
    job = user.submit("bash run.sh", {"run.sh": script}, learners=3, data_stores=stores, evaluation_metrics=REGEX,
                      **SMALL)
    wait_until(lambda: user.call("GET", f"/v1/data/of-each/{job}/passing").ok, PATIENCE, "learner 1's files to show")
    let_go(user, job)
    user.finish(job)
    results = user.results(job)
    assert [results[name] for name in ("model.bin", "of-the-others", "passing")] == [b"1\n", b"2\n", b"2\n"]
    assert [results[f"own-{number}"] for number in (1, 2, 3)] == [b"data\n"] * 3
    assert {name: data for name, data in results.items() if name.endswith("saved")} == {
        "_checkpoints/saved": b"1\n", "learner-2/_checkpoints/saved": b"2\n", "learner-3/_checkpoints/saved": b"3\n"}
    assert results["training-log.txt"] == user.log(job) and not [name for name in results if name.endswith(".own")]
    assert {curve["subid"]: curve["values"] for curve in curves(user, job)} == {
        f"learner-{number}": [number] for number in (1, 2, 3)}
    assert json_lines(results["evaluation-metrics.txt"]) == records(user, job)


@pytest.mark.parametrize("lost, other", [(1, 2), (2, 1)])
def test_a_job_is_not_complete_if_a_learner_that_has_finished_is_lost_with_its_files(user, lost, other):
    job = user.submit("touch $RESULT_DIR/of-$LEARNER_ID; echo on; grep -q 'attempt [2]' /job/latest-log && exit; "
                      f"until ((LEARNER_ID == {lost})) || [ -e /job/go ]; do sleep 0.05; done", learners=2, **SMALL)
    await_running(user, job)
    wait_until(lambda: user.get(f"/v1/models/{job}").json()["learners"][lost - 1]["status"] == "COMPLETED", PATIENCE,
               "one to finish")
    os.kill(runner_of(user.stack, job, lost), signal.SIGKILL)
    (folder_of(user.stack, job, other) / "go").touch()
    user.finish(job)
    assert len(restarts(user, job)) == 1 and {"of-1", "of-2"} <= set(user.results(job))


def test_a_learner_in_any_image_has_a_name_and_its_peers_at_once_and_nothing_of_its_runners(user):
    script = r"""for host in $LEARNER_NAME_PREFIX-{0,1}{,.$LEARNER_NAME_PREFIX.$DOWNWARD_API_POD_NAMESPACE.svc}; do
            getent hosts $host > /dev/null || echo no $host; done
        id -un; tr '\0' ' ' < /proc/1/cmdline; echo; echo $LANG $HOME
        env | grep -E '^(KUBERNETES|FFDL_(API|RUNNER))'; grep -ls 'ffdl-runne[r]' /proc/[0-9]*/comm
        ls /run/ffdl /work /run/secrets 2> /dev/null; touch /run/ffdl/x 2> /dev/null || echo closed"""
    job = user.submit("", {"run.sh": script}, learners=2, completion="all", **SMALL,
                      framework={"name": "plain", "version": "1", "command": "bash run.sh"})
    user.finish(job)
    for number in 1, 2:
        log = user.get(f"/v1/models/{job}/logs", params={"learner": number}).text
        assert [line for line in log.splitlines() if not line.startswith("[ffdl]")] == [
            "learner", "/run/ffdl/ffdl-shim pod ", "C.UTF-8 /home/learner", "/run/ffdl:", "ffdl-shim", "shim.sock",
            "closed"]


def test_a_learners_use_is_measured_in_its_own_container(user):
    job = user.submit("held=$(head -c 20M /dev/zero | tr '\\0' x); while :; do :; done", cpus=0.1, memory="128MB")

    def use():
        learners = user.get(f"/v1/models/{job}").json().get("usage", {}).get("learners")
        return learners and learners[0]["seconds"] > 3 and learners[0]

    learner = wait_until(use, PATIENCE, "some figures")
    assert 0.02 < learner["cpus"]["mean"] < 0.15 and 20 << 20 < learner["memory_bytes"]["peak"] < 128 << 20


def test_a_volume_is_read_and_written_in_place_beside_a_bucket_which_comes_from_the_cache_the_second_time(user):
    (user.stack.lab / "in/deep").mkdir(parents=True)
    (user.stack.lab / "in/deep/rows").write_text("rows\n")
    assert user.call("PUT", "/v1/data/beside/more", data=b"more\n").ok
    stores = [{"type": "mount_volume", "training_data": {"container": "in/deep"},
               "training_results": {"container": "out"}, "connection": {"type": "host_mount", "path": "/srv/lab"}},
              {"training_data": {"container": "beside"}}]
    for cached in 0, 1:
        job = user.submit("cat rows /mnt/data/beside/more > $RESULT_DIR/model; touch $DATA_DIR/new 2>&1 | grep -o "
                          "Read-only; stat -c %a /mnt/data /mnt/results", data_stores=stores, **SMALL)
        user.finish(job)
        assert user.output(job) == ["Read-only", "777", "777"]  # or the runner might have been unable to stage
        assert [data.get("cached") for data in record_of(user, job)["data"]] == [None, cached]
    assert (user.stack.lab / "out/model").read_text() == "rows\nmore\n"


def test_a_link_in_a_volume_leads_to_no_other_folder(user):
    for name in "mine", "theirs":
        (user.stack.lab / name).mkdir()
    (user.stack.lab / "mine/link").symlink_to("../theirs")
    stores = [{"type": "mount_volume", "training_data": {"container": "mine/link"},
               "connection": {"type": "host_mount", "path": "/srv/lab"}}]
    job = user.submit("echo ran", data_stores=stores, **SMALL)
    assert "volume" in user.finish(job, "FAILED")["reason"] and user.output(job) == []


def test_data_too_big_for_the_node_is_refused_with_the_sizes_and_why_it_is_not_mounted(user):
    env = user.stack.env
    with FaultProxy(env["AWS_ENDPOINT_URL"], address=user.stack.cluster.address) as proxy:
        given_a_petabyte(Swift(user.stack), proxy)
        keys = {"auth_url": proxy.url, "user_name": env["AWS_ACCESS_KEY_ID"], "password": env["AWS_SECRET_ACCESS_KEY"]}
        stores = [{"type": "mount_cos", "connection": keys, "training_data": {"container": "huge"}}]
        status = user.finish(user.submit("true", data_stores=stores, **SMALL), "FAILED")
    assert status["error_code"] == "S302"
    assert re.search(r"it needs 1024[.0]* TiB and the disk has room for .* pod has not the privilege", status["reason"])
