"""ffdl-learner as its users run it, with no platform, on a small made-up data set."""
import json
import math
import os
import random
import re
import signal
import struct
import subprocess
from pathlib import Path

import pytest

LEARNER = Path(os.environ["FFDL_BIN"], "ffdl-learner").resolve()
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
HEIGHT, WIDTH, CLASSES, SAMPLES = 6, 4, 3, 90
RESULTS = ["best.safetensors", "model.config.json", "model.onnx", "model.safetensors", "model.schema.json",
           "summary.json", "tensorboard"]
MODEL = """\
data:
  train: {images: train-x, labels: train-y}
  test: {images: test-x, labels: test-y}
layers:
  - conv: {filters: 2, size: 3}
  - relu
  - max_pool: 2
  - dense: 16
  - relu
  - dropout: 0.1
  - dense: {units: 3, name: head}
learning_rate: 0.02
batch_size: 20
epochs: 12
"""


def write_idx(path, shape, values):
    path.write_bytes(struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape) + bytes(values))


def stripes(seed, height=HEIGHT, width=WIDTH):
    """Noisy images whose label says which pair of rows is bright."""
    draw = random.Random(seed)
    labels = [draw.randrange(CLASSES) for _ in range(SAMPLES)]
    return [[[draw.randrange(100) + 150 * (row // 2 == label) for _ in range(width)] for row in range(height)]
            for label in labels], labels


def write_split(images_path, labels_path, images, labels):
    write_idx(images_path, (len(images), len(images[0]), len(images[0][0])),
              [pixel for image in images for row in image for pixel in row])
    write_idx(labels_path, (len(labels),), labels)


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.model = folder / "model.yml"
        self.model.write_text(MODEL)
        write_split(folder / "train-x", folder / "train-y", *stripes(1))
        write_split(folder / "test-x", folder / "test-y", *stripes(2))

    def start(self, *flags, prefix=(), **variables):
        environment = {"PATH": os.environ["PATH"], "DATA_DIR": self.folder, "RESULT_DIR": self.out, **variables}
        return subprocess.Popen([*prefix, LEARNER, "train", self.model, *map(str, flags)], env=environment, text=True,
                                cwd="/", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    def run(self, *flags, status=0, **options):
        with self.start(*flags, **options) as process:
            try:
                log = process.communicate(timeout=60)[0]
            finally:
                process.kill()
        assert process.returncode == status, log
        return log

    def use(self, verb, *arguments, status=0):
        """Another verb's output, or its error."""
        done = subprocess.run([LEARNER, verb, *map(str, arguments)], env={"DATA_DIR": self.folder}, text=True,
                              capture_output=True, timeout=60)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    def saved(self):
        """The bytes of the last model and of the best."""
        return [(self.out / f"{name}.safetensors").read_bytes() for name in ("model", "best")]

    def train(self, *flags, **options):
        self.run(*flags, **options)
        return self.summary()

    def refusal(self, *flags, status=1, **options):
        log = self.run(*flags, status=status, **options)
        assert not re.search("^step ", log, re.MULTILINE) and not list(self.out.glob("*"))
        return log

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    def weights(self):
        """Gives the metadata, and (shape, floats) for each name."""
        file = (self.out / "model.safetensors").read_bytes()
        start = 8 + struct.unpack_from("<Q", file)[0]
        header, tensors, end = json.loads(file[8:start]), {}, 0
        metadata = header.pop("__metadata__")
        for name, entry in header.items():
            count = math.prod(entry["shape"])
            assert entry["dtype"] == "F32" and entry["data_offsets"] == [end, end + 4 * count]
            tensors[name] = entry["shape"], struct.unpack_from(f"<{count}f", file, start + end)
            end += 4 * count
        assert start + end == len(file)
        return metadata, tensors


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def scores_as_in_pytorch(tensors, image):
    """MODEL, with PyTorch's layouts and its channels-first flattening."""
    def conv(channel, y, x):
        weight = tensors["conv1.weight"][1][9 * channel:]
        return tensors["conv1.bias"][1][channel] + sum(
            weight[3 * i + j] * image[y + i - 1][x + j - 1] / 255
            for i in range(3) for j in range(3) if 0 <= y + i - 1 < HEIGHT and 0 <= x + j - 1 < WIDTH)

    def linear(name, inputs):
        weight, bias = tensors[f"{name}.weight"][1], tensors[f"{name}.bias"][1]
        return [b + sum(w * x for w, x in zip(weight[unit * len(inputs):], inputs)) for unit, b in enumerate(bias)]

    pooled = [max(0, *(conv(channel, y + i, x + j) for i in range(2) for j in range(2)))
              for channel in range(2) for y in range(0, HEIGHT, 2) for x in range(0, WIDTH, 2)]
    return linear("head", [max(0, value) for value in linear("dense1", pooled)])


@pytest.mark.parametrize("flags", [(), ("--simd", "portable", "--threads", 3), ("--device", "reference")])
def test_it_learns_and_reports_its_progress(job, flags):
    log = job.run(*flags)
    summary = job.summary()
    assert summary["test_accuracy"] > 0.95 and summary["samples_per_second"] > 0
    assert (summary["steps"], summary["samples"], summary["stopped"]) == (60, 12 * SAMPLES, False)
    assert re.search(r"^step 1/60 .* loss 1\.\d+  accuracy 0\.\d+", log, re.MULTILINE)
    assert f"test accuracy {summary['test_accuracy']:.4f}" in log.splitlines()[-2]
    assert sorted(path.name for path in job.out.iterdir()) == RESULTS


def test_the_saved_weights_have_pytorchs_layouts_and_give_the_reported_loss(job):
    summary = job.train("--train_steps", 12)
    metadata, tensors = job.weights()
    assert metadata["ffdl_format_version"] == "1"
    assert {name: shape for name, (shape, _) in tensors.items()} == {
        "conv1.weight": [2, 1, 3, 3], "conv1.bias": [2], "dense1.weight": [16, 12], "dense1.bias": [16],
        "head.weight": [3, 16], "head.bias": [3]}
    rows = [(scores_as_in_pytorch(tensors, image), label) for image, label in zip(*stripes(2))]
    loss = sum(math.log(sum(map(math.exp, scores))) - scores[label] for scores, label in rows) / SAMPLES
    assert summary["test_loss"] == pytest.approx(loss, rel=1e-4)
    assert summary["test_accuracy"] == pytest.approx(sum(s.index(max(s)) == label for s, label in rows) / SAMPLES)


@pytest.mark.parametrize("name, parameters", [("fashion-mlp", 79510), ("fashion-cnn", 3274634)])
def test_an_example_trains_and_gives_the_same_bytes_twice(job, name, parameters):
    job.model = EXAMPLES / name / "model.yml"
    for split in "train", "t10k":
        write_split(job.folder / f"{split}-images-idx3-ubyte", job.folder / f"{split}-labels-idx1-ubyte",
                    *stripes(split, 28, 28))
    runs = []
    for _ in range(2):
        summary = job.train("--threads", 3, "--epochs", 2)
        runs.append((job.out / "model.safetensors").read_bytes())
    assert (summary["parameters"], summary["epochs"]) == (parameters, 2)
    assert runs[0] == runs[1]


@pytest.mark.parametrize("flags, expected", [
    ("--epochs 2", {"steps": 10}),
    ("--train-steps=70", {"steps": 70}),
    ("--train_steps 7 --epochs 2", {"steps": 7}),
    ("--train_steps 0 --epochs 1", {"steps": 5}),
    ("--batch_size 1000", {"steps": 12, "samples": 12 * SAMPLES}),
    ("--hidden_units 5", {"parameters": 20 + 13 * 5 + 6 * 3}),
    ("--learning_rate 0.5e-2 --seed 9", {"learning_rate": 0.005, "seed": 9}),
])
def test_flags_win_over_the_file(job, flags, expected):
    summary = job.train(*flags.split())
    assert {key: summary[key] for key in expected} == expected


def test_folder_flags_win_over_the_environment(job):
    job.run("--data", job.folder, "--out", job.folder / "new/deep", DATA_DIR="/nowhere")
    assert (job.folder / "new/deep/model.safetensors").exists() and not job.out.exists()


def test_threads_follow_the_affinity_and_omp_num_threads_unless_the_flag_is_given(job):
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    assert "1 thread)" in job.train(prefix=one_core, OMP_NUM_THREADS="8")["device"]
    assert "1 thread)" in job.train(OMP_NUM_THREADS="1")["device"]
    assert "5 threads)" in job.train("--threads", 5, OMP_NUM_THREADS="1")["device"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_an_endless_run_and_keeps_the_model(job, number):
    with job.start("--train_steps", 0) as process:
        try:
            next(line for line in process.stdout if line.startswith("step 1 "))  # so the log is live, too
            process.send_signal(number)
            log = process.stdout.read()
            assert process.wait() == 0
        finally:
            process.kill()
    summary = job.summary()
    assert summary["stopped"] and f"stopping after step {summary['steps']}," in log
    assert len(job.weights()[1]) == 6


def test_a_loss_that_is_not_finite_stops_the_run_at_its_first_step_and_saves_nothing(job):
    job.model.write_text(MODEL.split("layers:")[0] + "layers: [dense: 9, dense: 9, dense: 3]\noptimizer: sgd")
    log = job.run("--learning_rate", 1e6, "--train_steps", 0, status=1)
    step = int(re.search(r"NaN or infinite (?:at|on the test data after) step (\d+); lower the learning_rate", log)[1])
    assert 1 < step < 10 and [path.name for path in job.out.iterdir()] == ["tensorboard"]
    job.run("--learning_rate", 1e6, "--train_steps", 1)


def test_a_broken_model_file_is_refused_with_line_field_and_cure(job):
    job.model.write_text(MODEL.replace("filters", "filter"))
    assert job.refusal().endswith("model.yml:5: layers[0].conv.filter: unknown key; did you mean 'filters'?\n")


def test_faults_in_the_test_data_are_found_before_step_one(job):
    write_idx(job.folder / "test-y", (SAMPLES,), [0] * (SAMPLES - 1) + [3])
    assert "test-y: sample 90 has the label 3" in job.refusal()
    write_idx(job.folder / "test-y", (SAMPLES,), [0] * 50)
    assert "test-y is cut off after 50 of its 90 samples" in job.refusal()
    (job.folder / "test-y").unlink()
    assert f"there is no file {job.folder}/test-y" in job.refusal()


def test_a_model_too_big_for_memory_is_refused_before_step_one(job):
    job.model.write_text(MODEL.split("layers:")[0] + f"layers: [{'dense: 46000, ' * 255} dense: 3]")
    assert re.search(r"need [\d.]+ .iB of memory, but this process may use only", job.refusal())


@pytest.mark.parametrize("flags, status, words", [
    ("--batch_size 0", 2, "--batch_size takes a whole number from 1 to 65536"),
    ("--epoch 1", 2, "did you mean --epochs?"),
    ("--device tpu", 1, "no device 'tpu'"),
    ("--simd mmx", 1, "no instruction set 'mmx'"),
    ("--out /dev/null", 1, "'/dev/null' is not a folder"),
])
def test_a_wrong_flag_is_refused(job, flags, status, words):
    assert words in job.refusal(*flags.split(), status=status)


def test_help_and_version(job):
    assert "--train_steps N" in job.run("-h")
    assert re.fullmatch(r"ffdl-learner \d+\.\d+\.\d+\n", subprocess.check_output([LEARNER, "--version"], text=True))
