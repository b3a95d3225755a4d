"""Models that come as ONNX files. tests/frameworks/test_import.py holds real exports to PyTorch's numbers."""
import json
import math
import os
import random
import shutil
import struct

import pytest

import onnx_files
from onnx_files import FLOAT16, attentive, convolutional, external, floats, integers, linear, message, model, node
from test_learner import EXAMPLES, RESULTS, SAMPLES, Job, stripes, write_idx, write_split

DATA = "data: {train: {images: train-x, labels: train-y}, test: {images: test-x, labels: test-y}}\n"
IDS = "data: {train: {tokens: tokens, labels: tokens}, inputs: {tokens: ids}}\n"


class Import(Job):
    def bring(self, net, onnx="net.onnx", data=DATA):
        (self.folder / "net.onnx").write_bytes(net)
        self.model.write_text(f"{data}onnx: {onnx}\nlearning_rate: 0.02\nbatch_size: 20\nepochs: 8\n")
        return self

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    def tensors(self):
        """Each one's shape and bytes."""
        raw = self.saved()[0]
        start = 8 + int.from_bytes(raw[:8], "little")
        return {name: (entry["shape"], raw[start:][slice(*entry["data_offsets"])])
                for name, entry in json.loads(raw[8:start]).items() if name != "__metadata__"}

    def outputs(self, source, samples="test-x"):
        answers = self.use("predict", source, self.folder / samples, "--outputs").splitlines()
        return [number for answer in answers for number in json.loads(answer)["outputs"]]


@pytest.fixture
def job(tmp_path):
    write_idx(tmp_path / "tokens", (40, 5), [number * number % 13 % 7 for number in range(200)])
    return Import(tmp_path)


def test_the_results_need_nothing_else(job):
    log = job.bring(convolutional()).run()
    assert "opset 18, 7 nodes; batch norms: 1, dropouts: 1\n" in log and "warning" not in log
    assert sorted(os.listdir(job.out)) == sorted([*RESULTS, "model.source.onnx"])
    summary, weights = job.summary(), job.saved()
    assert summary["test_accuracy"] > 0.95
    assert {name: shape for name, (shape, _) in job.tensors().items()} == {
        "conv.weight": [4, 1, 3, 3], "fc.weight": [3, 24], "fc.bias": [3],
        **{f"norm.{part}": [4] for part in ("weight", "bias", "running_mean", "running_var")}}

    (job.folder / "net.onnx").unlink()
    moved = shutil.move(job.out, job.folder / "moved")
    assert json.loads(job.use("evaluate", moved))["test_loss"] == pytest.approx(summary["test_loss"])
    assert len(job.outputs(moved)) == 3 * SAMPLES
    job.model = moved / "model.config.json"
    job.run()
    assert job.saved() == weights


def test_the_saved_file_holds_the_trained_weights_and_no_dropout(job):
    job.bring(convolutional()).run()
    trained = job.outputs(job.out)
    log = job.bring((job.out / "model.onnx").read_bytes(), "{file: net.onnx, freeze: [conv, norm]}").run(
        "--train_steps", 1, "--learning_rate", 1e-12)
    assert "dropouts: 0" in log and job.outputs(job.out) == pytest.approx(trained, abs=1e-5)


def test_the_batch_of_the_export_does_not_matter(job):
    assert len({tuple(job.bring(convolutional(batch)).run("--epochs", 1) and job.saved())
                for batch in ("batch", 1, 7)}) == 1


def test_the_weights_are_read_in_the_files_order(job):
    job.bring(linear(floats("fc.weight", [3, 24], [float(i == 24 + 5) for i in range(72)])))
    job.run("--train_steps", 1, "--learning_rate", 1e-12)
    bias = struct.unpack("<3f", job.tensors()["fc.bias"][1])
    assert job.outputs(job.out)[:3] == pytest.approx([bias[0], bias[1] + stripes(2)[0][0][1][1] / 255, bias[2]])


@pytest.mark.parametrize("net", [convolutional(), onnx_files.miscellany()], ids=["layers", "general"])
def test_the_kernels_train_as_the_reference_loops_do(job, net):
    losses = [job.bring(net).run("--epochs", 1, "--device", device) and job.summary()["test_loss"]
              for device in ("cpu", "reference")]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_attention_gives_the_same_whether_or_not_it_is_recognised(job):
    apart = [node("Relu", "p", "r")]  # which changes no weight, but stands between the softmax and the product
    losses, memory = [], []
    for net in attentive(), attentive(1), attentive(between=apart), attentive(1, apart):
        job.bring(net, data=IDS).run("--epochs", 3)
        losses.append(job.summary()["test_loss"])
        memory.append(job.use("check", job.model).partition("device")[2])
    assert losses == pytest.approx([losses[0]] * 4, rel=1e-4) and memory[0] == memory[1] != memory[2]


def test_masks_may_overlap(job):
    hide = [node("Greater", "/places /one", "last"), node("Where", "last /never a", "b"),
            node("Where", "last /never b", "c"), node("Softmax", "c", "y")]
    net = chain(node("MatMul", "x matrix", "a"), *hide, initializers=[
        floats("matrix", [24, 3]), integers("/places", [0, 1, 2]), integers("/one", 1),
        floats("/never", [], [float("-inf")])])
    log = job.bring(net).run("--epochs", 1)
    assert "parameters from buffers: matrix;" in log and "the model ends in Softmax" in log
    assert set(job.outputs(job.out)[2::3]) == {0}


def test_frozen_layers_stay_while_a_new_head_learns(job):
    job.bring(convolutional(classes=1000), "{file: net.onnx, freeze: all, head: classes}").run()
    tensors = job.tensors()
    assert job.summary()["parameters"] == 3 * 24 + 3 and job.summary()["test_accuracy"] > 0.9
    assert tensors["fc.weight"][0] == [3, 24]
    for name in "conv.weight", "norm.bias", "norm.running_mean":
        assert floats(name, tensors[name][0]).endswith(tensors[name][1])
    table = [line.split(maxsplit=2) for line in job.use("check", job.model).splitlines()]
    assert ["conv.weight", "4x1x3x3", "not learnt"] in table and ["fc.bias", "3", "learnt anew"] in table


def test_new_weights_follow_the_seed_and_not_the_file(job):
    other = linear(floats("fc.weight", [3, 24], [math.nan] * 72))
    weights = [job.bring(net, "{file: net.onnx, weights: new}").run("--epochs", 1, "--seed", seed) and job.saved()
               for net, seed in ((linear(), 1), (other, 1), (other, 2))]
    assert weights[0] == weights[1] != weights[2]


def test_a_run_resumes_only_with_the_same_file(job):
    job.bring(convolutional()).run("--train_steps", 6)
    whole, flags = job.saved()[0], ("--checkpoint_dir", job.folder / "checkpoints", "--train_steps")
    job.run(*flags, 3)
    job.use("train", job.out / "model.config.json", "--out", job.out, *flags, 6)  # which names the results' copy
    assert job.saved()[0] == whole
    assert "onnx was `checksum=" in job.bring(linear()).run(*flags, 9, status=1)


def test_the_results_never_replace_the_file_that_was_brought(job):
    (job.folder / "model.onnx").write_bytes(linear())
    assert "the results would replace" in job.bring(b"", "model.onnx").run("--out", job.folder, status=1)
    assert (job.folder / "model.onnx").read_bytes() == linear()


@pytest.mark.parametrize("servers", [0, 1])
def test_two_workers_train_as_one_does(job, servers):
    job.bring(attentive(), "{file: net.onnx, freeze: norm}", IDS).run("--train_steps", 4, "--batch_size", 8)
    alone = job.summary()["test_loss"]
    job.use("cluster", job.model, "--out", job.out, "--train_steps", 4, "--batch_size", 4, "--threads", 1,
            *(["--num_parameter_servers", 1, "--sync_replicas"] * servers))
    assert job.summary()["workers"] == 2 and job.summary()["test_loss"] == pytest.approx(alone, rel=1e-4)


def test_external_data_is_read_and_kept(job):
    numbers = [random.Random(i).random() for i in range(72)]
    job.bring(linear(floats("fc.weight", [3, 24], numbers))).run("--epochs", 1)
    inline = job.saved()
    (job.folder / "net.onnx.data").write_bytes(bytes(5) + onnx_files.pack_floats(numbers))
    job.bring(linear(external("fc.weight", [3, 24], "net.onnx.data", 5))).run("--epochs", 1)
    (job.folder / "net.onnx.data").unlink()
    assert job.saved() == inline and job.use("evaluate", job.out)


@pytest.mark.parametrize("location, cause", [
    ("../outside/data", "lies outside the model's folder"), ("{outside}/data", "lies outside the model's folder"),
    ("link", "leads outside the model's folder"), ("folder/data", "leads outside the model's folder"),
    ("gone", "its data should be in gone"), ("short", "short, is cut off"), ("pipe", "pipe, is not a plain file"),
])
def test_external_data_must_be_a_whole_file_within_the_folder(tmp_path, location, cause):
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    inside.mkdir()
    outside.mkdir()
    (outside / "data").write_bytes(bytes(288))
    (inside / "link").symlink_to(outside / "data")
    (inside / "folder").symlink_to(outside)
    (inside / "short").write_bytes(bytes(287))
    os.mkfifo(inside / "pipe")
    log = Import(inside).bring(linear(external("fc.weight", [3, 24], location.format(outside=outside)))).run(status=1)
    assert "net.onnx: the tensor fc.weight: " in log and cause in log


def chain(*nodes, initializers=(), dims=("batch", 24)):
    return model(list(nodes), list(initializers), dims)


def divided_by_size(axis, dims=("batch", 24)):
    return chain(node("MatMul", "x matrix", "a"), node("Transpose", "a", "turned"), node("Shape", "turned", "sizes"),
                 node("Gather", "sizes /axis", "size"), node("Cast", "size", "real", to=onnx_files.FLOAT),
                 node("Div", "a real", "y"), initializers=[floats("matrix", [24, 3]), integers("/axis", 1 - axis)],
                 dims=dims)


def test_a_size_that_is_not_dynamic_is_a_number_like_any(job):
    by_classes, by_samples = (job.bring(net).run("--epochs", 1) and job.outputs(job.out)
                              for net in (divided_by_size(1), divided_by_size(0, (3, 24))))
    assert by_classes == pytest.approx(by_samples)


def nested(depth):
    return message((1, node("If", "x", "y", then_branch=nested(depth - 1)))) if depth else b""


def test_every_operator_that_is_lacking_is_listed_at_once(job):
    net = chain(node("LSTM", "x", "a"), node("Conv", "a x", "b", dilations=[2, 2]), node("Equal", "b x", "c"),
                node("Own", "c", "d", domain="org.example"), node("LSTM", "d", "y"), node("Unused", "x", "e"))
    assert ("net.onnx: it has operators that are not supported: LSTM at a and 1 more, Conv (dilated) at b, "
            "Equal (of other than constants) at c, org.example.Own at d; ") in job.bring(net).run(status=1)


BAD_FILES = {
    "cut off, damaged or not an ONNX file": linear()[:-40],
    "not an ONNX file; copy it again": b"",
    "a zip archive, as torch.save() writes": b"PK\3\4" + bytes(40),
    "nested more than 32 deep": message((7, nested(20))),
    "its opset is 99, and those from 9 to 25 are known": linear(opset=99),
    "the nodes are in a cycle": chain(node("Add", "x y", "a"), node("Relu", "a", "y")),
    "reads 'w', which nothing gives": chain(node("Add", "x w", "y")),
    "two of its tensors are called 'y'": chain(node("Relu", "x", "y"), node("Relu", "x", "y")),
    "it has 4 bytes, but its shape, 3x24, needs 288": linear(floats("fc.weight", [3, 24], [1])),
    "its shape, 4294967296x4294967296, is not that of": linear(floats("fc.weight", [1 << 32, 1 << 32], [])),
    "its shape, -3x-24, is not that of": linear(floats("fc.weight", [-3, -24], [0] * 72)),
    "its type is FLOAT16; export the model in 32-bit floats": linear(message((2, FLOAT16), (8, "fc.weight"))),
    "fc.weight holds NaN or infinity; export": linear(floats("fc.weight", [3, 24], [0] * 71 + [math.inf])),
    "past the limit of 67108864": chain(node("Range", "/a /b /a", "c"), node("Add", "x c", "y"),
                                        initializers=[integers("/a", 1), integers("/b", 1 << 30)]),
    "Gemm at y: it cannot multiply 2x24 by 25x3": linear(floats("fc.weight", [3, 25])),
    "it takes samples of 25, but the data's are 6x4x1": linear(features=25),
    "it takes ids, but the data's 'images' are numbers": attentive(),
    "ReduceMean at a: it mixes the samples": chain(node("ReduceMean", "x", "a"), node("Sub", "x a", "y")),
    "Div at y: it computes with the size of the batch": divided_by_size(0),
    "nothing is left to learn": chain(node("Relu", "x", "y")),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_the_cause(job, cause):
    assert cause in job.bring(BAD_FILES[cause]).run(status=1)


@pytest.mark.parametrize("onnx, cause", [
    ("other.onnx", "other.onnx; write it with torch.onnx.export(), beside the model file"),
    ("{file: net.onnx, freeze: [conv, nrom]}", "onnx.freeze[1]: "),
    ("{file: net.onnx, freeze: norms}", "has no layer or weight called 'norms'; did you mean 'norm'?"),
    ("{file: net.onnx, freeze: all}", "nothing is left to learn; unfreeze a layer"),
    ("{file: net.onnx, freeze: norm.running_mean}", "freeze all of it or none"),
    ("{file: net.onnx, head: 0}", "onnx.head: "),
    ("net.onnx\nlayers: [dense: 3]", "takes the place of `layers`"),
])
def test_a_bad_setting_is_refused_with_the_cure(job, onnx, cause):
    assert cause in job.bring(convolutional(), onnx).run(status=1)


def test_the_example_trains_whatever_lies_beside_it(job):
    for prefix, seed in ("train", 1), ("t10k", 2):
        write_split(job.folder / f"{prefix}-images-idx3-ubyte", job.folder / f"{prefix}-labels-idx1-ubyte",
                    *stripes(seed, 28, 28))
    job.bring(linear(features=784, classes=10))
    shutil.copy(EXAMPLES / "fashion-onnx/model.yml", job.model)
    job.run()
    assert (job.summary()["optimizer"], job.summary()["parameters"]) == ("adam", 7850)
