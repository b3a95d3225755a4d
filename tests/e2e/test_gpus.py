"""Jobs with GPUs, in real containers, on a stand-in driver whose cards' indexes are not their minor numbers."""
import json
import os
import shutil
import signal
import struct
import subprocess
from contextlib import contextmanager

import pytest

from conftest import reachable_folder
from driver import SPARE_MAJOR, Card, Driver
from machine import long_sleep, processes, runners, work_folders
from stack import Stack, psql, wait_until
from user import User, manifest_of, zip_of

CARDS = [Card(2, "NVIDIA A100-SXM4-40GB"), Card(0, "NVIDIA A10"), Card(3, "NVIDIA A100-SXM4-40GB"),
         Card(1, "Tesla V100-SXM2-16GB", "old"), Card(4, "NVIDIA H100 80GB HBM3", "mig")]
OFFERED = CARDS[:4]
SMALL = {"cpus": 0.25, "memory": "64MB"}
TINY_MODEL = {
    "model.yml": "data: {format: idx, train: &files {images: images, labels: labels}, test: *files}\n"
                 "layers: [dense: 2]\nbatch_size: 2\ntrain_steps: 1\n",
    "images": struct.pack(">4I", 0x803, 2, 1, 1) + b"\0\xff", "labels": struct.pack(">2I", 0x801, 2) + b"\0\1"}

# What a program that wants a GPU would find.
PROBE = """
import ctypes, glob, json, os, shutil

def opens(path):
    try:
        os.close(os.open(path, os.O_RDWR))
    except OSError as error:
        return error.strerror == "No such device or address"  # we got as far as the driver, of which there is none
    return True

def loaded(name):
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True

learner = os.path.realpath(shutil.which("ffdl-learner"))
print(json.dumps({
    "nodes": {os.path.basename(path): "%d:%d" % (os.major(os.stat(path).st_rdev), os.minor(os.stat(path).st_rdev))
              for path in glob.glob("/dev/nvidia*") if opens(path)},
    "all nodes": len(glob.glob("/dev/nvidia*")),
    "rules": [line for path in glob.glob("/sys/fs/cgroup/devices/devices.list") for line in open(path)],
    "libraries": [name for name in ("libcuda.so.1", "libnvidia-ml.so.1", "libunrelated.so.1") if loaded(name)],
    "plug-in": os.path.exists(os.path.dirname(learner) + "/../lib/ffdl/libffdl-cuda.so"),
    "smi": bool(shutil.which("nvidia-smi")), "env": dict(os.environ)}))
"""


@contextmanager
def platform(owner):
    """Installed in a folder of its own, so that it has a plug-in whether or not one was built."""
    with reachable_folder() as folder:
        shutil.copytree(os.environ["FFDL_BIN"], folder / "bin")
        for path in ("lib/ffdl", "conda"):
            (folder / path).mkdir(parents=True)
        (folder / "lib/ffdl/libffdl-cuda.so").touch()
        driver = Driver(folder, CARDS)
        conda = {"prefix": str(folder / "conda"), "env": {"LD_LIBRARY_PATH": "/first", "CUDA_VISIBLE_DEVICES": "0,1"}}
        (folder / "config.yml").write_text(f"machine: {{cpus: 4, memory: 4GB}}\n{driver.config()}"
                                           f"frameworks: {{conda: {json.dumps(conda)}}}\n")
        with Stack(folder / "state", folder / "config.yml", owner, folder / "bin", driver.env) as stack:
            stack.driver = driver
            yield stack


@pytest.fixture(scope="module")
def stack():
    with platform(None) as running:
        yield running


@pytest.fixture(scope="module")
def ordinary_stack():
    with platform("nobody") as running:
        yield running


@pytest.fixture(params=["stack", "ordinary_stack"] if os.geteuid() == 0 else ["stack"])
def either_user(request):
    with User(request.getfixturevalue(request.param)) as someone:
        yield someone


def cards_of(user, job):
    return [card["uuid"] for card in user.get(f"/v1/models/{job}").json()["training"].get("gpu_cards", [])]


def sql(stack, statement):
    return psql((stack.state / "run/database-url").read_text().strip(), statement)


def start(user, **fields):
    job = user.submit("echo on; sleep 600", **SMALL, **fields)
    user.await_output(job, "on")
    return job


def await_reason(user, job, reason):
    wait_until(lambda: user.status(job).get("reason") == reason, 30, reason)


def submit_probe(user, then="true", framework="native", **fields):
    framework = {"name": framework, "version": 1, "command": f"/usr/bin/python3 -S probe.py; echo probed; {then}"}
    return user.submit("", {"probe.py": PROBE}, framework=framework, **{"memory": "64MB", **fields})


def check_probe(user, job, count):
    """That the job has been given the `count` cards that the API names, and no others. Gives what it saw."""
    user.await_output(job, "probed")
    driver, uuids, seen = user.stack.driver, cards_of(user, job), json.loads(user.output(job)[0])
    nodes = [card.node for card in OFFERED if card.uuid in uuids] + (driver.COMMON_NODES if count else [])
    assert len(set(uuids)) == count
    assert (seen["nodes"], seen["all nodes"]) == ({node: driver.number(node) for node in nodes}, len(nodes))
    if not user.stack.user and os.geteuid() == 0 and seen["rules"] and not (driver.dev / "nvidiactl").is_symlink():
        allowed = {rule for rule in seen["rules"] if rule.startswith((f"c {SPARE_MAJOR}:", "a "))}
        assert allowed == {f"c {number} rw\n" for number in seen["nodes"].values()}
    variables = [seen["env"][name] for name in ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "GPU_COUNT")]
    assert variables == [",".join(uuids), ",".join(uuids) or "void", f"{count}.000000"]
    assert seen["plug-in"] == (count > 0)
    if count:
        assert (seen["libraries"], seen["smi"]) == (["libcuda.so.1", "libnvidia-ml.so.1"], True)
    return seen


def test_jobs_that_run_together_are_each_given_their_own_cards_and_no_others(either_user):
    user, counts = either_user, [1, 2, 0, 1]
    jobs = [submit_probe(user, "sleep 600", framework, gpus=count)
            for count, framework in zip(counts, ["native", "conda", "conda", "native"])]
    seen = [check_probe(user, job, count) for job, count in zip(jobs, counts)]
    assert sorted(uuid for job in jobs for uuid in cards_of(user, job)) == sorted(card.uuid for card in OFFERED)
    assert [one["env"]["LD_LIBRARY_PATH"] for one in seen[:3]] == [
        "/opt/ffdl/driver/lib", "/first:/opt/ffdl/driver/lib", "/first"]


def test_each_worker_is_given_cards_of_its_own_and_a_parameter_server_none(either_user):
    user = either_user
    job = user.submit("echo $CUDA_VISIBLE_DEVICES $(ls /dev | grep -x 'nvidia[0-9]') > $RESULT_DIR/$LEARNER_ID; "
                      "until [ -s $RESULT_DIR/3 ]; do sleep 0.05; done", learners=2, ps=1, gpus=2, **SMALL)
    user.finish(job)
    uuids, results = cards_of(user, job), user.results(job)
    assert sorted(uuids) == sorted(card.uuid for card in OFFERED)
    for number, own in ("1", uuids[:2]), ("2", uuids[2:]):
        nodes = sorted(card.node for card in OFFERED if card.uuid in own)
        assert results[number].decode().split() == [",".join(own), *nodes]
    assert results["3"] == b"\n"


def test_a_cdi_spec_says_what_a_container_is_given(either_user):
    user, spec = either_user, either_user.stack.driver.cdi / "nvidia.json"
    spec.write_text(json.dumps(user.stack.driver.spec()))
    try:
        job = submit_probe(user, "cat /etc/vulkan/icd.d/nvidia_icd.json; echo; nvidia-smi", gpus=2, gpu_type="A100")
        assert check_probe(user, job, 2)["env"]["FROM_THE_SPEC"] == "yes"
        user.finish(job)
        assert user.output(job)[2] == "icd.json"
    finally:
        spec.unlink()


def test_the_training_core_finds_the_driver_and_fails_rather_than_train_on_the_cpu(either_user):
    user, train = either_user, "ffdl-learner train model.yml --data ."
    assert any(line.startswith("device: cpu") for line in user.run(train, TINY_MODEL, gpus=0))
    for status, cause in [(803, "the NVIDIA driver does not start: the kernel module is of another version"),
                          (0, "the CUDA plug-in does not load (/opt/ffdl/bin/../lib/ffdl/libffdl-cuda.so: file too")]:
        job = user.submit(f"STAND_IN_CUDA_STATUS={status} {train}", TINY_MODEL, gpus=1)
        assert user.finish(job, "FAILED")["error_code"] == "C201"
        [line] = user.output(job)
        assert f"this job was given a GPU, but cannot use it: {cause}" in line


def test_in_a_rush_of_jobs_no_two_containers_have_one_card_at_one_time(user):
    counts = [1, 2, 1, 3, 1, 1, 2, 4, 1, 2]
    command = "date +%s%N; ls /dev | grep -x 'nvidia[0-9]'; sleep 0.2; date +%s%N"
    jobs = [user.submit(command, gpus=count, **SMALL) for count in counts]
    spells = {card.node: [] for card in OFFERED}
    for job, count in zip(jobs, counts):
        user.finish(job)
        began, *nodes, ended = user.output(job)
        assert len(nodes) == count
        for node in nodes:
            spells[node].append((int(began), int(ended)))
    for times in map(sorted, spells.values()):
        assert times and all(earlier[1] < later[0] for earlier, later in zip(times, times[1:]))


@pytest.mark.parametrize("fields, refusal", [
    ({"gpus": 0.5}, "gpus: a card is not shared; {}; write a whole number up to 4"),
    ({"gpus": 5}, "gpus: no machine here has that many; {}; ask for 4 or fewer"),
    ({"gpus": 2, "gpu_type": "A10"}, "gpus: no machine here has that many of that type; {}; ask for 1 or fewer"),
    ({"gpus": 1, "gpu_type": "H100"}, "gpu_type: no card here is a 'H100'; {}; name one of those"),
])
def test_what_can_never_be_given_is_refused_with_what_there_is(user, fields, refusal):
    reply = user.post(manifest_of("true", **fields), zip_of({"a": ""}))
    has = "this platform has 2 x NVIDIA A100-SXM4-40GB, 1 x NVIDIA A10, 1 x Tesla V100-SXM2-16GB"
    assert reply.status_code == 400 and refusal.format(has) in reply.json()["message"]
    assert user.jobs() == []


def test_a_busy_card_queues_its_next_job_even_across_a_restart_and_holds_up_no_other(user):
    first = start(user, gpus=1, gpu_type="nvidia-TeslaV100")
    shown = f"  GPU type: nvidia-TeslaV100\n  GPU 3: Tesla V100-SXM2-16GB ({CARDS[3].uuid})\n"
    assert shown in user.cli("show", first).stdout
    os.kill(user.stack.pid("scheduler"), signal.SIGKILL)
    second = user.submit("true", gpus=1, gpu_type="v100", **SMALL)
    await_reason(user, second, "waiting for 1 GPU of type v100; running jobs leave 0 of 1 free")
    assert user.run("ls /dev/nvidia[0-9]", gpus=1, gpu_type="A10") == ["/dev/nvidia0"]
    assert (user.status(second)["status"], cards_of(user, second)) == ("QUEUED", [])
    with pytest.raises(subprocess.CalledProcessError):
        sql(user.stack, f"INSERT INTO card_holds VALUES ('{CARDS[3].uuid}', 0, 1)")
    user.halt(first)
    user.finish(second)
    assert cards_of(user, second) == cards_of(user, first) == [CARDS[3].uuid]
    wait_until(lambda: sql(user.stack, "SELECT count(*) FROM card_holds") == "0", 30, "the card to be freed")


def test_a_deleted_jobs_card_is_not_freed_until_its_container_has_been_removed(user):
    sleep, trash = long_sleep(), user.stack.state / "work/trash"
    first = user.submit(f"echo on; {sleep}", gpus=4, **SMALL)
    user.await_output(first, "on")
    wait_until(lambda: not list(trash.glob("*")), 30, "earlier jobs to be swept away")
    shutil.rmtree(trash, ignore_errors=True)
    trash.touch()  # with nowhere to put its folder, removing a learner fails
    try:
        user.call("DELETE", f"/v1/models/{first}")
        wait_until(lambda: sql(user.stack, f"SELECT count(*) FROM jobs WHERE id = '{first}'") == "0", 30, "the purge")
        second = user.submit("true", gpus=1, **SMALL)
        await_reason(user, second, "waiting for 1 GPU; running jobs leave 0 of 4 free")
    finally:
        trash.unlink()
    user.run("true", **SMALL)  # which brings on the next pass
    user.finish(second)
    assert processes(sleep) == []


def test_a_job_whose_runner_is_lost_gets_its_cards_again(user):
    wait_until(lambda: not runners(user.stack), 30, "earlier jobs to end")
    job = start(user, gpus=4)
    os.kill(min(runners(user.stack)), signal.SIGKILL)
    user.await_output(job, "on", times=2)
    assert len(cards_of(user, job)) == 4


def test_a_card_that_falls_off_the_bus_is_passed_over_with_one_warning_until_it_is_back(user):
    stack, log = user.stack, user.stack.state / "log/scheduler.log"
    assert stack.warnings.count("GPU") == 1 and "GPU 4 is not given to jobs: it is in MIG mode" in stack.warnings
    stack.driver.report([CARDS[0]._replace(state="lost"), *CARDS[1:]])
    try:
        for _ in range(2):
            assert user.run("ls /dev/nvidia[0-9]", gpus=1, gpu_type="A100") == ["/dev/nvidia3"]
        assert log.read_text().count("GPU 0 is not given to jobs: NVML says \"GPU is lost\"") == 1
        assert "ask for 3 or fewer" in user.post(manifest_of("true", gpus=4), zip_of({"a": ""})).text
    finally:
        stack.driver.report(CARDS)
    assert user.run("ls /dev/nvidia[0-9]", gpus=1, gpu_type="A100") == ["/dev/nvidia2"]


def test_a_job_whose_card_is_lost_before_its_runner_has_begun_gets_another():
    with platform(None) as stack, User(stack) as user:
        runner = stack.bin / "ffdl-runner"
        real = runner.rename(runner.with_name("real"))
        runner.write_text("#!/bin/sh\nexec sleep 600\n")
        runner.chmod(0o755)
        job = user.submit("ls /dev/nvidia[0-9]", gpus=1, gpu_type="A100", **SMALL)
        wait_until(lambda: work_folders(stack), 60, "the job to be placed")
        assert cards_of(user, job) == [CARDS[0].uuid]
        stack.down()
        real.replace(runner)
        stack.driver.report([CARDS[0]._replace(state="lost"), *CARDS[1:]])
        stack.up()
        user.finish(job)
        assert user.output(job) == ["/dev/nvidia3"]
        assert "can no longer be used" in (stack.state / "log/scheduler.log").read_text()


def test_a_driver_that_breaks_for_a_while_costs_no_job(user):
    user.stack.driver.report(CARDS, "mismatch")
    try:
        job = user.submit("true", gpus=1, **SMALL)
        await_reason(user, job, "waiting for 1 GPU, but only 0 can be used now; the operator's `ffdl-server gpus` "
                                "says why")
        assert user.run("echo not held up", cpus=4) == ["not held up"]
    finally:
        user.stack.driver.report(CARDS)
    wait_until(lambda: user.run("echo a pass") and user.status(job)["status"] != "QUEUED", 60, "the job to start")
    user.finish(job)


def test_a_driver_that_is_not_ready_when_the_scheduler_starts_is_found_later(user):
    def offered():
        user.run("true", **SMALL)  # which brings on a pass
        return "this platform has 0 GPUs" not in user.post(manifest_of("true", gpus=5), zip_of({"a": ""})).text

    user.stack.driver.report(CARDS, "mismatch")
    try:
        os.kill(user.stack.pid("scheduler"), signal.SIGKILL)
        assert not offered()
    finally:
        user.stack.driver.report(CARDS)
    wait_until(offered, 60, "the cards to be found")
