"""Jobs of several learners: how they start, end, and start again."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from conftest import MACHINE, reachable_folder
from machine import (kill, long_sleep, of_down, of_killed_runner, one_machine, processes, runner_of, runners,
                     work_folders)
from stack import Stack, psql, wait_until
from test_isolation import WARNING
from test_learner_jobs import TABLE
from test_recovery import answers
from user import PATIENCE, User, manifest_of, zip_of

SMALL = {"cpus": 0.25, "memory": "64MB"}
# As the training core does, the worker stops when its server is told to. Here it is always the first to exit.
OBLIGING_WORKER = "echo on; until [ -e $CHECKPOINT_DIR/told ]; do sleep 0.05; done"
SLOW_SERVER = "trap 'touch $CHECKPOINT_DIR/told; sleep 1; exit' TERM; echo on; sleep 600 & wait"


def learners(user, job):
    view = user.get(f"/v1/models/{job}").json()
    return [(each["label"], each["status"], each.get("exit_code")) for each in view["learners"]]


def await_running(user, job, attempt=1):
    def running():
        count = user.log(job).count(b"] on\n")
        return count == attempt * len(learners(user, job))

    wait_until(running, PATIENCE, f"all of {job} to run")


def trainer_of(job, number):
    def variables(pid):
        return set(Path(f"/proc/{pid}/environ").read_text().split("\0"))

    pid, = [pid for pid in processes(f"/{job}") if {f"TRAINING_ID={job}", f"LEARNER_ID={number}"} <= variables(pid)]
    return pid


def await_snapshot(user, job, condition):
    """A kill loses what is not yet in one."""
    def taken():
        return psql(user.stack.database_url, f"SELECT 1 FROM snapshots WHERE job_id = '{job}' AND {condition}")

    wait_until(taken, PATIENCE, f"a snapshot of {job} with {condition}")


def restarts(user, job):
    steps = user.get(f"/v1/models/{job}/timeline").json()["steps"]
    return [step["reason"] for step in steps[1:] if step["status"] == "QUEUED"]


@pytest.fixture(scope="module")
def own_stack():
    """With a framework that is not `native`, and little patience for the idle."""
    with reachable_folder() as path:
        (path / "env/bin").mkdir(parents=True)
        (path / "config.yml").write_text(MACHINE + f"idle_period: 2\nframeworks: {{plain: {{prefix: {path}/env}}}}\n")
        with Stack(path / "state", path / "config.yml") as running:
            yield running


@pytest.fixture
def owner(own_stack):
    with User(own_stack) as someone:
        yield someone


def test_each_role_has_its_own_settings_and_servers_that_never_exit_are_stopped(owner):
    tell = 'cd $RESULT_DIR; echo "$TF_CONFIG" > config-$LEARNER_ID; echo $A $B $OMP_NUM_THREADS > env-$LEARNER_ID'
    job = owner.submit(
        f"{tell}; until [ -s env-4 ]; do sleep 0.05; done; touch $CHECKPOINT_DIR/$LEARNER_ID",
        learners=2, chief=1, env={"A": "job-secret", "B": "b"}, cpus=0.1, memory="64MB",
        ps={"cpus": 1.01, "port": 3000, "env": {"A": "server-secret"}, "command": f"{tell}; sleep 600"},
        evaluator={"cpus": 0.2, "command": "until [ $(ls $CHECKPOINT_DIR | wc -l) = 3 ]; do sleep 0.3; done; "
                                           "echo saw it > $RESULT_DIR/evaluated; sleep 600"})
    assert owner.finish(job)["exit_code"] == 0
    assert learners(owner, job) == [("chief-0", "COMPLETED", 0), ("worker-0", "COMPLETED", 0),
                                    ("worker-1", "COMPLETED", 0), ("ps-0", "HALTED", 143),
                                    ("evaluator-0", "HALTED", 143)]
    results = owner.results(job)
    assert (results["env-1"], results["env-4"]) == (b"job-secret b 1\n", b"server-secret b 2\n")
    assert results["evaluated"] == b"saw it\n"
    configs = [json.loads(results[f"config-{number}"]) for number in (1, 2, 3, 4)]
    assert [(config["task"]["type"], config["task"]["index"]) for config in configs] == [
        ("chief", 0), ("worker", 0), ("worker", 1), ("ps", 0)]
    assert all(config["cluster"] == configs[0]["cluster"] for config in configs)
    assert configs[0]["cluster"]["ps"][0].endswith(":3000")
    assert b"Halted, because every worker has exited with 0." in owner.log(job)

    shown = owner.cli("show", job).stdout
    assert "Resources of ps: 1.01 CPUs | 0.00 GPUs | 64.00 MB Mem | 1 node(s)" in shown
    assert "  4: ps-0 HALTED, exit code 143: halted, because every worker has exited with 0\n" in shown
    stored = owner.stack.database_url
    assert "-secret" not in owner.get(f"/v1/models/{job}").text + owner.log(job).decode() + psql(stored, "TABLE jobs")


def test_workers_share_their_data_and_results_and_have_no_chief_unless_one_is_asked_for(user):
    assert user.call("PUT", "/v1/data/for-three/x", data=b"1").ok
    job = user.submit("until [ $LEARNER_ID = 1 -o -e /job/done-$((LEARNER_ID - 1)) ]; do sleep 0.05; done; "
                      "cat x && echo $LEARNER_ID $TF_CONFIG > $RESULT_DIR/model.bin && touch /job/done-$LEARNER_ID",
                      learners=3, data_stores=[{"training_data": {"container": "for-three"}}], **SMALL)
    user.finish(job)
    assert user.log(job).count(b"Fetched 1 file,") == 1
    last, config = user.results(job)["model.bin"].decode().split(" ", 1)
    assert (last, list(json.loads(config)["cluster"])) == ("3", ["worker"])


def test_a_command_that_does_not_exist_fails_the_job_and_the_log_says_why(user):
    job = user.submit("no-such-command", learners=2, **SMALL)
    status = user.finish(job, "FAILED")
    assert (status["error_code"], status["exit_code"]) == ("C201", 127)
    assert status["reason"] in ("worker 0 exited with 127", "worker 1 exited with 127")
    assert int(status["completed"]) >= int(status["submitted"]) > 0
    assert "no-such-command: command not found" in user.cli("logs", job).stdout
    assert "N/A" not in user.cli("list").stdout


def test_a_server_that_fails_is_the_first_cause_even_if_a_worker_that_lost_it_is_heard_of_sooner(user):
    job = user.submit("[ $TASK_INDEX = 1 ] && exec sleep 600; until [ -e /job/failing ]; do sleep 0.05; done; exit 75",
                      learners=2, ps={"command": "touch /job/failing; sleep 0.3; exit 1"}, **SMALL)
    status = user.finish(job, "FAILED")
    assert (status["reason"], status["error_code"], status["exit_code"]) == ("ps 0 exited with 1", "C201", 1)
    assert [status for _, status, _ in learners(user, job)[1:]] == ["HALTED", "FAILED"]
    assert b"Halted, because ps 0 exited with 1." in user.log(job)


def test_a_job_starts_again_if_its_workers_exit_with_0_because_the_platform_stops_their_server(user):
    job = user.submit(OBLIGING_WORKER, ps={"command": SLOW_SERVER}, **SMALL)
    await_running(user, job)
    os.kill(runner_of(user.stack, job, 2), signal.SIGTERM)
    user.finish(job)
    assert restarts(user, job) == [of_down(user.stack, "ps 0")]


def test_with_no_roles_the_idle_are_halted_once_one_has_finished_and_the_busy_are_not(owner):
    command = ("case $LEARNER_ID in 1) sleep 600;; 2) ;; "
               "3) while ((SECONDS < 5)); do :; done; touch $RESULT_DIR/late;; esac")
    job = owner.submit(command, learners=3, framework={"name": "plain", "version": "1", "command": command}, **SMALL)
    owner.finish(job)
    assert learners(owner, job) == [("worker-0", "HALTED", 143), ("worker-1", "COMPLETED", 0),
                                    ("worker-2", "COMPLETED", 0)]
    assert "late" in owner.results(job)
    assert b"worker 1 has exited with 0, and this learner has been idle for 2 s" in owner.log(job)


@one_machine("it counts what the machine has free")
def test_a_job_waits_for_room_for_all_its_learners_who_share_the_machine_if_they_ask_for_nothing(user):
    first, second = (user.submit("echo on; sleep 600", learners=2, cpus=0.6, memory="64MB") for _ in range(2))
    await_running(user, first)
    wait_until(lambda: "reason" in user.status(second), PATIENCE, "a reason")
    assert user.status(second)["reason"] == ("waiting for 1.2 CPUs and 128MB of memory for its 2 learners, which start "
                                             "together; running jobs leave 0.8 CPUs and 3872MB of memory free")
    assert learners(user, second) == [("worker-0", "QUEUED", None), ("worker-1", "QUEUED", None)]
    third = user.submit("true", learners=3, cpus=None, memory=None)
    training = user.get(f"/v1/models/{third}").json()["training"]
    assert (training["cpus"], training["memory"]) == (0.666, 1333)
    user.halt(first)
    await_running(user, second)
    user.halt(second)
    user.finish(third)


def test_a_halt_or_a_delete_ends_every_learner(user):
    sleep = long_sleep()
    command = f"trap 'touch $RESULT_DIR/saved-$LEARNER_ID; exit 0' TERM; echo on; {sleep} & wait"
    first, second = (user.submit(command, learners=2, **SMALL) for _ in range(2))
    await_running(user, first)
    user.halt(first)
    assert user.finish(first, "HALTED")["reason"] == "halted by its owner"
    assert {"saved-1", "saved-2"} <= set(user.results(first))
    await_running(user, second)
    user.call("DELETE", f"/v1/models/{second}")
    wait_until(lambda: not processes(sleep) and not work_folders(user.stack), PATIENCE, "all to go")


@one_machine("it counts what the machine has")
def test_what_could_never_start_together_is_refused(user):
    for fields, words in [({"learners": 3, "cpus": 0.75}, "learners: the job's 3 learners start together, and need "
                           "2.25 CPUs and 768MB of memory in all, and this platform has 2 CPUs and 4000MB"),
                          ({"ps": {"memory": "5GB"}}, "ps.memory: no machine here has that much"),
                          ({"ps": {"gpus": 1}}, "ps.gpus: this platform has 0 GPUs")]:
        reply = user.post(manifest_of("true", **fields), zip_of({"README": ""}))
        assert reply.status_code == 400 and words in reply.text, reply.text


def test_a_roles_own_command_says_where_the_zip_is_unpacked_too(user):
    job = user.submit("until [ -e /job/served ]; do sleep 0.05; done", {"m/serve.sh": "touch /job/served"},
                      ps={"command": "bash m/serve.sh"}, **SMALL)
    user.finish(job)


def test_a_roles_own_command_is_checked_against_the_zip_with_a_server_or_without(user, folder):
    (folder / "manifest.yml").write_text(manifest_of("true", ps={"command": "python3 serve.py"}, **SMALL))
    (folder / "model.zip").write_bytes(zip_of({"README": ""}))
    for flags in [], ["--offline"]:
        said = user.cli("validate", *flags, folder / "manifest.yml", folder / "model.zip").stdout
        assert re.search(r"warning: ps\.command: .*serve\.py", said), said


def test_a_learner_over_its_memory_fails_the_job_for_good(owner):
    if WARNING in owner.stack.warnings:
        pytest.skip("this platform can make no cgroups")
    job = owner.submit("sleep 600", ps={"memory": "32MB", "command": "head -c 200M /dev/zero | tail"}, cpus=0.5)
    assert owner.finish(job, "FAILED")["reason"].startswith("ps 0 ran out of memory at its limit of 32MB")
    assert b"attempt 2" not in owner.log(job)


def test_a_job_goes_on_from_its_checkpoint_whatever_is_killed_or_stopped(owner):
    stack, sleep = owner.stack, long_sleep()
    job = owner.submit("echo $LEARNER_ID >> $CHECKPOINT_DIR/runs-$LEARNER_ID; "
                       "[ $(wc -l < $CHECKPOINT_DIR/runs-$LEARNER_ID) = 5 ] && exit; "
                       f"({sleep}$LEARNER_ID & echo on; wait $!)", ps=1, **SMALL)
    await_running(owner, job)
    for part in ("api", "scheduler"):
        kill(stack, part)
        wait_until(lambda: answers(owner), PATIENCE, "the API")
    wait_until(lambda: len(processes(f"{sleep}2")) == 1, PATIENCE, "the server to sleep")
    await_snapshot(owner, job, "bytes = 4")
    os.kill(processes(f"{sleep}2")[0], signal.SIGKILL)
    await_running(owner, job, 2)
    await_snapshot(owner, job, "bytes = 8")
    os.kill(runner_of(stack, job, 2), signal.SIGKILL)
    await_running(owner, job, 3)
    await_snapshot(owner, job, "bytes = 12")
    os.kill(runner_of(stack, job, 1), signal.SIGKILL)
    await_running(owner, job, 4)
    stack.down()
    assert (runners(stack), processes(sleep), work_folders(stack)) == ([], [], [])
    stack.up()
    owner.finish(job)
    assert owner.results(job)["_checkpoints/runs-1"] == b"1\n" * 5
    *kills, last = restarts(owner, job)
    assert kills == [f"{cause}, so the job starts again" for cause in (
        "ps 0 was killed", of_killed_runner(stack, "ps 0"), of_killed_runner(stack, "worker 0"))]
    assert last in (of_down(stack, "worker 0"), of_down(stack, "ps 0"))


@pytest.mark.parametrize("roles, victims", [({}, {2: "worker 1"}), ({"ps": 1}, {3: "ps 0", 1: "worker 0"})],
                         ids=["all-reduce", "parameter servers"])
def test_the_training_core_resumes_after_each_kill_and_completes(user, roles, victims):
    """It trains without end until each victim has had its turn, so no kill can come too late."""
    job = user.submit(
        "cd $CHECKPOINT_DIR; echo >> runs-$LEARNER_ID; last=$(ls -v | grep safetensors$ | tail -1); "
        f"(($(wc -l < runs-$LEARNER_ID) > {len(victims)})) && steps=$((${{last//[^0-9]}} + 30)); cd $MODEL_DIR; "
        "exec ffdl-learner train model.yml --data . --out $RESULT_DIR --batch_size 5 --train_steps ${steps:-0} "
        "--checkpoint_dir $CHECKPOINT_DIR --save_checkpoint_secs 2", TABLE, learners=2, cpus=0.25, **roles)
    kept = []
    for attempt, number in enumerate(victims, 1):
        def saved():
            log = user.log(job).partition(b"[worker-0] [ffdl] Job %s, attempt %d" % (job.encode(), attempt))[2]
            return [int(step) for step in re.findall(rb"checkpoint at step (\d+)", log)]

        kept.append(wait_until(saved, PATIENCE, "a checkpoint")[0])
        await_snapshot(user, job, "EXISTS (SELECT FROM regexp_matches(files::text, '(\\d+).safetensors\"', 'g') AS step"
                                  f"        WHERE step[1]::bigint >= {kept[-1]})")
        os.kill(trainer_of(job, number), signal.SIGKILL)
    user.finish(job)
    assert restarts(user, job) == [f"{name} was killed, so the job starts again" for name in victims.values()]
    resumed = [int(step) for step in re.findall(rb"\[worker-0\] resuming after step (\d+)", user.log(job))]
    assert len(resumed) == len(victims) and all(step >= least > 0 for step, least in zip(resumed, kept))
    assert json.loads(user.results(job)["summary.json"])["steps"] == resumed[-1] + 30
