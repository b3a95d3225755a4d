"""What an operator does with a running platform."""
import contextlib
import json
import os
import signal
from pathlib import Path

import requests
from prometheus_client.parser import text_string_to_metric_families

from conftest import MACHINE
from machine import status_number
from stack import Stack, wait_until
from user import PATIENCE


def configured(folder, settings, state="state", **options):
    (folder / "config.yml").write_text(MACHINE + settings)
    return Stack(folder / state, folder / "config.yml", **options)


def probe(url, path):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url + path, timeout=PATIENCE)


def await_readiness(url, **expected):
    """Gives the first reply of /readyz that says these things."""
    def ask():
        with contextlib.suppress(requests.ConnectionError):
            reply = probe(url, "/readyz")
            return [reply] if expected.items() <= reply.json().items() else None
    return wait_until(ask, PATIENCE, f"/readyz to say {expected}")[0]


class Metrics:
    """One scrape, as Prometheus's own Python client reads it."""

    def __init__(self, url):
        reply = probe(url, "/metrics")
        assert reply.status_code == 200 and reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        self.text = reply.text
        self.families = list(text_string_to_metric_families(self.text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(sample.value for sample in self.samples
                   if sample.name == name and labels.items() <= sample.labels.items())


def examine(result):
    """The findings of a `doctor --json` that are not ok, by their checks; once its exit status has been checked."""
    report = json.loads(result.stdout)
    troubles = [finding for finding in report["findings"] if finding["grade"] in ("warning", "failure")]
    assert all(finding["cure"] for finding in troubles)
    assert report["ok"] == all(finding["grade"] != "failure" for finding in troubles) == (result.returncode == 0)
    found = {finding["check"]: "" for finding in report["findings"]}
    for finding in troubles:
        found[finding["check"]] += f"{finding['grade']}: {finding['text']}; {finding['cure']}\n"
    return found


def children_of(pid):
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if status_number(path.name, "PPid") == pid:
                yield int(path.name)


@contextlib.contextmanager
def frozen(pid, children=True):
    """The process and its children stand still, and so take calls but answer none."""
    os.kill(pid, signal.SIGSTOP)
    family = [*(children_of(pid) if children else []), pid]

    def send(number):
        for each in family:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)
    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)
