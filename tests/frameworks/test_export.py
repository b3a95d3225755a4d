"""onnxruntime and PyTorch give what `ffdl-learner predict` does, from the files of a short run."""
import copy
import json
from collections import namedtuple

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file

import made_data
from cases import run_learner
from peers.twins import TWINS

TOLERANCE, STEPS = 1e-4, 5

Trained = namedtuple("Trained", "folder inputs outputs")


def held_out(case):
    """Gives the test data's inputs as arrays, and the names of their files."""
    kind, test = case.file["data"]["format"], case.file["data"]["test"]
    if kind == "npy":
        return case.data.inputs, [test[name] for name in case.data.inputs]
    if kind == "text":  # the test's text is the start of the other
        windows = (made_data.TEST_CHARACTERS - 1) // case.data.labels.shape[1]
        return {"tokens": case.data.inputs["tokens"][:windows]}, [test]
    return TWINS[case.name].load(case.folder, "test").inputs, [test["images"] if kind == "idx" else test]


@pytest.fixture(scope="module")
def trained(case):
    folder = case.train(STEPS)
    inputs, files = held_out(case)
    paths = ",".join(str(case.folder / file) for file in files)
    answers = run_learner("predict", folder, "--outputs", "--input", paths).splitlines()
    return Trained(folder, inputs, np.array([json.loads(answer)["outputs"] for answer in answers]))


def distance(outputs, expected):
    return np.abs(outputs.reshape(len(outputs), -1) - expected.reshape(len(expected), -1)).max()


def test_onnxruntime_gives_our_outputs_at_any_batch_size(trained, measured):
    onnx.checker.check_model(trained.folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(trained.folder / "model.onnx")
    errors = []
    for count in 1, len(trained.outputs):
        (outputs,) = session.run(["output"], {name: array[:count] for name, array in trained.inputs.items()})
        assert session.get_outputs()[0].shape == ["batch", *outputs.shape[1:]]
        errors.append(distance(outputs, trained.outputs[:count]))
    measured("onnxruntime's outputs, absolute", np.max(errors), TOLERANCE)


def test_the_onnx_file_has_the_saved_weights_and_what_was_learnt_from_the_data(trained):
    model = onnx.load(trained.folder / "model.onnx")
    tensors = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for name, value in load_file(trained.folder / "model.safetensors").items():
        assert np.array_equal(tensors[name], value.numpy()), name
    (entry,) = model.metadata_props
    schema = json.loads((trained.folder / "model.schema.json").read_text())
    assert (entry.key, json.loads(entry.value)) == ("ffdl_schema", schema)


@torch.no_grad()
def test_pytorch_loads_our_weights_and_gives_our_outputs(case, trained, measured):
    twin = copy.deepcopy(case.twin).eval()
    twin.load_state_dict(load_file(trained.folder / "model.safetensors"))
    outputs = twin(*map(torch.from_numpy, trained.inputs.values())).numpy()
    measured("PyTorch's outputs, absolute", distance(outputs, trained.outputs), TOLERANCE)
