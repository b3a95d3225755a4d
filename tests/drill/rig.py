"""A platform with two APIs and two schedulers. `ffdl-server up` runs one of each, with PostgreSQL and the store, and
starts them again when they die; the second of each is ours to start again."""
import contextlib
import itertools
import json
import subprocess
import threading
import time

import requests

import family
from driver import Card, Driver
from ports import free_port
from stack import Stack
from user import PATIENCE, User

LEFTOVER_SECONDS = 10  # after which the janitor takes an object with no job for a stray; no submit here takes so long
LEADERSHIP = "FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND classid = 1717986412 " \
             "AND objid = 2"


class Twin:
    """A part that is started again whenever it has ended."""

    def __init__(self, command, env, log):
        self.command, self.env, self.log = command, env, log
        self.lock, self.stopping = threading.Lock(), False
        self.start()
        self.thread = threading.Thread(target=self.tend)
        self.thread.start()

    def start(self):
        with self.log.open("a") as output:
            self.process = subprocess.Popen(self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=output,
                                            stderr=output, start_new_session=True)

    def tend(self):
        while True:
            self.process.wait()
            time.sleep(0.3)
            with self.lock:
                if self.stopping:
                    return
                self.start()

    def stop(self):
        with self.lock:
            self.stopping = True
            self.process.terminate()
        self.thread.join()


class Client(User):
    """Takes the APIs in turn, and tries until one gives an answer that is not "later"."""

    def __init__(self, stack, urls):
        super().__init__(stack)
        self.urls = itertools.cycle(urls)

    def call(self, method, path, **options):
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                with requests.Session() as session:
                    session.trust_env = False
                    url = next(self.urls) + path
                    reply = session.request(method, url, auth=self.login, timeout=PATIENCE, **options)
                if reply.status_code != 503:
                    return reply
                trouble = reply.text
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
                trouble = error
            assert time.monotonic() < deadline, f"{method} {path} has failed for {PATIENCE} s: {trouble}"
            time.sleep(0.1)


class Rig(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.family = family.Family()
        driver = Driver(folder, [Card(0, "Stand-in"), Card(1, "Stand-in")])
        config = folder / "config.yml"
        config.write_text("machine: {cpus: 64, memory: 64GB}\nimages: {enabled: false}\n"
                          f"retention: {{leftovers: {LEFTOVER_SECONDS}s}}\n{driver.config()}")
        self.stack = Stack(folder / "state", config, variables=driver.env)

    def start(self):
        stack = self.enter_context(self.stack)
        port = free_port()
        urls = [f"http://127.0.0.1:{port}", stack.env["DLAAS_URL"]]
        env = dict(text.split("=", 1) for text in family.read(stack.pid("scheduler"), "environ"))
        del env["FFDL_READY_FD"]
        env["FFDL_DATABASE_URL"] += "&application_name=twin"
        env["FFDL_API_URL"] = ",".join(urls)
        self.twins = {}
        for part, flags in (("api", ["--port", str(port)]), ("scheduler", ["--state", stack.state])):
            self.twins[part] = Twin([stack.bin / "ffdl-server", part, "--config", stack.config, *flags], env,
                                    stack.state / f"log/second-{part}.log")
            self.callback(self.twins[part].stop)
        self.user = Client(stack, urls)

    def rows(self, query):
        """As lists. Waits for the database."""
        deadline = time.monotonic() + PATIENCE
        while True:
            result = subprocess.run(["psql", "-XAtq", self.stack.database_url, "-c",
                                     f"SELECT coalesce(json_agg(answer), '[]') FROM ({query}) AS answer"],
                                    capture_output=True, text=True)
            if result.returncode == 0:
                return [list(row.values()) for row in json.loads(result.stdout)]
            assert result.returncode == 2 or "FATAL" in result.stderr, result.stderr
            assert time.monotonic() < deadline, result.stderr
            time.sleep(0.1)

    def pid(self, part, second=False):
        return self.twins[part].process.pid if second else self.stack.pid(part)

    def schedulers(self):
        """The ids of the one that leads and the one that waits to; None unless there are both."""
        locks = dict(self.rows(f"SELECT granted, application_name = 'twin' AS second {LEADERSHIP}"))
        return len(locks) == 2 and (self.pid("scheduler", locks[True]), self.pid("scheduler", locks[False])) or None

    def has_store(self):
        with requests.Session() as session, contextlib.suppress(requests.RequestException):
            session.trust_env = False
            return session.get(self.stack.env["AWS_ENDPOINT_URL"] + "/healthcheck", timeout=PATIENCE).ok

    def job_processes(self):
        """All that descend from us, but for the parts and PostgreSQL's children."""
        parts = {self.stack.pid(part) for part in ("supervisor", "api", "scheduler", "postgres", "store")}
        parts |= {twin.process.pid for twin in self.twins.values()}
        postgres = self.stack.pid("postgres")
        return [each for each in self.family.members() if each.pid not in parts and each.parent != postgres]
