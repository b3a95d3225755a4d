"""Running a platform for others: restarting it under its jobs, opening it to the network, and the package's service."""
import json
import os
import pty
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import requests

from conftest import MACHINE
from machine import let_go, runner_of
from operating import configured, probe
from ports import free_port
from stack import Stack
from test_connections import make_pair
from user import User

WAIT = "echo waiting; until [ -e /job/go ]; do sleep 0.1; done; echo went"
SERVICE_ID = 64123


def test_a_job_runs_through_restarts_a_new_program_and_a_failed_start(folder):
    shutil.copytree(os.environ["FFDL_BIN"], folder / "bin")
    with configured(folder, "", bin=folder / "bin") as stack:
        user = User(stack)
        job = user.submit(WAIT)
        user.await_output(job, "waiting")
        supervisor, api, runner = stack.pid("supervisor"), stack.pid("api"), runner_of(stack, job)
        elsewhere = user.url.replace("127.0.0.1", "127.0.0.2")
        with pytest.raises(requests.ConnectionError):
            probe(elsewhere, "/livez")

        for settings, said in [("api: {hots: 0.0.0.0}", "did you mean 'host'"),
                               (f"api: {{tls: {{certificate: {folder}/c.pem, key: {folder}/k.pem}}}}", "c.pem"),
                               (f"outside: {{database: {{url_file: {folder}/url}}}}", "made with its own database")]:
            stack.config.write_text(MACHINE + settings)
            refused = stack.server("restart")
            assert refused.returncode == 1 and "runs on as it was" in refused.stderr and said in refused.stderr
        assert stack.pid("api") == api

        stack.config.write_text(MACHINE + "api: {host: 0.0.0.0}")
        shutil.copy(folder / "bin/ffdl-server", folder / "bin/new")
        (folder / "bin/new").rename(folder / "bin/ffdl-server")
        restarted = stack.server("restart")
        assert restarted.returncode == 0 and "unencrypted" in restarted.stderr
        assert stack.pid("supervisor") == supervisor and stack.pid("api") != api
        assert os.readlink(f"/proc/{supervisor}/exe") == str(folder / "bin/ffdl-server")
        assert probe(elsewhere, "/livez").status_code == 200
        assert user.call("GET", "/v1/models").status_code == 401 and stack.env["AWS_ACCESS_KEY_ID"] != "test"

        stack.config.write_text(MACHINE)
        (folder / "bin/ffdl-shim").rename(folder / "shim")
        failed = stack.server("restart")
        assert "did not start again" in failed.stderr and "ffdl-shim belongs beside" in failed.stderr
        assert "Nothing was up" in stack.server("down", "--keep-jobs").stdout
        (folder / "shim").rename(folder / "bin/ffdl-shim")
        stack.up()
        assert runner_of(stack, job) == runner
        let_go(user, job)
        user.finish(job)
        assert user.output(job) == ["waiting", "went"]


def test_the_doctor_reads_a_certificate_and_the_state_folder_defaults_to_the_users_own(folder):
    make_pair(folder, "served", "-days", "3")
    tls = {"certificate": f"{folder}/served.pem", "key": f"{folder}/served.key", "name": "ml.example.com"}
    stack = configured(folder, f"api: {{tls: {json.dumps(tls)}}}")
    said = stack.server("doctor", "--api-only", "--config", stack.config).stdout
    assert "served.pem expires in under" in said and "is not for ml.example.com" in said and "Cure: set `api" in said
    for env, expected in [({"FFDL_STATE": "here", "HOME": "/h"}, f"{folder}/here"),
                          ({"XDG_STATE_HOME": f"{folder}/x", "HOME": "/h"}, f"{folder}/x/ffdl"),
                          ({"HOME": str(folder)}, f"{folder}/.local/state/ffdl")]:
        Path(expected).mkdir(parents=True)
        Path(expected, "format").write_text("ffdl state 1\n")
        assert subprocess.check_output([stack.bin.resolve() / "ffdl-server", "down"], env=env, cwd=folder,
                                       text=True) == f"Nothing was up on {expected}.\n"


class Service(Stack):
    """Each command is root's, and sees an /etc and a /var/lib in which the package's service is set up."""

    def __init__(self, folder):
        super().__init__(folder / "lib/ffdl", bin=shutil.copytree(os.environ["FFDL_BIN"], folder / "bin"))
        self.folder = folder
        (folder / "lib").mkdir()
        (folder / "etc/ffdl").mkdir(parents=True)
        others = [line for line in Path("/etc/passwd").read_text().splitlines() if not line.startswith("ffdl:")]
        (folder / "etc/passwd").write_text("\n".join([*others, f"ffdl:x:{SERVICE_ID}:{SERVICE_ID}::/var/lib/ffdl:\n"]))
        self.port = free_port()
        (folder / "etc/ffdl/config.yml").write_text(f"{MACHINE}api: {{port: {self.port}}}")
        for path in [folder / "lib", folder / "etc", *(folder / "etc").rglob("*")]:
            path.chmod(0o755)

    def command(self, verb, *flags):
        mounts = 'mount -t overlay -o "lowerdir=$0/etc:/etc" none /etc && mount --bind "$0/lib" /var/lib && exec "$@"'
        return ["unshare", "--mount", "sh", "-c", mounts, self.folder, "env", "-u", "XDG_STATE_HOME", "-u",
                "FFDL_STATE", "SUDO_USER=carol", f"HOME={self.folder}/root", self.bin / "ffdl-server", verb, *flags]

    def up(self):
        result = self.server("up", "--state", "/var/lib/ffdl", "--detach")
        assert result.returncode == 0, result.stderr
        return self


def typed(command, *lines):
    """What a command shows on a terminal at which these answer its prompts."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp(command[0], command)
    shown = b""
    with open(terminal, "r+b", buffering=0) as screen, pytest.raises(OSError):  # which is how a terminal ends
        for line in lines:
            while not shown.endswith(b": "):
                shown += screen.read(1)
            screen.write(f"{line}\n".encode())
            shown += b"\n"
        while True:
            shown += screen.read(1)
    os.waitpid(pid, 0)
    return shown.decode()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_administers_the_service_with_no_flag_and_leaves_nothing_of_its_own(folder):
    service = Service(folder)
    assert "systemctl start ffdl" in service.server("user", "list").stderr
    with service:
        url = f"http://127.0.0.1:{service.port}"
        assert "DLAAS_PASSWORD=test" in service.server("env").stdout
        assert "differ" in typed(service.command("user", "add", "ada"), "one", "two")
        shown = typed(service.command("user", "add", "ada", "--admin"), "sesame", "sesame")
        assert f"export DLAAS_URL={url}" in shown and "sesame" not in shown and "AWS_" not in shown
        assert "operator carol" in User(service, ("ada", "sesame")).get("/v1/audit").text
        exported = service.server("env").stdout
        assert url in exported and "ffdl-platform" in exported and "DLAAS_PASSWORD" not in exported
        written = (service.state / "env").read_text()
        for added in "reboot", "export PATH=/tmp", "export DLAAS_URL=$(reboot)", "export DLAAS_URL=a'b'; reboot ''":
            (service.state / "env").write_text(f"{written}{added}\n")
            refused = service.server("env")
            assert refused.stdout == "" and "has been changed" in refused.stderr
        (service.state / "env").write_text(written + "export FFDL_CA_FILE='/it'\\''s here'\n")
        assert service.server("env").returncode == 0

        (folder / "closed").mkdir(mode=0o700)
        assert "as the user ffdl, who cannot use" in service.server("backup", folder / "closed/monday").stderr
        subprocess.run(service.command("backup", "backups/monday"), cwd=folder, check=True, capture_output=True)
        (folder / "roots").mkdir(mode=0o755)
        (folder / "backups/monday/link").symlink_to(folder / "roots")
        assert service.server("backup", folder / "backups/monday/link/taken").returncode == 1
        assert list((folder / "roots").iterdir()) == []
        (folder / "backups/monday/link").unlink()
        assert "is whole" in service.server("restore", "--check", folder / "backups/monday").stdout
        assert "already holds a platform" in service.server("restore", folder / "backups/monday").stderr
        assert {path.lstat().st_uid for path in service.state.rglob("*")} == {SERVICE_ID}
        with socket.create_server(("127.0.0.1", 0)) as taken:
            (folder / "etc/ffdl/config.yml").write_text(f"{MACHINE}api: {{port: {taken.getsockname()[1]}}}")
            assert "is in use" in service.server("restart").stderr
        assert "Jobs that were running go on" in service.server("down", "--keep-jobs").stdout
    assert not (folder / "root").exists()
