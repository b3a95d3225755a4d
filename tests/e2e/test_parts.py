"""`migrate`, `api` and `scheduler`, each run by hand on an outside database and store."""
import json
import os
import socket
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from ports import free_port
from stack import psql, wait_until
from user import User, manifest_of, zip_of


class Parts(ExitStack):
    """Borrows the shared platform's PostgreSQL, for a database of its own, and its store."""

    def __init__(self, stack, folder):
        super().__init__()
        self.stack, self.folder = stack, folder
        name = f"outside_{uuid.uuid4().hex}"
        theirs = (stack.state / "run/database-url").read_text().strip()
        psql(theirs, f"CREATE DATABASE {name}")
        self.port = free_port()
        self.env = {**os.environ, "FFDL_DATABASE_URL": f"{theirs}&dbname={name}",
                    "FFDL_STORE_URL": stack.env["AWS_ENDPOINT_URL"],
                    "FFDL_STORE_ACCESS_KEY": "test", "FFDL_STORE_SECRET_KEY": "test", "FFDL_SECRET_KEY": "k" * 32,
                    "FFDL_API_URL": f"http://127.0.0.1:{self.port}", "FFDL_STATE": str(folder / "state")}
        self.user = User(SimpleNamespace(env={**stack.env, "DLAAS_URL": self.env["FFDL_API_URL"]}))

    def run(self, *words, **env):
        return subprocess.run([self.stack.bin / "ffdl-server", *words], env={**self.env, **env}, capture_output=True,
                              text=True, timeout=60)

    def start(self, *words, ready=None):
        log = self.folder / uuid.uuid4().hex
        with log.open("w") as output:
            process = subprocess.Popen([self.stack.bin / "ffdl-server", *words], env=self.env, stderr=output)
        self.callback(process.wait)
        self.callback(process.terminate)
        process.log = log
        if ready:
            wait_until(lambda: ready in log.read_text() or process.poll() is not None, 60, ready)
            assert ready in log.read_text()
        return process

    def start_api(self, *flags):
        return self.start("api", "--port", str(self.port), *flags, ready="listens")


@pytest.fixture
def parts(stack, folder):
    with Parts(stack, folder) as started:
        yield started


def test_a_database_is_migrated_once_however_many_try_and_one_of_another_version_is_refused(parts):
    assert "run `ffdl-server migrate` first" in parts.run("api").stderr
    assert [process.wait() for process in [parts.start("migrate") for _ in range(4)]] == [0] * 4
    url = parts.env["FFDL_DATABASE_URL"]
    assert psql(url, "SELECT count(*) = max(version) FROM schema_migrations") == "t"
    psql(url, "INSERT INTO schema_migrations VALUES (9999, 'later')")
    for part in ("migrate", "api", "scheduler"):
        assert "run the later release that wrote it" in parts.run(part).stderr


def test_a_schedulers_own_folder_is_given_a_format_and_a_newer_one_is_refused(parts, folder):
    (folder / "state/work").mkdir(parents=True)
    assert "run `ffdl-server migrate` first" in parts.run("scheduler").stderr
    assert (folder / "state/format").read_text() == "ffdl state 1\n"
    assert "a scheduler that runs alone" in parts.run("down").stderr
    (folder / "state/format").write_text("ffdl state 2\n")
    assert "made by a newer ffdl" in parts.run("scheduler").stderr


def test_a_database_of_the_first_release_keeps_its_jobs(parts):
    url = parts.env["FFDL_DATABASE_URL"]
    spec = json.dumps({"name": "old", "description": "", "framework": "native", "framework_version": "1",
                       "command": "true", "millicpus": 500, "memory": 64.0, "memory_unit": "MB", "gpus": 0.0,
                       "learners": 0, "grace_seconds": 30, "stores": []})
    psql(url, (Path(__file__).parents[2] / "migrations/0001_initial.sql").read_text() + f"""
        CREATE TABLE schema_migrations (version integer PRIMARY KEY, name text NOT NULL, applied_at timestamptz);
        INSERT INTO schema_migrations VALUES (1, '0001_initial.sql');
        INSERT INTO nodes VALUES ('local', 2000, 1 << 30, 0);
        INSERT INTO jobs (id, owner, spec, definition_bytes, learners, millicpus, memory_bytes, gpus, status,
                          halt_requested)
            VALUES ('training-ended', 'test-user', '{spec}', 1, 1, 500, 64 << 20, 0, 'COMPLETED', false),
                   ('training-halting', 'test-user', '{spec}', 1, 1, 500, 64 << 20, 0, 'PROCESSING', true);
        INSERT INTO attempts (job_id, number, ended_at)
            VALUES ('training-ended', 1, now()), ('training-halting', 1, NULL);
        INSERT INTO learners (attempt_id, number, node, millicpus, memory_bytes, gpus)
            SELECT id, 1, 'local', 500, 64 << 20, 0 FROM attempts""")
    assert parts.run("migrate").returncode == 0
    parts.start_api()
    assert [(job["model_id"], job["training"]["training_status"]["status"], "gpu_cards" in job["training"])
            for job in parts.user.jobs()] == [("training-halting", "PROCESSING", False),
                                              ("training-ended", "COMPLETED", False)]
    assert "has 0 GPUs to give" in parts.user.post(manifest_of("true", gpus=1), zip_of({"a": ""})).text
    parts.start("scheduler", ready="leads")
    parts.user.finish("training-halting", "HALTED")
    assert parts.user.run("echo new") == ["new"]


def test_a_wrong_setting_is_named_and_no_password_is_shown(parts):
    assert "set FFDL_STORE_URL to" in parts.run("api", FFDL_STORE_URL="").stderr
    assert "FFDL_SECRET_KEY is too short" in parts.run("api", FFDL_SECRET_KEY="short").stderr
    said = parts.run("migrate", FFDL_DATABASE_URL="postgresql://me:hunter2%@[/x").stderr
    assert "address is malformed" in said and "hunter2" not in said


def test_the_api_offers_the_frameworks_of_the_schedulers_machine_and_not_its_own(parts):
    ours, theirs = parts.folder / "api.yml", parts.folder / "scheduler.yml"
    ours.write_text("frameworks: {mine: {prefix: /on/another/machine}}")
    theirs.write_text("frameworks: {caffe: {prefix: /usr/local}}\nimages: {enabled: false}")
    assert parts.run("migrate").returncode == 0
    assert "'/on/another/machine' will not do" in parts.run("scheduler", "--config", ours).stderr
    parts.start_api("--config", ours)
    parts.start("scheduler", "--config", theirs, ready="leads")
    listed = {each["name"]: each for each in parts.user.get("/v1/frameworks").json()["frameworks"]}
    assert [name for name in listed if listed[name]["available"]] == ["native", "caffe"] and "mine" not in listed
    assert "images are turned off" in listed["caffe2"]["reason"]
    refusal = parts.user.post(manifest_of("", framework={"name": "caffe2", "version": "latest", "command": "true"}),
                              zip_of({"a": ""}))
    assert refusal.status_code == 400 and listed["caffe2"]["reason"] in refusal.text


def test_a_second_scheduler_takes_over_a_running_job(parts):
    assert parts.run("migrate").returncode == 0
    parts.start_api()
    assert parts.user.post(manifest_of("true"), zip_of({"a": ""})).status_code == 503
    first, second = parts.start("scheduler", ready="leads"), parts.start("scheduler")
    job = parts.user.submit("echo on; sleep 600")
    parts.user.await_output(job, "on")
    assert "leads" not in second.log.read_text()
    first.kill()
    parts.user.halt(job)
    assert parts.user.finish(job, "HALTED")["exit_code"] == 143


def test_a_job_whose_runner_cannot_find_the_api_can_still_be_halted(parts):
    assert parts.run("migrate").returncode == 0
    parts.start_api()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        parts.env["FFDL_API_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        parts.start("scheduler", ready="leads")
        job, log = parts.user.submit("true"), parts.folder / "state/log/runner.log"
        wait_until(lambda: log.exists() and "waiting for the API" in log.read_text(), 60, "the runner")
        parts.user.halt(job)
        parts.user.finish(job, "HALTED")
    assert "is FFDL_API_URL right?" in log.read_text()


def test_a_server_that_listens_beyond_loopback_has_no_demo_login(parts):
    assert parts.run("migrate").returncode == 0
    api = parts.start_api("--host", "0.0.0.0")
    assert "no demo login" in parts.user.call("GET", "/v1/models").json()["message"]
    api.terminate()
    assert api.wait() == 0
