"""The examples, as shipped, on their real data.

Fashion-MNIST is Debian's dataset-fashion-mnist. The rest is looked for in the folder $FFDL_TEST_DATA: UCI's adult.data
and adult.test, and Tiny Shakespeare as tinyshakespeare.txt. The examples' manifests say where to get them.
"""
import json
import os
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
FASHION = "/usr/share/datasets/fashion-mnist"


@pytest.fixture
def real_data():
    if not os.environ.get("FFDL_TEST_DATA"):
        pytest.skip("FFDL_TEST_DATA is not set; name a folder with adult.data, adult.test and tinyshakespeare.txt")
    return Path(os.environ["FFDL_TEST_DATA"]).resolve()


def train(name, data, out):
    subprocess.run([Path(os.environ["FFDL_BIN"], "ffdl-learner"), "train", EXAMPLES / name / "model.yml",
                    "--data", data, "--out", out, "--checkpoint_dir", ""], check=True)
    summary = json.loads((out / "summary.json").read_text())
    assert not summary["stopped"]
    return summary


@pytest.mark.parametrize("name, least", [("fashion-mlp", 0.84), ("fashion-cnn", 0.91)])
def test_an_image_example_reaches_its_accuracy(tmp_path, name, least):
    assert train(name, FASHION, tmp_path)["test_accuracy"] >= least


def test_census_wide_deep_reaches_its_accuracy(tmp_path, real_data):
    assert train("census-wide-deep", real_data, tmp_path)["test_accuracy"] >= 0.85


def test_char_gpt_reaches_its_held_out_loss(tmp_path, real_data):
    (tmp_path / "input.txt").symlink_to(real_data / "tinyshakespeare.txt")
    assert train("char-gpt", tmp_path, tmp_path)["test_loss"] <= 1.9
