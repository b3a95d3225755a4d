"""A platform with real users, and further APIs beside its own."""
import copy
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from conftest import reachable_folder
from operating import configured
from ports import free_port
from stack import psql, wait_until
from user import User

# Of the password "quick", at Argon2's lowest cost, for tests that log in wrongly many times.
QUICK_HASH = "$argon2id$v=19$m=8,t=1,p=1$BA1jZMqbMQWvgVzQWlP52w$45Hm1OO2RlTLDRXI6PVDgDLZYGwcJ/pdfkq1H7SQFOA"


@contextmanager
def platform(config):
    """`config` makes more lines of configuration from the platform's folder."""
    with reachable_folder() as folder, configured(folder, f"{config(folder)}\n") as stack:
        yield stack


def member(stack, name, admin=False):
    psql(stack.database_url,
         f"INSERT INTO users (name, password_hash, admin) VALUES ('{name}', '{QUICK_HASH}', {admin})")
    return User(stack, (name, "quick"))


def bearer(token, **headers):
    return {"auth": None, "headers": {"Authorization": f"Bearer {token}", **headers}}


def new_token(user, name, **fields):
    reply = user.call("POST", "/v1/tokens", json={"name": name, **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()["token"]


def environment(pid):
    return dict(text.split("=", 1) for text in Path(f"/proc/{pid}/environ").read_text().split("\0") if "=" in text)


def api_command(stack, config, api):
    """The command and environment of another API on the platform's database, and its port."""
    config.write_text(f"api: {api}\n")
    port = free_port()
    env = {name: value for name, value in environment(stack.pid("api")).items() if name != "FFDL_READY_FD"}
    return [stack.bin / "ffdl-server", "api", "--port", str(port), "--config", config], env, port


@contextmanager
def another_api(user, api):
    """Gives the same user, calling that API; its `server` is the process."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        command, env, port = api_command(user.stack, Path(folder, "config.yml"), api)
        with subprocess.Popen(command, env=env, stderr=output) as server:
            try:
                wait_until(lambda: "listens" in log.read_text() or server.poll() is not None, 60, "the API")
                assert server.poll() is None, log.read_text()
                there = copy.copy(user)
                there.url, there.server = f"http://127.0.0.1:{port}", server
                yield there
            finally:
                server.terminate()
