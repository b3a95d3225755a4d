"""Sweeps, on a platform of their own, whose scheduler one of them kills."""
import json
import os
import signal

import jsonschema
import pytest

from conftest import new_stack, reachable_folder
from machine import long_sleep, processes
from stack import psql, wait_until
from test_openapi import DOCUMENT, Witness, closed
from user import PATIENCE, manifest_of, zip_of

METRICS = {"type": "regex_extractor", "line_lookahead": 1, "groups": {"val": {
    "regex": r"step %{INT:step}(?: score %{FLOAT:score})?(?: loss %{FLOAT:loss})?$",
    "etimes": {"step": {"type": "INT", "value": "$step"}},
    "scalars": {"score": {"value": "$score"}, "loss": {"value": "$loss"}}}}}


@pytest.fixture(scope="module")
def stack():
    with reachable_folder() as path, new_stack(path) as running:
        yield running


@pytest.fixture
def user(stack):
    with Witness(stack) as someone:
        yield someone


def submit(user, script, env=None, **sweep):
    return user.submit("bash run.sh", {"run.sh": script}, name="s", evaluation_metrics=METRICS, env=env,
                       sweep={"method": "grid", "metric": "score", "goal": "maximize", **sweep})


def board(user, sweep, query=""):
    return user.get(f"/v1/models/{sweep}/trials{query}").json()["trials"]


def states(user, sweep):
    return [trial["state"] for trial in sorted(board(user, sweep), key=lambda trial: trial["number"])]


def await_states(user, sweep, *wanted):
    wait_until(lambda: states(user, sweep) == list(wanted), PATIENCE, f"the trials to be {wanted}")


def cli_json(user, *arguments):
    done = user.cli(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_grid_is_ranked_despite_a_failure_and_stands_for_its_best_trial(user, folder):
    (folder / "run.sh").write_text(
        "echo $x $KEY | tee $RESULT_DIR/net.onnx > $RESULT_DIR/model; [ $x != bad ] && echo step 5 score $x")
    (folder / "manifest.yml").write_text(manifest_of(
        "bash run.sh", name="s", evaluation_metrics=METRICS, env={"KEY": "hidden"},
        sweep={"method": "grid", "metric": "val/score", "goal": "minimize", "space": {"x": ["nan", 3, "bad", -2]}}))
    followed = user.cli("train", folder / "manifest.yml", folder, "--follow")
    assert followed.returncode == 0 and "Trial 3 failed: the command exited with code 1" in followed.stdout
    assert "Done: 4 of 4 trials ended (1 failed); the best is trial 4, with val/score -2\n" in followed.stdout

    listed = user.get("/v1/models?total=true").json()
    [sweep] = listed["models"]
    assert (listed["total"], sweep["progress"], sweep["sweep"]["trained_steps"]) == (1, 1, 15)
    shown = cli_json(user, "show", "s", "--quiet")
    assert shown["Trials"] == cli_json(user, "trials", "s")["trials"] == board(user, sweep["model_id"])
    assert [tuple(map(trial.get, ["number", "hyperparams", "value", "state"])) for trial in shown["Trials"]] == [
        (4, {"x": -2}, -2, "completed"), (2, {"x": 3}, 3, "completed"), (1, {"x": "nan"}, "NaN", "completed"),
        (3, {"x": "bad"}, None, "failed")]
    best = shown["Trials"][0]["model_id"]
    lines = user.cli("show", "s").stdout.splitlines()
    assert lines[lines.index("Leader board:") + 2].split() == ["4", "-2", "5", "completed", best, "x=-2"]
    assert [trial.get("curve") for trial in board(user, sweep["model_id"], "?curves=1&limit=2")] == [
        {"steps": [5], "values": [-2]}, None]
    trial = cli_json(user, "show", "s/4", "--quiet")["Payload"]
    jsonschema.Draft4Validator(closed(DOCUMENT["components"]["schemas"]["Job"])).validate(trial)
    assert (trial["model_id"], trial["trial_of"]) == (best, sweep["model_id"])
    for shortened, meant in [("training-s", sweep["model_id"]), ("s-4-", best)]:
        assert cli_json(user, "show", shortened, "--quiet")["Payload"]["model_id"] == meant
    assert user.get(f"/v1/models/{sweep['model_id']}/files/model").text == "-2 hidden\n"
    assert user.cli("serve", "s", "--name", "best", "--replicas", "0").returncode == 0
    assert user.get("/v1/deployments/best").json()["model_id"] == best
    assert user.call("DELETE", "/v1/deployments/best").ok

    again = cli_json(user, "rerun", "s", "--best", "--follow")
    assert again["training"]["hyperparams"] == {"x": -2} and not {"sweep", "trial_of"} & again.keys()
    assert user.cli("delete", best).returncode == 0
    assert user.get(f"/v1/models/{sweep['model_id']}/files/model").text == "3 hidden\n"


@pytest.mark.parametrize("keeps_checkpoint, steps", [(True, 1 + 1 + 3), (False, 1 + 1 + 1 + 3)])
def test_asha_takes_the_best_trial_further_and_counts_the_steps_that_were_trained(user, keeps_checkpoint, steps):
    sweep = submit(user, f"""
        for step in $(seq $(($(cat $CHECKPOINT_DIR/done 2>/dev/null || echo 0) + 1)) $epochs); do
            echo step $step score $((10 * x + step))
            {"echo $step > $CHECKPOINT_DIR/done" * keeps_checkpoint}
        done""", method="asha", trials=3, space={"x": [1, 2, 3]}, rungs={"variable": "epochs", "min": 1, "max": 3})
    user.finish(sweep)
    trials = board(user, sweep)
    assert [(trial["value"], trial["state"]) for trial in trials] == [
        (33, "completed"), (21, "stopped"), (11, "stopped")]
    assert sum(len(user.output(trial["model_id"])) for trial in trials) == steps
    assert user.get(f"/v1/models/{sweep}").json()["sweep"]["trained_steps"] == steps
    assert "reached its rung" in user.finish(trials[1]["model_id"], "HALTED")["reason"]
    assert "resume its sweep" in user.cli("resume", trials[1]["model_id"]).stderr


def test_a_promoted_trial_keeps_neither_its_result_nor_its_marker(user):
    sleep = long_sleep()
    sweep = submit(user, f"if [ $epochs = 1 ]; then echo step 1 score 5; else echo again; {sleep}; true; fi",
                   method="asha", trials=1, space={"x": [1]}, rungs={"variable": "epochs", "min": 1, "max": 3})
    trial = wait_until(lambda: board(user, sweep), PATIENCE, "a trial")[0]["model_id"]
    user.await_output(trial, "again")
    assert user.call("GET", f"/v1/models/{trial}/files/_submitted_code%2Fmodel.zip").status_code == 200
    assert user.call("GET", f"/v1/models/{trial}/files/learner-1%2F.log-copy-complete").status_code == 404
    os.kill(*wait_until(lambda: processes(sleep), PATIENCE, "its sleep"), signal.SIGTERM)
    user.finish(sweep, "FAILED")
    assert board(user, sweep)[0]["reason"] == "it did not report score after its promotion; it reported nothing"


def test_asha_halts_a_weak_trial_of_a_script_that_takes_no_budget(user):
    sweep = submit(user, "n=${TRAINING_ID#training-s-}; echo step 1 score -${n%-*}; [ ${n%-*} = 1 ] || sleep 600",
                   method="asha", trials=2, parallel=1, space={"x": [1, 2]}, rungs={"min": 1, "max": 9, "factor": 2})
    user.finish(sweep)
    assert states(user, sweep) == ["completed", "stopped"]
    assert "stopped by ASHA, since at step 1" in user.finish(board(user, sweep)[1]["model_id"], "HALTED")["reason"]


def test_like_failures_end_a_sweep_and_resuming_takes_it_further(user):
    sweep = submit(user, "[ $x = 3 ] || { echo no module for $x; exit 7; }; echo step 1 score 1",
                   parallel=1, max_failures=2, space={"x": [1, 2, 3]})
    status = user.finish(sweep, "FAILED")
    assert (status["error_code"], status["reason"]) == ("C204", (
        "2 trials in a row failed in the same way, the last being trial 2: the command exited with code 7: "
        "no module for 2"))
    assert user.get(f"/v1/models/{sweep}").json()["failure"]["lines"] == ["no module for 2"]
    assert states(user, sweep) == ["failed", "failed"]
    assert "no trial of the sweep" in user.cli("download", sweep, "--trainedmodel").stderr

    assert user.cli("resume", sweep, "--follow", "--memory", "300MB").returncode == 0
    assert states(user, sweep) == ["failed", "failed", "completed"]
    assert {user.get(f"/v1/models/{trial['model_id']}").json()["training"]["memory"]
            for trial in board(user, sweep)} == {300}


def test_a_metric_that_no_trial_reports_is_said_early_with_those_that_were(user):
    sweep = submit(user, "echo step 1 loss 1", parallel=1, space={"x": {"integer": [1, 100]}})
    assert user.finish(sweep, "FAILED")["reason"].endswith("it did not report score; it reported val/loss")
    assert states(user, sweep) == ["failed", "failed"]
    assert "sweep.metric" in user.get(f"/v1/models/{sweep}").json()["failure"]["advice"]

    assert user.cli("resume", sweep).returncode == 0
    user.finish(sweep, "FAILED")
    assert set(states(user, sweep)) == {"failed"} and len(states(user, sweep)) > 2


def test_a_long_trial_is_not_awaited_to_say_so_and_disabling_the_owner_halts_the_sweep(user):
    def sql(text):
        return psql(user.stack.database_url, text)

    sweep = submit(user, "echo step 1 loss 1; sleep 600", parallel=1, space={"x": [1, 2]})
    wait_until(lambda: sql(f"SELECT records FROM trials WHERE sweep_id = '{sweep}'") == "1", PATIENCE, "a metric")
    sql(f"UPDATE jobs SET running_since = running_since - interval '1 min' WHERE parent = '{sweep}'")
    wait_until(lambda: "no trial has reported score yet, and trial 1 has reported val/loss" in
               user.status(sweep)["reason"], PATIENCE, "the warning")
    sql("UPDATE users SET disabled = true")
    try:
        wait_until(lambda: sql(f"SELECT status FROM jobs WHERE id = '{sweep}'") == "HALTED", PATIENCE, "the halt")
    finally:
        sql("UPDATE users SET disabled = false")
    assert states(user, sweep) == ["halted"]


def test_a_metric_of_several_groups_is_not_guessed_at(user):
    group = {**METRICS["groups"]["val"], "regex": r"train " + METRICS["groups"]["val"]["regex"]}
    sweep = user.submit("echo step 1 loss 1; echo train step 1 loss 2",
                        evaluation_metrics={**METRICS, "groups": {**METRICS["groups"], "train": group}},
                        sweep={"method": "grid", "metric": "loss", "goal": "minimize", "space": {"x": [1]}})
    assert user.finish(sweep, "FAILED")["reason"] == (
        "trial 1 did not report one loss, but several: val/loss, train/loss")


def test_quotas_hold_trials_back_and_halt_resume_and_delete_reach_them(user):
    assert user.call("PATCH", "/v1/quotas/test-user", json={"running_jobs": 1, "queued_jobs": 1}).ok
    try:
        sweep = submit(user, "echo started; sleep 600", space={"x": [1, 2, 3]})
        await_states(user, sweep, "running", "queued")
        assert "as many jobs queued as your quota allows" in user.status(sweep)["reason"]
        first, second = (trial["model_id"] for trial in board(user, sweep))
        user.await_output(first, "started")
        user.halt(sweep)
        user.finish(sweep, "HALTED")
        assert [user.status(job)["status"] for job in (first, second)] == ["HALTED"] * 2
        assert user.call("POST", f"/v1/models/{sweep}/resume").status_code == 202
        user.await_output(first, "started", times=2)
    finally:
        user.call("DELETE", "/v1/quotas/test-user")
    await_states(user, sweep, "running", "running", "running")
    trials = board(user, sweep)
    assert user.call("DELETE", f"/v1/models/{sweep}").ok
    assert {user.call("GET", f"/v1/models/{trial['model_id']}").status_code for trial in trials} == {404}
    wait_until(lambda: psql(user.stack.database_url, "SELECT count(*) FROM attempts WHERE ended_at IS NULL") == "0",
               PATIENCE, "its attempts to end")


def test_a_bad_sweep_is_refused_at_submit_and_leaves_nothing(user):
    reply = user.post(manifest_of("ffdl-learner train model.yml --seed $x", sweep={
        "metric": "test/loss", "goal": "minimize", "trials": 9, "space": {"x": {"integer": [9, 1]}, "rate": [1]}}),
        zip_of({"model.yml": ""}))
    assert reply.status_code == 400 and user.jobs() == []
    assert [finding["field"] for finding in reply.json()["findings"]] == ["sweep.space.x.integer", "sweep.space.rate"]


def test_a_sweep_whose_scheduler_is_killed_ends_with_each_trial_run_once(user):
    """The first kill comes within a turn, after it has added a trial's job and before it has recorded the trial."""
    stack, count = user.stack, 7
    psql(stack.database_url, """
        CREATE SEQUENCE stalls;
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF nextval('stalls') = 1 THEN
                WHILE (SELECT last_value FROM stalls) = 1 LOOP PERFORM pg_sleep(0.05); END LOOP;
            END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER stall BEFORE INSERT ON trials FOR EACH ROW WHEN (NEW.number = 4) EXECUTE FUNCTION stall()""")
    sweep = submit(user, "echo step 1 score $x", parallel=2, space={"x": {"integer": [1, count]}})

    def kill_scheduler():
        os.kill(pid := stack.pid("scheduler"), signal.SIGKILL)
        wait_until(lambda: stack.pid("scheduler") not in (None, pid), PATIENCE, "another scheduler")

    wait_until(lambda: psql(stack.database_url, "SELECT is_called FROM stalls") == "t", PATIENCE, "the fourth trial")
    kill_scheduler()
    assert len(board(user, sweep)) < 4
    psql(stack.database_url, "SELECT nextval('stalls')")
    wait_until(lambda: len(board(user, sweep)) >= 6, PATIENCE, "the sixth trial")
    kill_scheduler()

    user.finish(sweep)
    trials = board(user, sweep)
    assert [(trial["number"], trial["state"], user.output(trial["model_id"])) for trial in trials] == [
        (x, "completed", [f"step 1 score {x}"]) for x in range(count, 0, -1)]
    assert psql(stack.database_url, f"SELECT count(*) FROM jobs WHERE parent = '{sweep}'") == str(count)
    assert sum(" is training-" in line for line in user.output(sweep)) == count
    psql(stack.database_url, "DROP FUNCTION stall CASCADE")
