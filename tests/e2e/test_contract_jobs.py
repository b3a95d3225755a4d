"""What FfDL promises of manifests, statuses and a learner's world, where no other file tests it."""
import json

from stack import psql
from swift_client import Swift
from user import manifest_of, zip_of


def test_the_fields_that_ffdl_read_and_never_used_are_taken_in_silence(user):
    manifest = json.loads(manifest_of("true", version="1.0", storage="10GB"))
    manifest["framework"]["image_tag"] = "v1"
    manifest["data_stores"] = [{
        "type": "softlayer_objectstore", "training_results": {"container": "made_at_submit"},
        "connection": {"auth_url": user.stack.env["AWS_ENDPOINT_URL"] + "/auth/v1.0", "user_name": "test:tester",
                       "password": "testing"}}]
    reply = user.post(json.dumps(manifest), zip_of({"a": ""}))
    assert reply.status_code == 201, reply.text
    assert [warning for warning in reply.json().get("warnings", []) if "unknown key" in warning] == []
    assert user.get(reply.headers["Location"]).json()["data_stores"][0]["type"] == "swift_datastore"
    assert "made_at_submit" in Swift(user.stack).listing()


def test_the_log_opens_with_the_learners_world_and_closes_with_the_exit_code(user):
    job = user.submit("touch lib/own.py new && ./lib/own.py &&\r\nenv >&2; exit 7", {"lib/own.py": "echo own=yes"})
    status = user.finish(job, "FAILED")
    assert (status["error_code"], status["status_message"]) == ("C201", "7")
    env = dict(line.split("=", 1) for line in user.output(job))
    assert env["own"] == "yes" and env["DOWNWARD_API_POD_NAMESPACE"]
    assert env["TRAINING_COMMAND"] == "touch lib/own.py new && ./lib/own.py && env >&2; exit 7"
    assert not {"TF_CONFIG", "MASTER_ADDR", "RANK", "WORLD_SIZE", "HOSTNAME"} & set(env)
    before, after = (part.replace("[ffdl] ", "").splitlines() for part in user.log(job).decode().split("own=yes\n"))
    settings = [line for line in before if line.split("=")[0] in env]
    assert settings == sorted(settings) and {f"{name}={env[name]}" for name in [
        "DATA_DIR", "MODEL_DIR", "RESULT_DIR", "LOG_DIR", "TRAINING_COMMAND"]} <= set(settings)
    assert {"MODEL_DIR holds lib/", "DATA_DIR holds nothing"} <= set(before)
    assert "The command exited with code 7." in after


def test_the_rarer_ways_to_fail_have_ffdls_codes(user):
    def change(job, how):
        psql((user.stack.state / "run/database-url").read_text().strip(), f"UPDATE jobs SET {how} WHERE id = '{job}'")

    running = user.submit("rm -r $LOG_DIR; ln -s $RESULT_DIR $LOG_DIR; echo ready; sleep 600", cpus=2)
    no_code, no_framework = user.submit("true"), user.submit("true")
    Swift(user.stack).call("DELETE", f"ffdl-system/{no_code}/model.zip")
    change(no_framework, """spec = spec || '{"framework": "removed-meanwhile"}'""")
    user.await_output(running, "ready")
    user.halt(running)
    assert user.finish(running, "HALTED")["error_code"] == "S305"
    assert user.finish(no_code, "FAILED")["error_code"] == "S301"
    assert user.finish(no_framework, "FAILED")["error_code"] == "S101"

    # The first of these lasts only a moment, and the second needs a machine that has shrunk.
    for how, expected in [("status = 'PENDING', error_code = NULL", ("000", "NORMAL_OPERATION")),
                          ("status = 'FAILED', error_code = 'S100'", ("S100", "INSUFFICIENT_RESOURCES"))]:
        change(no_framework, how)
        status = user.status(no_framework)
        assert (status["error_code"], status["status_message"]) == expected
