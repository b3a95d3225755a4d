"""Real servers on loopback, each with its files in a folder of its own: Keystone with a Swift behind it, and MinIO."""
import contextlib
import grp
import os
import pwd
import socket
import sqlite3
import subprocess
import uuid
from pathlib import Path

import requests

from ports import free_port
from stack import wait_until

ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "EVENTLET_NO_GREENDNS": "yes"}


def call(method, url, **options):
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request(method, url, timeout=120, **options)
    reply.raise_for_status()
    return reply


class Server(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.start()
            on_failure.pop_all()
        return self

    def spawn(self, command, ready_url, stdin=subprocess.DEVNULL, **env):
        log = self.folder / "log"
        with open(log, "ab") as output:
            process = subprocess.Popen(command, stdin=stdin, stdout=output, stderr=output, cwd=self.folder,
                                       env={**ENV, "HOME": str(self.folder), **env})
        self.callback(process.wait)
        self.callback(process.kill)

        def ready():
            assert process.poll() is None, log.read_text()[-3000:]
            with contextlib.suppress(requests.RequestException):
                return call("GET", ready_url)

        wait_until(ready, 120, ready_url)


class Minio(Server):
    """In a region of its own, and with buckets as hosts under `localhost` too."""
    REGION = "eu-test-1"
    options = {"user": "test", "secret": "testtest", "region": REGION}

    def __init__(self, program, folder):
        super().__init__(folder)
        self.program = program

    def start(self):
        self.port = free_port()
        self.url = self.store_url = f"http://127.0.0.1:{self.port}"
        self.spawn([self.program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", "data"],
                   f"{self.url}/minio/health/cluster", MINIO_ROOT_USER="test", MINIO_ROOT_PASSWORD="testtest",
                   MINIO_SITE_REGION=self.REGION, MINIO_DOMAIN="localhost", MINIO_UPDATE="off", MINIO_BROWSER="off")


class Keystone(Server):
    PASSWORD = 'pass "wörd"'

    def manage(self, *words):
        result = subprocess.run(["keystone-manage", "--config-file", self.folder / "keystone.conf", *words], env=ENV,
                                capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def start(self):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}/v3"
        keys = self.folder / "keys"
        (self.folder / "keystone.conf").write_text(
            f"[DEFAULT]\nuse_stderr = true\n[database]\nconnection = sqlite:///{self.folder}/keystone.db\n"
            f"[fernet_tokens]\nkey_repository = {keys}\n[fernet_receipts]\nkey_repository = {keys}\n"
            "[identity]\npassword_hash_rounds = 4\n")
        with contextlib.closing(sqlite3.connect(self.folder / "keystone.db")) as database:
            database.execute("PRAGMA journal_mode = WAL")  # else Keystone's own readers lock out its writers
        self.manage("db_sync")
        self.manage("fernet_setup", "--keystone-user", pwd.getpwuid(os.getuid()).pw_name,
                    "--keystone-group", grp.getgrgid(os.getgid()).gr_name)
        self.manage("bootstrap", "--bootstrap-password", self.PASSWORD, "--bootstrap-public-url", self.url)
        self.spawn(["keystone-wsgi-public", "--host", "127.0.0.1", "--port", str(port)], self.url,
                   OS_KEYSTONE_CONFIG_DIR=str(self.folder))
        project = self.log_in()
        self.service = self.add("service", type="object-store")
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.store_url = "http://%s:%d" % listener.getsockname()
            self.spawn(["/usr/bin/python3", "-B", Path(__file__).with_name("keystone_swift.py")],
                       f"{self.store_url}/healthcheck", listener, KEYSTONE_URL=self.url, PASSWORD=self.PASSWORD)
        self.options = {"protocol": "swift", "user": "admin", "secret": self.PASSWORD, "domain": "Default",
                        "project": project, "region": self.add_region(self.store_url)}

    def log_in(self):
        """Gives the project's id."""
        admin = {"name": "admin", "domain": {"id": "default"}}
        identity = {"methods": ["password"], "password": {"user": {**admin, "password": self.PASSWORD}}}
        reply = call("POST", f"{self.url}/auth/tokens",
                     json={"auth": {"identity": identity, "scope": {"project": admin}}})
        self.headers = {"X-Auth-Token": reply.headers["X-Subject-Token"]}
        return reply.json()["token"]["project"]["id"]

    def add(self, kind, **fields):
        return call("POST", f"{self.url}/{kind}s", headers=self.headers, json={kind: fields}).json()[kind]["id"]

    def add_region(self, store_url):
        region = self.add("region", id=uuid.uuid4().hex[:8])
        self.add("endpoint", interface="public", region_id=region, service_id=self.service,
                 url=f"{store_url}/v1/AUTH_%(project_id)s")
        return region
