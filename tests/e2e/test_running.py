"""What a command is given, and how its job ends."""
from pathlib import Path

import pytest

from machine import long_sleep, one_machine, processes, runners, work_folders
from stack import wait_until

SLEEP = long_sleep()


@pytest.fixture(scope="module")
def bucket(stack, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    (data / "part/deep").mkdir(parents=True)
    (data / "top.txt").write_bytes(b"#!top\r\n")
    (data / "part/deep/a b+é.txt").write_text("deep\n")
    stack.aws("s3", "mb", "s3://tf_training_data")
    stack.aws("s3", "cp", "--recursive", data, "s3://tf_training_data")
    return "tf_training_data"


def store_of(data, results=None, **fields):
    return {"training_data": {"container": data}, "training_results": results and {"container": results}, **fields}


def variables(user, **fields):
    job = user.submit("env; echo cwd=$PWD; echo host=$(hostname); test -f /job/$TRAINING_ID -a -s /job/latest-log "
                      "-a -d $RESULT_DIR/learner-1 -a -d $CHECKPOINT_DIR -a -d $DATA_DIR", **fields)
    user.finish(job)
    return job, dict(line.split("=", 1) for line in user.output(job))


def test_a_learner_gets_ffdls_variables_and_no_credential(user, bucket):
    job, env = variables(user, data_stores=[store_of(bucket, "tf_trained_model", type="mount_cos")])
    prefix = job.replace("training-", "learner-")
    expected = {
        "DATA_DIR": f"/mnt/data/{bucket}", "RESULT_DIR": f"/mnt/results/tf_trained_model/{job}",
        "RESULT_BUCKET_DIR": "/mnt/results/tf_trained_model", "MODEL_DIR": "/job/model-code", "LOG_DIR": "/job/logs",
        "CHECKPOINT_DIR": "/mnt/results/tf_trained_model/_wml_checkpoints", "JOB_STATE_DIR": "/job", "TRAINING_ID": job,
        "LEARNER_ID": "1", "NUM_LEARNERS": "1", "GPU_COUNT": "0.000000", "LEARNER_NAME_PREFIX": prefix,
        "DOWNWARD_API_POD_NAME": f"{prefix}-0", "host": f"{prefix}-0", "PYTHONPATH": "/job/model-code",
        "cwd": "/job/model-code", "OMP_NUM_THREADS": "1"}
    assert {name: env.get(name) for name in expected} == expected
    assert [name for name in env if name.startswith(("FFDL", "AWS", "DLAAS"))] == ["FFDL_CLUSTER_KEY"]


def test_env_and_hyperparams_are_variables_and_the_log_keeps_envs_values_to_itself(user):
    job = user.submit("echo $RATE ${#TOKEN} $MONGO_URL", env={"TOKEN": "hunter2 $x", "MONGO_URL": "mine"},
                      hyperparams={"RATE": "1e-5"})
    user.finish(job)
    log = user.log(job).decode()
    assert user.output(job) == ["1e-5 10 mine"]
    assert "[ffdl] RATE=1e-5\n" in log and "[ffdl] TOKEN is set" in log and "hunter2" not in log
    assert "[ffdl] MODEL_DIR holds README\n[ffdl] DATA_DIR holds nothing\n" in log


def test_an_s3_datastore_is_under_job(user, bucket):
    job, env = variables(user, data_stores=[store_of(bucket, "copied_out", type="s3_datastore")])
    assert (env["DATA_DIR"], env["RESULT_DIR"], env["RESULT_BUCKET_DIR"]) == (f"/job/{bucket}", "/job/copied_out", "")


def test_data_is_staged_unaltered_and_relative_paths_reach_it(user, bucket):
    assert user.run("cat part/deep/*; wc -c < $DATA_DIR/top.txt; cat top.txt", {"top.txt": "the model's\n"},
                    data_stores=[store_of(bucket)]) == ["deep", "7", "the model's"]


def test_a_container_may_be_a_prefix_and_stores_may_be_several(user, bucket):
    stores = [store_of(f"{bucket}/part/deep", "results_b/under/here"), store_of(bucket)]
    job = user.submit(f"ls $DATA_DIR; ls /mnt/data/{bucket}; echo x > $RESULT_DIR/x", data_stores=stores)
    user.finish(job)
    assert user.output(job) == ["a b+é.txt", "part", "top.txt"]
    assert user.stack.aws("s3", "cp", f"s3://results_b/under/here/{job}/x", "-") == "x\n"
    assert user.results(job)["x"] == b"x\n"


def test_a_store_may_be_named_by_its_address_and_keys(user, bucket):
    env = user.stack.env
    connection = {"auth_url": env["AWS_ENDPOINT_URL"], "user_name": env["AWS_ACCESS_KEY_ID"],
                  "password": env["AWS_SECRET_ACCESS_KEY"]}
    job = user.submit("cp top.txt $RESULT_DIR", data_stores=[store_of(bucket, "own_results", connection=connection)])
    user.finish(job)
    assert user.results(job)["top.txt"] == b"#!top\r\n"


def test_the_command_is_one_line_of_bash(user):
    assert user.run("A=1;\n  [[ $A == 1 ]] && echo one \\\r\n  two\n  three > /dev/stdout\n") == ["one two three"]


def test_a_script_from_windows_runs_without_its_execute_bit(user):
    job = user.submit("./run.sh && chmod +x data.csv && wc -c < data.csv",
                      {"run.sh": "\ufeff#!/bin/bash\r\necho ran\r\n", "data.csv": "a\r\n"})
    user.finish(job)
    assert user.output(job) == ["ran", "3"]
    assert b"run.sh had Windows line ends" in user.log(job)


@pytest.mark.parametrize("command, code", [("exit 3", 3), ("no-such-program", 127), ("kill -SEGV $$", 139)])
def test_a_failing_command_keeps_its_exit_code_its_log_and_its_results(user, command, code):
    job = user.submit(f"echo before; echo half > $RESULT_DIR/half; {command}")
    status = user.finish(job, "FAILED")
    assert (status["error_code"], status["status_message"], status["exit_code"]) == ("C201", str(code), code)
    assert "before" in user.output(job)
    assert user.results(job)["training-log.txt"] == user.log(job)
    assert user.results(job)["half"] == b"half\n"


@one_machine("it counts what the machine has free")
def test_jobs_wait_in_order_while_the_machine_is_full(user):
    first, second, third = [user.submit("echo on; sleep 600", cpus=cpus) for cpus in (1.5, 2, 0.5)]
    user.await_output(first, "on")
    wait_until(lambda: "reason" in user.status(third), 30, "a reason")
    assert [user.status(job)["status"] for job in (first, second, third)] == ["PROCESSING", "QUEUED", "QUEUED"]
    assert user.status(second)["reason"] == ("waiting for 2 CPUs and 256MB of memory; "
                                             "running jobs leave 0.5 CPUs and 3744MB of memory free")
    assert user.log(second) == b""
    for job, status in (first, "PROCESSING"), (second, "QUEUED"):
        assert f"{status} and has no results" in user.call("GET", f"/v1/models/{job}/trained_model").text

    user.halt(second)
    assert user.status(second)["status"] == "HALTED"
    user.await_output(third, "on")


def test_a_halt_lets_a_script_save_and_is_never_a_success(user):
    script = "trap 'sleep 0.3; echo saved > $RESULT_DIR/state; exit 0' TERM; echo on; while :; do sleep 0.1; done"
    job = user.submit("bash run.sh; true", {"run.sh": script})
    user.await_output(job, "on")
    user.halt(job)
    status = user.finish(job, "HALTED")
    assert user.results(job)["state"] == b"saved\n"
    user.halt(job)
    assert user.status(job) == status


def assert_nothing_is_left(user, job, marker):
    wait_until(lambda: not work_folders(user.stack) and not runners(user.stack), 30, "the work folder to go")
    assert processes(marker) == []
    assert list(Path("/sys/fs/cgroup").rglob(f"ffdl-{job}-*")) == []


def test_a_script_that_ignores_the_halt_is_killed_with_its_children(either_user):
    job = either_user.submit(f"trap '' TERM; setsid {SLEEP} & echo on; {SLEEP}", grace_period=1)
    either_user.await_output(job, "on")
    either_user.halt(job)
    assert either_user.finish(job, "HALTED")["exit_code"] == 137
    assert_nothing_is_left(either_user, job, SLEEP)


def test_deleting_a_running_job_kills_it_and_clears_whatever_it_made(either_user):
    job = either_user.submit("mkdir -p /tmp/$(printf 'd/%.0s' {1..300}) /job/shut/in; chmod 0 /job/shut; echo on; "
                             f"{SLEEP}")
    either_user.await_output(job, "on")
    either_user.call("DELETE", f"/v1/models/{job}")
    assert_nothing_is_left(either_user, job, SLEEP)


def test_what_a_command_leaves_running_does_not_hold_its_job(user):
    job = user.submit("sleep 600 & echo done")
    user.finish(job)
    assert b"What it left running was killed" in user.log(job)


def test_a_jobs_own_log_files_are_kept_beside_ours(user):
    job = user.submit("echo mine > $RESULT_DIR/learner-1/training-log.txt; echo added >> $LOG_DIR/training-log.txt")
    user.finish(job)
    results = user.results(job)
    assert results["learner-1/training-log.txt.own"] == b"mine\n" and b"\nadded\n" in results["training-log.txt.own"]
    assert results["training-log.txt"] == user.log(job)


def test_a_folder_that_cannot_be_stored_does_not_cost_the_others(user):
    job = user.submit("echo w > $RESULT_DIR/model; rm -r $LOG_DIR; ln -s $RESULT_DIR $LOG_DIR")
    assert user.finish(job, "FAILED")["error_code"] == "S303"
    assert user.results(job)["model"] == b"w\n"


@one_machine("on a cluster a framework is an image")
def test_a_framework_is_a_folder_that_the_operator_names(operator, folder):
    (folder / "env/bin").mkdir(parents=True)
    (folder / "env/bin/tool").write_text("#!/bin/sh\necho tool $GREETING\n")
    (folder / "env/bin/tool").chmod(0o755)
    operator.stack.config.write_text(f"frameworks:\n  mine: {{prefix: {folder}/env, env: {{GREETING: hello}}}}\n")
    operator.stack.down()
    operator.stack.up()
    command = f"tool; touch {folder}/env/new 2>/dev/null || echo read-only"
    assert operator.run("", framework={"name": "mine", "version": 1, "command": command}) == ["tool hello", "read-only"]
