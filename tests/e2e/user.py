"""What a user does with a running platform, through the REST API and the CLI."""
import base64
import io
import json
import subprocess
import zipfile

import requests

from stack import wait_until

PATIENCE = 300  # seconds, which a slow machine that runs other tests too may need
FINAL = ("COMPLETED", "FAILED", "HALTED")


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def manifest_of(command, **fields):
    framework = {"name": "native", "version": "1", "command": command}
    return json.dumps({"name": "test", "cpus": 0.5, "memory": "256MB", "framework": framework, **fields}, indent=1)


class User:
    """As a context, deletes its jobs at the end, so that none holds up the next test's."""

    def __init__(self, stack, login=None):
        self.stack = stack
        self.url = stack.env["DLAAS_URL"]
        self.login = login or (stack.env["DLAAS_USERNAME"], stack.env["DLAAS_PASSWORD"])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for job in self.jobs():
            self.call("DELETE", f"/v1/models/{job['model_id']}")

    @property
    def authorization(self):
        return "Basic " + base64.b64encode(":".join(self.login).encode()).decode()

    def call(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, **{"auth": self.login, "timeout": PATIENCE, **options})

    def get(self, path, **options):
        reply = self.call("GET", path, **options)
        assert reply.status_code == 200, reply.text
        return reply

    def post(self, manifest, model):
        return self.call("POST", "/v1/models",
                         files={"manifest": ("manifest.yml", manifest), "model_definition": ("model.zip", model)})

    def submit(self, command, files=None, **fields):
        reply = self.post(manifest_of(command, **fields), zip_of(files or {"README": "hello"}))
        assert reply.status_code == 201, reply.text
        return reply.json()["model_id"]

    def jobs(self):
        return self.get("/v1/models").json()["models"]

    def status(self, job):
        return self.get(f"/v1/models/{job}").json()["training"]["training_status"]

    def log(self, job):
        return self.get(f"/v1/models/{job}/logs").content

    def output(self, job):
        """The lines of the log that are the command's own."""
        return [line for line in self.log(job).decode(errors="replace").splitlines() if not line.startswith("[ffdl]")]

    def await_output(self, job, line, times=1):
        wait_until(lambda: self.output(job).count(line) >= times, PATIENCE, f"{job} to print {line}")

    def finish(self, job, expected="COMPLETED"):
        wait_until(lambda: self.status(job)["status"] in FINAL, PATIENCE, f"{job} to end")
        status = self.status(job)
        assert status["status"] == expected, (status, self.log(job)[-2000:])
        return status

    def run(self, command, files=None, **fields):
        """What a command that must succeed prints."""
        job = self.submit(command, files, **fields)
        self.finish(job)
        return self.output(job)

    def halt(self, job):
        assert self.call("PATCH", f"/v1/models/{job}", json={"status": "halt"}).status_code == 202

    def results(self, job):
        with zipfile.ZipFile(io.BytesIO(self.get(f"/v1/models/{job}/trained_model").content)) as archive:
            assert all(name.startswith(f"{job}/") for name in archive.namelist())
            return {name.removeprefix(f"{job}/"): archive.read(name) for name in archive.namelist()}

    def cli(self, *arguments, cwd=None, **env):
        return subprocess.run([self.stack.bin / "ffdl", *arguments], env={**self.stack.env, **env}, cwd=cwd,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
