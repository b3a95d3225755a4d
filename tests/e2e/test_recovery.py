"""Jobs through stops, kills and restarts of the platform."""
import os
import signal
import threading
from pathlib import Path

import requests

from machine import processes, runners, work_folders
from stack import wait_until

# Counts until the test lets it go, by making a file in its /job.
COUNTER = "n=0; until [ -e /job/go ]; do echo $((++n)); sleep 0.05; done; echo $n > $RESULT_DIR/count"


def let_go(user):
    gates = list(user.stack.state.glob("work/[0-9]*/root/job"))
    assert len(gates) == 1
    (gates[0] / "go").touch()


def answers(user):
    try:
        return user.call("GET", "/v1/models").ok
    except requests.ConnectionError:
        return False


def kill(stack, part):
    pid = stack.pid(part)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: stack.pid(part) not in (None, pid), 60, f"{part} to be started again")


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
    let_go(operator)
    assert_undisturbed(operator, job)
    assert operator.run("echo next") == ["next"]


def test_a_follower_is_undisturbed_by_the_death_of_the_database(operator):
    job = operator.submit(COUNTER)
    operator.await_output(job, "1")
    with operator.get(f"/v1/models/{job}/logs?follow=true", stream=True) as reply:
        kill(operator.stack, "postgres")
        let_go(operator)
        assert reply.content == operator.log(job)
    assert_undisturbed(operator, job)


def test_a_job_that_ends_while_the_whole_platform_is_dead_completes_at_the_next_up(operator):
    job, waiting = operator.submit(COUNTER, cpus=2), operator.submit("echo waited")
    operator.await_output(job, "1")
    os.kill(operator.stack.pid("supervisor"), signal.SIGKILL)
    wait_until(lambda: not answers(operator), 60, "the API to end")
    let_go(operator)
    wait_until(lambda: not list(operator.stack.state.glob("work/runc/*")), 60, "the command to end")
    operator.stack.up()
    assert_undisturbed(operator, job)
    operator.finish(waiting)


def test_down_queues_a_running_job_again_with_its_checkpoint_and_keeps_the_rest(operator):
    done = operator.submit("echo done")
    status = operator.finish(done)
    job = operator.submit("cat $CHECKPOINT_DIR/step 2>/dev/null && exit; "
                          "trap 'echo 41 > $CHECKPOINT_DIR/step; exit 0' TERM; echo on; sleep 6005 & wait")
    operator.await_output(job, "on")
    operator.stack.down()
    assert (runners(operator.stack), processes("sleep\0006005"), work_folders(operator.stack)) == ([], [], [])

    operator.stack.up()
    assert (operator.status(done), operator.output(done)) == (status, ["done"])
    operator.finish(job)
    assert operator.output(job) == ["on", "41"]
    assert operator.results(job)["training-log.txt"] == operator.log(job)


def test_a_job_whose_runner_dies_is_tried_three_times_and_its_old_token_is_dead(operator):
    job = operator.submit("echo on; sleep 6006")
    for attempt in (1, 2, 3):
        operator.await_output(job, "on", attempt)
        runner, = runners(operator.stack)
        variables = Path(f"/proc/{runner}/environ").read_text().split("\0")
        token, = [text.split("=")[1] for text in variables if text.startswith("FFDL_RUNNER_TOKEN=")]
        as_runner = {"auth": None, "headers": {"Authorization": f"Bearer {token}"}}
        assert operator.get("/internal/v1/assignment", **as_runner).json()["attempt"] == attempt
        os.kill(runner, signal.SIGKILL)
        wait_until(lambda: operator.call("GET", "/internal/v1/assignment", **as_runner).status_code == 409, 30, "409")
        assert operator.call("POST", "/internal/v1/events", json={"event": "fail"}, **as_runner).status_code == 409
    status = operator.finish(job, "FAILED")
    assert (status["error_code"], status["reason"][:28]) == ("S104", "its runner was lost 3 times;")
    wait_until(lambda: not processes("sleep\0006006"), 30, "the containers to go")


def test_a_waiting_job_that_a_smaller_machine_can_never_run_fails_and_blocks_nobody(operator):
    large, small = operator.submit("sleep 600", cpus=2), operator.submit("true")
    operator.stack.down()
    operator.stack.config.write_text("machine: {cpus: 1}\n")
    operator.stack.up()
    operator.finish(small)
    assert operator.finish(large, "FAILED")["error_code"] == "S100"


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
