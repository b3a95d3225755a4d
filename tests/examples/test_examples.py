"""The examples of other frameworks, as shipped, run through the platform in conda-forge environments.

FFDL_PEER_PREFIX names PyTorch's; the others are that name with -tf, -caffe and -h2o. tests/e2e must be on PYTHONPATH.
"""
import json
import os
from pathlib import Path

import pytest

from conftest import MACHINE, reachable_folder
from stack import Stack, wait_until
from user import FINAL, User

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
PEER = os.environ["FFDL_PEER_PREFIX"].rstrip("/")
FRAMEWORKS = {
    "tensorflow": {"prefix": f"{PEER}-tf"},
    "pytorch": {"prefix": PEER},
    "caffe": {"prefix": f"{PEER}-caffe", "env": {"LD_LIBRARY_PATH": f"{PEER}-caffe/opencv/lib"}},
    "h2o3": {"prefix": f"{PEER}-h2o"},
}
PATIENCE = 900


@pytest.fixture(scope="module")
def stack():
    with reachable_folder() as folder:
        config = folder / "config.yml"
        config.write_text(MACHINE + f"network: {{outbound: false}}\nframeworks: {json.dumps(FRAMEWORKS)}\n")
        with Stack(folder / "state", config) as running:
            running.aws("s3", "mb", "s3://fashion-mnist")
            running.aws("s3", "cp", "--recursive", "/usr/share/datasets/fashion-mnist", "s3://fashion-mnist")
            yield running


@pytest.fixture
def user(stack):
    with User(stack) as someone:
        yield someone


def start(user, name, manifest="manifest.yml"):
    started = user.cli("train", manifest, ".", cwd=EXAMPLES / name)
    assert (started.returncode, started.stderr) == (0, "")
    return started.stdout.partition("Model ID: ")[2].split()[0]


def train(user, name):
    job = start(user, name)
    wait_until(lambda: user.status(job)["status"] in FINAL, PATIENCE, f"{name} to end")
    user.finish(job)
    return job


def series(user, job, group, key):
    """The values of one scalar, by iteration."""
    messages = [json.loads(line) for line in user.get(f"/v1/models/{job}/metrics").text.splitlines()]
    return {message["iteration"]: message["Values"][key] for message in messages if message["type"] == group}


@pytest.mark.parametrize("name, model, steps, every", [("tensorflow", "model.keras", 1200, 50),
                                                       ("pytorch", "model.pt", 1800, 100),
                                                       ("caffe", "fashion_iter_1800.caffemodel", 1800, 100)])
def test_a_network_learns_and_its_collector_misses_nothing(user, name, model, steps, every):
    job = train(user, name)
    losses, accuracies = series(user, job, "train", "loss"), series(user, job, "test", "accuracy")
    print(f"{name}: test accuracy {accuracies[steps]}")
    assert set(range(every, steps, every)) <= set(losses) and min(losses.values()) < 0.6
    assert set(range(600, steps + 1, 600)) <= set(accuracies) and accuracies[steps] > 0.8
    assert len(user.results(job)[model]) > 100_000


def test_h2o_learns(user):
    results = user.results(train(user, "h2o3"))
    print(f"h2o3: {results['summary.json']}")
    assert json.loads(results["summary.json"])["test_auc"] > 0.97 and results["ball.zip"].startswith(b"PK")


def test_tensorflows_scalars_are_in_emetrics_while_it_trains(user, tmp_path):
    endless = tmp_path / "manifest.yml"
    endless.write_text((EXAMPLES / "tensorflow/manifest.yml").read_text().replace("EPOCHS: 2", "EPOCHS: 100000"))
    job = start(user, "tensorflow", endless)
    wait_until(lambda: series(user, job, "train", "loss") or user.status(job)["status"] in FINAL, PATIENCE, "scalars")
    shown = user.cli("emetrics", job)
    assert shown.returncode == 0 and "loss" in shown.stdout and "accuracy" in shown.stdout, shown
    assert user.status(job)["status"] == "PROCESSING"
