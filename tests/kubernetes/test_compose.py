"""The two compose files, as docs/docker.md tells a user to run them."""
import json
import os
import shlex
from pathlib import Path

import images
from engines import PATIENCE, engine  # noqa: F401
from stack import wait_until


def test_three_containers_train_by_tf_config_alone(engine, tmp_path):  # noqa: F811
    with engine.compose("compose-distributed.yaml") as compose:
        log = compose("up", "--no-build")
        members = [json.loads(line) for line in compose("ps", "--all", "--format", "json").splitlines()]
        assert {member["Service"]: member["ExitCode"] for member in members} == {"master": 0, "worker": 0, "ps": 0}
        assert "1 parameter server" in log
        compose("cp", "master:/var/lib/ffdl/.", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["workers"], summary["epochs"]) == (2, 2)
    assert summary["test_accuracy"] > 0.6
    assert (tmp_path / "model.safetensors").stat().st_size > 4 * 784 * 100


class Platform:
    """Started by its compose file, and used through the ports that that opens."""

    def __init__(self, engine, compose):  # noqa: F811
        self.engine = engine
        compose("up", "--detach", "--no-build")
        self.exports = compose("exec", "-T", "api", "cat", "/secrets/env")
        self.env = dict(word.split("=", 1) for word in shlex.split(self.exports) if word != "export")
        wait_until(lambda: self.ffdl("list", check=False).returncode == 0, PATIENCE, "the API")

    def run(self, *argv, check=True, **env):
        return self.engine.run("env", *(f"{k}={v}" for k, v in {**self.env, **env}.items()), *argv, check=check)

    def ffdl(self, *words, **how):
        return self.run(Path(os.environ["FFDL_BIN"], "ffdl"), *words, **how)

    def aws(self, *words, **how):
        return self.run("/usr/bin/aws", "--endpoint-url", self.env["AWS_ENDPOINT_URL"], *words, **how)

    def train(self, manifest, folder):
        """Gives the id of a job that has completed."""
        job = json.loads(self.ffdl("train", manifest, folder, "--json").stdout)["model_id"]
        log = self.ffdl("logs", "--follow", job).stdout
        shown = json.loads(self.ffdl("show", job, "--json", "--quiet").stdout)["Payload"]
        assert shown["training"]["training_status"]["status"] == "COMPLETED", log
        return job

    def summary(self, job):
        return json.loads(self.aws("s3", "cp", f"s3://training-results/{job}/summary.json", "-").stdout)


def test_the_platform_trains_and_keeps_its_data(engine, tmp_path):  # noqa: F811
    example = images.PROJECT / "examples/fashion-mlp"
    with engine.compose("compose.yaml") as compose:
        platform = Platform(engine, compose)
        platform.aws("s3", "mb", "s3://fashion-mnist")
        platform.aws("s3", "cp", "--recursive", "/usr/share/datasets/fashion-mnist", "s3://fashion-mnist")
        job = platform.train(example / "manifest.yml", example)
        assert platform.summary(job)["test_accuracy"] > 0.8

        gang = {"name": "gang", "learners": 2, "cpus": 0.25, "memory": "256MB",
                "data_stores": [{"id": "data", "training_data": {"container": "fashion-mnist"}}],
                "framework": {"name": "native", "version": "1", "command":
                              "test ! -e /secrets && test ! -e /var/lib/ffdl && "
                              "ffdl-learner train model.yml --train_steps 20"}}
        (tmp_path / "gang.yml").write_text(json.dumps(gang))
        assert platform.summary(platform.train(tmp_path / "gang.yml", example))["workers"] == 2

        assert platform.ffdl("list", DLAAS_USERNAME="test-user", DLAAS_PASSWORD="test", check=False).returncode != 0
        assert platform.aws("s3", "ls", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test",
                            check=False).returncode != 0
        assert platform.env["DLAAS_PASSWORD"] not in compose("logs")

        compose("down")
        again = Platform(engine, compose)
        assert again.exports == platform.exports
        assert job in again.ffdl("list").stdout
        assert again.summary(job)["test_accuracy"] > 0.8

        compose("down", "--volumes")
        compose("run", "--rm", "--no-deps", "-T", "secrets")
        drawn_again = compose("run", "--rm", "--no-deps", "-T", "secrets", "cat", "env")
        assert "DLAAS_PASSWORD=" in drawn_again and platform.env["DLAAS_PASSWORD"] not in drawn_again
