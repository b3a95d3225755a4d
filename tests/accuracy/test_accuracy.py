"""The examples, as shipped, on the real Fashion-MNIST (Debian's dataset-fashion-mnist)."""
import json
import os
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
DATA = "/usr/share/datasets/fashion-mnist"


@pytest.mark.parametrize("name, least", [("fashion-mlp", 0.84), ("fashion-cnn", 0.885)])
def test_two_epochs_reach_the_promised_accuracy(tmp_path, name, least):
    subprocess.run([Path(os.environ["FFDL_BIN"], "ffdl-learner"), "train", EXAMPLES / name / "model.yml",
                    "--data", DATA, "--out", tmp_path], check=True)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["samples"] == 2 * 60000
    assert summary["test_accuracy"] >= least
