"""A model as both sides have it: a model file and its data for ffdl-learner, and a twin and arrays for PyTorch."""
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import yaml
from safetensors.torch import save_file
from torch import nn

import kinks
import made_data
from peers.data import Data
from peers.randomness import batches
from peers.twins import TWINS
from small_models import SMALL_MODELS

NAMES = [*TWINS, *SMALL_MODELS]
# An example's schedule and early stopping depend on the length of its run, which these tests cut short.
EXAMPLE_KEYS = "data", "layers", "loss", "optimizer", "learning_rate", "clip_norm", "batch_size"
WRITERS = {"idx": made_data.write_fashion, "text": made_data.write_text, "csv": made_data.write_census}


def learner(*words):
    return subprocess.run([Path(os.environ["FFDL_BIN"], "ffdl-learner"), *map(str, words)], text=True,
                          capture_output=True)


def run_learner(*words):
    done = learner(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


@dataclass
class Case:
    name: str
    folder: Path  # of the data, and of start.safetensors
    file: dict
    data: Data
    twin: nn.Module  # with the weights that both sides start from

    def train(self, steps, *flags, **changes):
        """Gives the folder of the results. `changes` are to the model file, and None removes a key."""
        out = Path(tempfile.mkdtemp(dir=self.folder))
        file = {key: value for key, value in (self.file | changes).items() if value is not None}
        (out / "model.yml").write_text(json.dumps(file))
        start = () if "onnx" in file else ("--init_from", self.folder / "start.safetensors")
        run_learner("train", out / "model.yml", "--data", self.folder, "--out", out, "--train_steps", steps, *start,
                    *flags)
        return out


def example_parts(twin, folder):
    file = {key: value for key, value in yaml.safe_load(twin.file.read_text()).items() if key in EXAMPLE_KEYS}
    WRITERS[file["data"]["format"]](folder)
    if file["data"]["format"] == "text":
        file["data"]["test"] = "test.txt"  # so that all of input.txt is trained on
    data = twin.load(folder)
    return file, data, twin.build(data)


def small_parts(small, folder):
    draw = np.random.default_rng(0)
    data = Data(small.inputs(draw), small.labels(draw), classes=0)
    for name, array in {**data.inputs, "labels": data.labels}.items():
        np.save(folder / name, np.ascontiguousarray(np.moveaxis(array, 1, -1) if array.ndim == 4 else array))
    files = {name: f"{name}.npy" for name in (*data.inputs, "labels")}
    kinds = {name: "ids" if array.dtype == np.int64 else "numbers" for name, array in data.inputs.items()}
    file = yaml.safe_load(small.file) | {"data": {"format": "npy", "train": files, "test": files, "inputs": kinds}}
    return file, data, small.twin()


def make_case(name, folder):
    torch.manual_seed(0)
    parts = example_parts(TWINS[name], folder) if name in TWINS else small_parts(SMALL_MODELS[name], folder)
    case = Case(name, folder, *parts)
    prepare_twin(case)
    save_file(saved_values(case.twin), folder / "start.safetensors")
    return case


def prepare_twin(case):
    for module in case.twin.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
        if isinstance(module, nn.MultiheadAttention):
            module.dropout = 0
        if isinstance(module, (nn.BatchNorm1d, nn.BatchNorm2d, nn.LayerNorm)):  # or a mistake could hide behind 1 and 0
            nn.init.uniform_(module.weight, 0.5, 1.5)
            nn.init.uniform_(module.bias, -0.2, 0.2)
    rows = next(batches(len(case.data.labels), case.file["batch_size"]))
    kinks.step_aside(case.twin, [torch.from_numpy(table[rows]) for table in case.data.inputs.values()])


def saved_values(module):
    return {name: value for name, value in module.state_dict().items() if value.is_floating_point()}


def form_of(entry):
    """The name and settings of a layer, optimizer or schedule."""
    return (entry, {}) if isinstance(entry, str) else next(iter(entry.items()))
