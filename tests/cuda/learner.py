"""Runs ffdl-learner on the examples. The tests and the packed folder share it, so it needs only Python itself."""
import json
import os
import random
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = {path.parent.name: path for path in sorted(ROOT.glob("examples/*/model.yml"))
            if "\nlayers:" in path.read_text()}  # one that names an ONNX file needs PyTorch to write that
MODELS = EXAMPLES | {"regression": ROOT / "tests/cuda/regression.yml"}
# Of a loss after a few steps. Adam turns the rounding of a gradient that is nearly 0 into a whole step.
TOLERANCES = {"fp32": 1e-3, "tf32": 2e-2, "bf16": 5e-2}
REDUCED = "--batch_size", 3, "--train_steps", 3


class Failed(Exception):
    pass


def finish(process):
    with process:
        output = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


class Learner(NamedTuple):
    program: Path
    environment: dict

    def within(self, **environment):
        return self._replace(environment=self.environment | environment)

    def start(self, *arguments):
        return subprocess.Popen([str(word) for word in (self.program, *arguments)], env=os.environ | self.environment,
                                text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def run(self, *arguments, **environment):
        return finish(self.within(**environment).start(*arguments))

    def train(self, model, data, *flags, out=None):
        """Gives summary.json."""
        with tempfile.TemporaryDirectory() as scratch:
            done = self.run("train", model, "--data", data, "--out", out or scratch, *flags)
            if done.returncode:
                raise Failed(done.stderr.strip())
            return json.loads(Path(out or scratch, "summary.json").read_text())

    def loss_gap(self, model, data, precision, judge):
        """How far, as a share, the GPU's losses are from those of the learner `judge` on the CPU, after a few steps."""
        cpu = judge.train(model, data, *REDUCED, "--device", "cpu")
        gpu = self.train(model, data, *REDUCED, "--device", "cuda", "--precision", precision)
        assert gpu["device"].startswith("cuda") and precision in gpu["device"]
        return max(abs(gpu[loss] / cpu[loss] - 1) for loss in ("train_loss", "test_loss"))


def write_images(folder, count):
    draw = random.Random(0)
    for part, rows in ("train", count), ("t10k", 4):
        (folder / f"{part}-images-idx3-ubyte").write_bytes(
            struct.pack(">4I", 0x803, rows, 28, 28) + draw.randbytes(rows * 28 * 28))
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2I", 0x801, rows) + bytes(row % 10 for row in range(rows)))


def write_text(folder, count):
    (folder / "input.txt").write_text("".join(random.Random(0).choices([chr(c) for c in range(32, 97)], k=count)))


def write_census(folder, count):
    draw = random.Random(0)
    for name, rows in ("adult.data", count), ("adult.test", 4):
        (folder / name).write_text("".join(
            ", ".join([*(str(draw.randrange(17, 90)) if kind == "n" else draw.choice("abcdefg")
                         for kind in "ncncncccccnnnc"), ">50K" if row % 2 else "<=50K"]) + "\n" for row in range(rows)))


def write_reduced_data(folder):
    """Random files with the names and forms that the examples read. The third batch is a short one."""
    write_images(folder, 8)
    write_text(folder, 3000)
    write_census(folder, 8)
    return folder
