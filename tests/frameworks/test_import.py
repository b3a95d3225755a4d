"""A module that PyTorch exports trains in ffdl-learner as it does in PyTorch, and its weights load back."""
import copy
import json
from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import odd_models
from cases import Case, learner, prepare_twin, run_learner, small_parts
from peers import imported
from small_models import Small, ids, numbers
from test_export import STEPS, TOLERANCE, distance
from test_training import test_the_first_loss_and_gradients_match, test_twenty_steps_match  # noqa: F401

ADAM = "{optimizer: adam, learning_rate: 0.001, batch_size: 16}"
MOMENTUM = "{optimizer: {sgd: {momentum: 0.9}}, learning_rate: 0.0001, batch_size: 15}"


def of_images(file, twin, classes, *shape):
    return Small(file, twin, lambda draw: {"images": numbers(draw, *shape)}, lambda draw: ids(draw, classes))


def tokens(draw):
    return {"tokens": ids(draw, odd_models.IDS, odd_models.LENGTH)}


MODELS = {
    "mlp": of_images(ADAM, lambda: imported.mlp(10), 10, 1, 28, 28),
    "resnet18": of_images(MOMENTUM, lambda: imported.ResNet18(10, channels=3), 10, 3, 40, 40),
    "transformer": of_images(ADAM, lambda: imported.Transformer(10), 10, 1, 28, 28),
    "branches": of_images(ADAM, odd_models.Branches, 4, 3, 12, 12),
    "gpt": Small(ADAM, odd_models.Gpt, tokens, lambda draw: ids(draw, odd_models.IDS, odd_models.LENGTH)),
    "attender": Small(ADAM, odd_models.Attender, tokens, lambda draw: ids(draw, 4)),
}
# The model, the exporter, and the batch of the export, of which 0 is a dynamic one.
EXPORTS = [
    "mlp dynamo 0", "mlp torchscript 1", "mlp dynamo-defaults 1", "mlp torchscript-defaults 3",
    "resnet18 dynamo 2", "resnet18 torchscript 0",
    "transformer dynamo 0", "transformer torchscript 3", "transformer torchscript-14 0",
    "transformer dynamo-defaults 0", "transformer torchscript-defaults 1",
    "branches dynamo 1", "branches torchscript 0",
    "gpt dynamo 3", "gpt torchscript 0", "gpt torchscript-14 1",
    "attender dynamo 0", "attender torchscript 1",
]


@dataclass
class Exported(Case):
    batch: int = 0

    def export(self, exporter):
        examples = tuple(torch.from_numpy(table[:self.batch or 2]) for table in self.data.inputs.values())
        imported.export(self.twin, examples, self.folder / "net.onnx", exporter, dynamic=not self.batch)

    def check(self):
        (self.folder / "model.yml").write_text(json.dumps(self.file))
        return learner("check", self.folder / "model.yml", "--data", self.folder)


def new_case(name, folder, batch=2, model=None):
    torch.manual_seed(0)
    file, data, twin = small_parts(MODELS[name], folder)
    return Exported(name, folder, file | {"onnx": {"file": str(folder / "net.onnx")}}, data, model or twin, batch)


@pytest.fixture(scope="module", params=EXPORTS)
def case(request, tmp_path_factory):
    name, exporter, batch = request.param.split()
    case = new_case(name, tmp_path_factory.mktemp(name), int(batch))
    prepare_twin(case)
    case.export(exporter)
    buffers = {"branches": "centre", "attender": "waves"}
    if name in buffers and exporter == "torchscript":
        assert f"{buffers[name]}; list any that is a buffer under `freeze`" in case.check().stdout
        case.file["onnx"]["freeze"] = buffers[name]
    return case


def predicted(case, folder):
    answers = run_learner("predict", folder, "--outputs", *(case.folder / f"{name}.npy" for name in case.data.inputs))
    return np.array([json.loads(answer)["outputs"] for answer in answers.splitlines()])


def check_loading_back(case, folder, module, measured):
    ours, inputs = predicted(case, folder), list(case.data.inputs.values())
    module.load_state_dict(load_file(folder / "model.safetensors"), strict=True)
    with torch.no_grad():
        measured("PyTorch's outputs", distance(module.eval()(*map(torch.from_numpy, inputs)).numpy(), ours), TOLERANCE)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session, count = onnxruntime.InferenceSession(folder / "model.onnx"), case.batch or 5
    (theirs,) = session.run(None, {port.name: table[:count] for port, table in zip(session.get_inputs(), inputs)})
    measured("onnxruntime's outputs", distance(theirs, ours[:count]), TOLERANCE)


def test_the_trained_weights_load_back_strictly(case, measured):
    check_loading_back(case, case.train(STEPS), copy.deepcopy(case.twin), measured)


@pytest.mark.parametrize("exporter", ["dynamo", "torchscript"])
def test_a_new_head_trains_on_a_frozen_body(tmp_path, exporter, measured):
    body = nn.Sequential(nn.Conv2d(3, 4, 3), imported.Block(4, 8, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    case = new_case("branches", tmp_path, model=nn.Sequential(body, nn.Linear(8, 1000)))
    case.export(exporter)
    folder = case.train(STEPS, onnx=case.file["onnx"] | {"freeze": "all", "unfreeze": "0.0", "head": "classes"})
    before = {one.name: onnx.numpy_helper.to_array(one) for one in onnx.load(tmp_path / "net.onnx").graph.initializer}
    after = load_file(folder / "model.safetensors")
    changed = {name for name, tensor in after.items() if not np.array_equal(tensor.numpy(), before[name])}
    assert changed == {"0.0.weight", "0.0.bias", "1.weight", "1.bias"}
    check_loading_back(case, folder, nn.Sequential(body, nn.Linear(8, 4)), measured)


@pytest.mark.parametrize("exporter", ["dynamo", "torchscript"])
def test_every_dropout_survives_the_recipe(tmp_path, exporter):
    case = new_case("transformer", tmp_path, model=imported.Transformer(10, depth=1))
    case.export(exporter)
    assert "dropouts: 4\n" in case.check().stdout
    one_step = {"optimizer": "sgd", "batch_size": len(case.data.labels)}  # so that the seed decides only the dropout
    losses = [json.loads((case.train(1, "--seed", seed, **one_step) / "summary.json").read_text())["train_loss"]
              for seed in (1, 2)]
    assert abs(losses[0] - losses[1]) > 1e-4


@pytest.mark.parametrize("name, exporter, warning", [
    ("branches", "dynamo-defaults", "its batch norms were folded"),
    ("branches", "torchscript-defaults", "its batch norms were folded"),
    ("gpt", "dynamo-defaults", "strict loading will miss them: places.weight"),
    ("gpt", "torchscript-defaults", "now neither train nor load back: onnx::Add"),
])
def test_what_an_export_has_lost_is_said(tmp_path, name, exporter, warning):
    case = new_case(name, tmp_path)
    case.export(exporter)
    assert warning in case.check().stdout
    if name == "gpt":  # of which all else is restored, the tie included
        weights = load_file(case.train(STEPS) / "model.safetensors")
        assert set(case.twin.state_dict()) - set(weights) == {"places.weight", "blocks.1.mask"}
        assert torch.equal(weights["head.weight"], weights["words.weight"])


def test_dropout_that_eval_has_turned_off_is_said(tmp_path):
    case = new_case("mlp", tmp_path)
    torch.onnx.export(case.twin.eval(), (torch.zeros(2, 1, 28, 28),), tmp_path / "net.onnx", optimize=False)
    assert "its dropout is off" in case.check().stdout


def test_all_that_is_not_supported_is_listed_at_once(tmp_path):
    model = nn.Sequential(nn.Conv2d(3, 3, 3, dilation=2), nn.PReLU(), nn.ConvTranspose2d(3, 3, 2), nn.PReLU(),
                          nn.Flatten(), nn.Linear(243, 4))
    case = new_case("branches", tmp_path, model=model)
    case.export("torchscript")
    assert ("not supported: Conv (dilated) at /0/Conv, PRelu at /1/PRelu and 1 more, ConvTranspose at /2/ConvTranspose;"
            in case.check().stderr)
