"""Clients that others wrote get what `ffdl-learner predict` prints: curl, grpcurl, and tritonclient both ways."""
import base64
import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from model_server import CSV, IMAGES, ROWS, WRITING, Server, Trained, check_seldon, check_v2, close_to, png

INFERENCE = "inference.GRPCInferenceService"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    return {kind: Trained(folder / kind, kind) for kind in ("images", "table", "text")}


@pytest.fixture(scope="module")
def servers(models):
    with contextlib.ExitStack() as stack:
        yield {kind: stack.enter_context(Server(model.results, "--name", kind)) for kind, model in models.items()}


class Triton(contextlib.ExitStack):
    def __init__(self, library, server):
        super().__init__()
        self.library = library
        port = server.ports["gRPC" if library is tritonclient.grpc else "REST"]
        self.client = self.enter_context(library.InferenceServerClient(f"127.0.0.1:{port}"))

    def infer(self, model, parameters=None, **arrays):
        inputs = [self.library.InferInput(name, array.shape, np_to_triton_dtype(array.dtype))
                  for name, array in arrays.items()]
        for tensor, array in zip(inputs, arrays.values()):
            tensor.set_data_from_numpy(array)
        return self.client.infer(model, inputs, parameters=parameters)


def check_triton(result, expected):
    classes = [name.decode() if isinstance(name, bytes) else name for name in result.as_numpy("class").tolist()]
    assert classes == [answer["class"] for answer in expected]
    assert result.as_numpy("probability").tolist() == close_to([answer["probability"] for answer in expected])
    assert result.as_numpy("outputs").tolist() == [close_to(answer["outputs"]) for answer in expected]


@pytest.mark.parametrize("library", [tritonclient.http, tritonclient.grpc], ids=["http", "grpc"])
def test_tritonclient(models, servers, library):
    with Triton(library, servers["images"]) as triton:
        client, pixels = triton.client, numpy.array(IMAGES, numpy.uint8)
        assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("images", "1")
        as_json = {"as_json": True} if library is tritonclient.grpc else {}
        assert client.get_server_metadata(**as_json)["extensions"] == ["binary_tensor_data"]
        (described,) = client.get_model_metadata("images", **as_json)["inputs"]
        assert (described["name"], described["datatype"]) == ("images", "UINT8")
        assert [*map(int, described["shape"])] == [-1, 6, 4, 1]
        for dtype in "uint8 uint16 uint32 uint64 int16 int32 int64 float16 float32 float64".split():
            check_triton(triton.infer("images", images=pixels.astype(dtype)), models["images"].expected)
        check_triton(triton.infer("images", images=numpy.tile(pixels.astype("float64"), (100, 1, 1))),
                     models["images"].expected * 100)
        check_triton(triton.infer("images", images=numpy.array([*map(png, IMAGES)], object)), models["images"].expected)
        with pytest.raises(InferenceServerException, match=r"give it \[N, 6, 4, 1\]"):
            triton.infer("images", images=pixels[:, 1:])
        with pytest.raises(InferenceServerException, match="over the limit of 16 MiB"):
            triton.infer("images", images=numpy.zeros((1 << 20, 24), numpy.uint8))
    with Triton(library, servers["table"]) as triton:
        sizes, kinds = zip(*ROWS)
        kinds = numpy.array([kind or "" for kind in kinds], object)
        check_triton(triton.infer("table", size=numpy.array(sizes, float), kind=kinds), models["table"].expected)
        check_triton(triton.infer("table", csv=numpy.array([CSV], object)), models["table"].expected)
    with Triton(library, servers["text"]) as triton:
        result = triton.infer("text", WRITING, prompt=numpy.array(["one"], object))
        assert result.as_numpy("text").tolist() == [models["text"].expected.encode()]


def grpcurl(server, *words, message=None, status=0):
    """It has no .proto file, and so needs reflection."""
    program = shutil.which("grpcurl", path=Path(sys.executable).parent)
    command = [program, "-plaintext", "-emit-defaults", "-d", "@", f"127.0.0.1:{server.ports['gRPC']}", *words]
    done = subprocess.run(command, input=json.dumps(message or {}), text=True, capture_output=True, timeout=60, env={})
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout if message is None else json.loads(done.stdout)


def test_grpcurl(models, servers):
    server, expected = servers["images"], models["images"].expected
    assert grpcurl(server, "list").split() == \
        ["grpc.health.v1.Health", INFERENCE, "seldon.protos.Model", "seldon.protos.Seldon"]
    assert grpcurl(server, "grpc.health.v1.Health/Check", message={}) == {"status": "SERVING"}
    pixels = numpy.ravel(IMAGES).tolist()
    tensor = {"name": "images", "datatype": "UINT8", "shape": [len(IMAGES), 24], "contents": {"uint_contents": pixels}}
    reply = grpcurl(server, f"{INFERENCE}/ModelInfer", message={"model_name": "images", "id": "a", "inputs": [tensor]})
    for output in reply["outputs"]:
        output["data"] = [*map(int, output["contents"]["int64Contents"]), *output["contents"]["fp32Contents"]]
    check_v2(reply, expected)
    assert reply["id"] == "a"
    for service in ("Model", "Seldon"):
        reply = grpcurl(server, f"seldon.protos.{service}/Predict", message={"data": {"ndarray": IMAGES}})
        check_seldon(reply, expected)
        grpcurl(server, f"seldon.protos.{service}/SendFeedback", message={"reward": 1})
    assert server.metric("ffdl_model_feedback_reward") == 2

    def predict(kind, status=0, **message):
        return grpcurl(servers[kind], "seldon.protos.Model/Predict", message=message, status=status)

    reply = predict("images", data={"tensor": {"shape": [1, 24], "values": pixels[:24]}})["data"]["tensor"]
    assert reply["shape"] == [1, 3] and max(reply["values"]) == close_to(expected[0]["probability"])
    check_seldon(predict("images", binData=base64.b64encode(png(IMAGES[0])).decode()), expected[:1])
    check_seldon(predict("table", data={"names": ["size", "kind"], "ndarray": ROWS}), models["table"].expected)
    records = [{"size": size, "kind": kind} for size, kind in ROWS]
    check_seldon(predict("table", jsonData=records), models["table"].expected)
    assert predict("text", meta={"tags": WRITING}, strData="one")["strData"] == models["text"].expected
    refusal = predict("table", status=64 + 3, jsonData={"size": 1, "kind": "ash"})
    assert "InvalidArgument" in refusal and "send one of elm, oak" in refusal


@pytest.mark.parametrize("version", ["--http1.0", "--http1.1", "--http2", "--http2-prior-knowledge"])
def test_curl(models, servers, version):
    def curl(kind, path, body, *flags):
        url = f"http://127.0.0.1:{servers[kind].ports['REST']}{path}"
        return json.loads(subprocess.check_output(["/usr/bin/curl", "-sSf", version, *flags, url], input=body, env={}))

    message, whole = json.dumps({"data": {"ndarray": IMAGES}}).encode(), ("--data-binary", "@-")
    check_seldon(curl("images", "/api/v1.0/predictions", message, "-d", "@-"), models["images"].expected)
    check_seldon(curl("images", "/predict", message, "--data-urlencode", "json@-"), models["images"].expected)
    check_v2(curl("images", "/v2/models/images/infer", png(IMAGES[0]), *whole), models["images"].expected[:1])
    check_v2(curl("table", "/v2/models/table/infer", CSV.encode(), *whole, "-H", "Content-Type: text/csv"),
             models["table"].expected)
