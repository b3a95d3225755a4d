"""Jobs through stops, kills and restarts of the platform."""
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests

from machine import kill, let_go, long_sleep, of_killed_runner, one_machine, processes, runners, work_folders
from operating import configured
from ports import free_port
from stack import wait_until
from test_retries import end_pause, failure_of, given_setbacks
from user import User

SLEEP = long_sleep()

# Counts until the test lets it go, by making a file in its /job.
COUNTER = "n=0; until [ -e /job/go ]; do echo $((++n)); sleep 0.05; done; echo $n > $RESULT_DIR/count"


def answers(user):
    try:
        return user.call("GET", "/v1/models").ok
    except requests.ConnectionError:
        return False


def assert_undisturbed(user, job):
    user.finish(job)
    results = user.results(job)
    assert user.output(job) == [str(n) for n in range(1, int(results["count"]) + 1)]
    assert results["training-log.txt"] == user.log(job)
    assert b"attempt 2" not in user.log(job)


def test_a_running_job_is_undisturbed_by_the_death_of_each_part(operator):
    job = operator.submit(COUNTER)
    operator.await_output(job, "1")
    for part in ("api", "scheduler", "store", "postgres"):
        kill(operator.stack, part)
        wait_until(lambda: answers(operator), 60, "the API")
    let_go(operator, job)
    assert_undisturbed(operator, job)
    assert operator.run("echo next") == ["next"]


def test_a_follower_is_undisturbed_by_the_death_of_the_database(operator):
    job = operator.submit(COUNTER)
    operator.await_output(job, "1")
    with operator.get(f"/v1/models/{job}/logs?follow=true", stream=True) as reply:
        kill(operator.stack, "postgres")
        let_go(operator, job)
        assert reply.content == operator.log(job)
    assert_undisturbed(operator, job)


@one_machine("it kills the supervisor")
def test_a_job_that_ends_while_the_whole_platform_is_dead_completes_at_the_next_up(operator):
    job, waiting = operator.submit(COUNTER, cpus=2), operator.submit("echo waited")
    operator.await_output(job, "1")
    os.kill(operator.stack.pid("supervisor"), signal.SIGKILL)
    wait_until(lambda: not answers(operator), 60, "the API to end")
    assert "jobs are still running" in operator.stack.server("up", "--port", str(free_port()), "--detach").stderr
    let_go(operator, job)
    wait_until(lambda: not list(operator.stack.state.glob("work/runc/*")), 60, "the command to end")
    operator.stack.up()
    assert_undisturbed(operator, job)
    operator.finish(waiting)


def test_down_queues_a_running_job_again_with_its_checkpoint_and_keeps_the_rest(operator):
    done = operator.submit("echo done")
    status = operator.finish(done)
    job = operator.submit("cat $CHECKPOINT_DIR/step 2>/dev/null && exit; "
                          f"trap 'echo 41 > $CHECKPOINT_DIR/step; exit 0' TERM; echo on; {SLEEP} & wait")
    operator.await_output(job, "on")
    operator.stack.down()
    assert (runners(operator.stack), processes(SLEEP), work_folders(operator.stack)) == ([], [], [])

    operator.stack.up()
    assert (operator.status(done), operator.output(done)) == (status, ["done"])
    operator.finish(job)
    assert operator.output(job) == ["on", "41"]
    assert operator.results(job)["training-log.txt"] == operator.log(job)


def test_a_checkpoint_that_a_job_has_deleted_does_not_come_back(operator):
    job = operator.submit("cd $CHECKPOINT_DIR; n=$(ls); rm -f *; touch $((n + 1)); echo had $n; sleep 600")
    for seen in ("had", "had 1"):
        operator.await_output(job, seen)
        operator.stack.down()
        operator.stack.up()
    operator.await_output(job, "had 2")


@one_machine("it is about `ffdl-server down`")
def test_down_waits_for_a_stubborn_job_until_it_is_forced(operator):
    job = operator.submit(f"trap '' TERM; echo on; {SLEEP}", grace_period=3600)
    operator.await_output(job, "on")
    with subprocess.Popen(operator.stack.command("down"), stdout=subprocess.PIPE, text=True) as patient:
        assert "--force" in patient.stdout.readline()
        assert operator.stack.server("down", "--force").returncode == 0
        assert patient.wait() == 0
    assert processes(SLEEP) == []
    operator.stack.up()
    operator.await_output(job, "on", 2)
    operator.call("DELETE", f"/v1/models/{job}")


@one_machine("it stops the store's process")
def test_calls_that_wait_for_the_store_hold_up_no_others(operator):
    job = operator.submit("true")
    operator.finish(job)
    os.kill(operator.stack.pid("store"), signal.SIGSTOP)
    with ThreadPoolExecutor(20) as pool:
        try:
            downloads = [pool.submit(operator.get, f"/v1/models/{job}/definition") for _ in range(20)]
            for _ in range(50):
                assert operator.status(job)["status"] == "COMPLETED"
            assert not any(download.done() for download in downloads)
        finally:
            os.kill(operator.stack.pid("store"), signal.SIGCONT)
        assert all(download.result().content.startswith(b"PK") for download in downloads)


def test_a_job_whose_runner_dies_is_tried_twelve_times_and_its_old_token_is_dead(operator):
    job = operator.submit(f"echo on; {SLEEP}")
    for run, attempt in enumerate([1, 2, 12], 1):
        wait_until(lambda: end_pause(operator, job) or operator.output(job).count("on") == run, 300, "the next run")
        if attempt == 2:
            given_setbacks(operator, job, "lost", 9)
        runner, = runners(operator.stack)
        variables = Path(f"/proc/{runner}/environ").read_text().split("\0")
        token, = [text.split("=")[1] for text in variables if text.startswith("FFDL_RUNNER_TOKEN=")]
        as_runner = {"auth": None, "headers": {"Authorization": f"Bearer {token}"}}
        assert operator.get("/internal/v1/assignment", **as_runner).json()["attempt"] == attempt
        os.kill(runner, signal.SIGKILL)
        wait_until(lambda: operator.call("GET", "/internal/v1/assignment", **as_runner).status_code == 409, 30, "409")
        assert operator.call("POST", "/internal/v1/events", json={"event": "fail"}, **as_runner).status_code == 409
    status = operator.finish(job, "FAILED")
    assert (status["error_code"], status["reason"]) == (
        "S104", f"{of_killed_runner(operator.stack)}; that has happened 12 times in a row")
    assert failure_of(operator, job)["fault"] == "platform"
    wait_until(lambda: not processes(SLEEP), 30, "the containers to go")


@one_machine("it shrinks the machine")
def test_a_waiting_job_that_a_smaller_machine_can_never_run_fails_and_blocks_nobody(operator):
    large, small = operator.submit("sleep 600", cpus=2), operator.submit("true")
    operator.stack.down()
    operator.stack.config.write_text("machine: {cpus: 1}\n")
    operator.stack.up()
    operator.finish(small)
    assert operator.finish(large, "FAILED")["error_code"] == "S100"


@one_machine("it shrinks the machine")
def test_so_does_one_that_was_placed_but_whose_runner_had_not_begun(folder):
    runner = shutil.copytree(os.environ["FFDL_BIN"], folder / "bin") / "ffdl-runner"
    runner.write_text("#!/bin/sh\nexec sleep 600\n")
    with configured(folder, "", bin=runner.parent) as stack:
        large = User(stack).submit("sleep 600", cpus=2)
        wait_until(lambda: work_folders(stack), 60, "the job to be placed")
        stack.down()
        shutil.copy(Path(os.environ["FFDL_BIN"], runner.name), runner)
        stack.config.write_text("machine: {cpus: 1}\n")
        assert User(stack.up()).finish(large, "FAILED")["error_code"] == "S100"
        assert "has become too small" in (stack.state / "log/scheduler.log").read_text()


@one_machine("it removes the state folder's logs")
def test_jobs_still_start_once_the_platforms_own_logs_have_been_removed(folder):
    with configured(folder, "") as stack, User(stack) as user:
        shutil.rmtree(stack.state / "log")
        assert user.run("echo ran") == ["ran"]


@one_machine("it is about runc")
def test_a_job_deleted_while_runc_is_still_creating_it_leaves_nothing(operator, folder, monkeypatch):
    """`runc delete` at that moment takes the state folder from under `runc run`, which then waits for ever."""
    (folder / "runc").write_text(f"""#!/bin/bash
        case "$*" in
        *ffdl-trial*) ;;
        *" run "*) mkdir "$2/$7"; sleep 2; rmdir "$2/$7" || touch {folder}/robbed ;;
        esac
        exec {shutil.which("runc")} "$@"
        """)
    (folder / "runc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    operator.stack.down()
    operator.stack.up()
    job = operator.submit("true")
    wait_until(lambda: list(operator.stack.state.glob("work/runc/*")), 30, "runc to begin")
    operator.call("DELETE", f"/v1/models/{job}")
    wait_until(lambda: not work_folders(operator.stack) and not processes(f"{operator.stack.state}/work"), 30,
               "its end")
    assert not (folder / "robbed").exists()


def test_racing_submits_halts_and_deletes_end_every_job_once(user):
    outcomes = {}

    def act(index):
        job = user.submit("echo ran")
        if index % 3 == 1:
            user.halt(job)
        if index % 3 == 2:
            user.call("DELETE", f"/v1/models/{job}")
        outcomes[job] = index % 3

    threads = [threading.Thread(target=act, args=(index,)) for index in range(24)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    wait_until(lambda: all("completed" in job["training"]["training_status"] for job in user.jobs()), 120, "all to end")
    assert len(user.jobs()) == 16
    for job in user.jobs():
        status, output = job["training"]["training_status"]["status"], user.output(job["model_id"])
        assert (status, output) == ("COMPLETED", ["ran"]) or (status, outcomes[job["model_id"]]) == ("HALTED", 1)
    wait_until(lambda: not work_folders(user.stack), 30, "the work folders to go")
