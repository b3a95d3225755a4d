"""`ffdl-learner serve`: its answers beside `predict`'s, its refusals, and how it treats connections."""
import base64
import contextlib
import http.client
import json
import select
import shutil
import socket
import struct
import subprocess
import urllib.parse

import pytest
from prometheus_client.parser import text_string_to_metric_families

from model_server import (CSV, IMAGES, ROWS, WRITING, Server, Trained, check_seldon, check_v2, close_to, field, png,
                          until)

INFER, SELDON = "/v2/models/model/infer", "/api/v0.1/predictions"
FLAT = [[pixel for row in image for pixel in row] for image in IMAGES]
LONG = "/predict?length=9000000"  # which is never finished within a test


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    return {kind: Trained(folder / kind, kind) for kind in ("images", "table", "text")}


@pytest.fixture(scope="module")
def servers(models):
    flags = "--max_request_mb", 1, "--max_samples", 100, "--threads", 1
    with contextlib.ExitStack() as stack:
        yield {kind: stack.enter_context(Server(model.results, *flags)) for kind, model in models.items()}


def tensor(name, datatype, shape, data=None, **parameters):
    return {"name": name, "datatype": datatype, "shape": shape, "data": data, "parameters": parameters}


def images(shape=(1, 24), data=FLAT[0], datatype="UINT8", name="images"):
    return {"inputs": [tensor(name, datatype, shape, data)]}


def post(path, body, *headers):
    return "\r\n".join([f"POST {path} HTTP/1.1", f"Content-Length: {len(body)}", *headers, "", body]).encode()


def receive(connection):
    reply = http.client.HTTPResponse(connection)
    reply.begin()
    return reply.status, reply.read().decode()


def test_pixels_in_any_form_and_number_give_what_predict_does(models, servers):
    server, expected = servers["images"], models["images"].expected
    for count in (1, 2, 3, 37, 90):
        check_v2(server.call(INFER, images([count, 6, 4, 1], sum(FLAT[:count], []))), expected[:count])
        check_seldon(server.call(SELDON, {"data": {"ndarray": IMAGES[:count]}}), expected[:count])
    floats = images([24], [float(pixel) for pixel in FLAT[0]], "FP32")
    check_v2(server.call("/v2/models/model/versions/1/infer", floats), expected[:1])
    check_seldon(server.call("/api/v1.0/predictions", {"jsonData": {"images": FLAT[:2]}}), expected[:2])
    field = urllib.parse.urlencode({"json": json.dumps({"data": {"ndarray": FLAT[0]}})})
    check_seldon(server.call("/predict", field.encode()), expected[:1])
    check_seldon(server.call(f"/predict?{field}"), expected[:1])
    reply = server.call(SELDON, {"meta": {"puid": 'é"\n'}, "data": {"tensor": {"shape": [1, 24], "values": FLAT[0]}}})
    assert reply["meta"]["puid"] == 'é"\n' and reply["data"]["tensor"]["shape"] == [1, 3]
    assert max(reply["data"]["tensor"]["values"]) == close_to(expected[0]["probability"])


def test_an_image_is_sent_as_its_file(models, servers):
    server, expected = servers["images"], models["images"].expected
    files = [base64.b64encode(png(image)).decode() for image in IMAGES[:2]]
    check_v2(server.call(INFER, png(IMAGES[0])), expected[:1])
    check_v2(server.call(INFER, images([2], files, "BYTES")), expected[:2])
    check_seldon(server.call(SELDON, {"binData": files[1]}), expected[1:2])


def test_tensors_may_follow_the_json_as_bytes(models, servers):
    head = json.dumps({"inputs": [tensor("images", "FP16", [1, 24], binary_data_size=48)],
                       "outputs": [{"name": "outputs", "parameters": {"binary_data": True}}]}).encode()
    body, headers = head + struct.pack("<24e", *FLAT[0]), {"Inference-Header-Content-Length": len(head)}
    reply = servers["images"].call(INFER, body, headers=headers)
    assert json.loads(reply[:-12])["outputs"][0]["parameters"] == {"binary_data_size": 12}
    assert struct.unpack("<3f", reply[-12:]) == close_to(models["images"].expected[0]["outputs"])
    assert "is 48, but 47 bytes are left" in servers["images"].call(INFER, body[:-1], 400, headers)["error"]


def test_rows_are_sent_as_they_are_and_their_classes_are_named(models, servers):
    server, expected = servers["table"], models["table"].expected
    sizes, kinds = map(list, zip(*ROWS))
    columns = [tensor("Kind", "BYTES", [4, 1], kinds), tensor("size", "FP64", [4], sizes)]
    check_v2(server.call(INFER, {"inputs": columns}), expected)
    records = [{"kind": "Oak", "size": 0.8}, *({"size": size, "kind": kind} for size, kind in ROWS[1:])]
    for message in [{"data": {"names": ["kind", "other", "size"],
                              "ndarray": [[f" {kind or ''}", 0, size] for size, kind in ROWS]}},
                    {"data": {"ndarray": [[size, "x", kind] for size, kind in ROWS]}},
                    {"data": {"ndarray": [[size, "x", kind, "Tall"] for size, kind in ROWS]}},
                    {"data": {"ndarray": ROWS}},
                    {"jsonData": records},
                    {"jsonData": {"size": sizes, "kind": kinds}},
                    {"strData": CSV}]:
        check_seldon(server.call(SELDON, message), expected)
    saved = CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n").upper()
    for file in (CSV.encode(), saved.encode("utf-8-sig"), saved.encode("utf-16")):
        check_v2(server.call(INFER, file, headers={"Content-Type": "text/csv"}), expected)
    check_seldon(server.call(SELDON + "?allow_unknown=true", {"jsonData": {"size": 12, "kind": "ash"}}), expected[3:])
    about = server.call("/v2/models/model")
    assert about["inputs"] == [{"name": "size", "datatype": "FP64", "shape": [-1]},
                               {"name": "kind", "datatype": "BYTES", "shape": [-1], "values": ["elm", "oak"]}]
    assert about["classes"] == ["elm", "oak", "Tall"] and about["properties"] == {"takes": "rows"}


def test_a_prompt_is_continued_as_predict_does(models, servers):
    server, text = servers["text"], models["text"].expected
    assert server.call(SELDON, {"meta": {"tags": WRITING}, "strData": "one"})["strData"] == text
    reply = server.call(INFER, {"parameters": WRITING, "inputs": [tensor("prompt", "BYTES", [2], ["one", "one"])]})
    assert reply["outputs"] == [{"name": "text", "datatype": "BYTES", "shape": [2], "data": [text, text]}]
    query, plain = "/predict?" + urllib.parse.urlencode(WRITING), {"Content-Type": "text/plain"}
    assert server.call(query, b"\xef\xbb\xbfone", headers=plain)["strData"] == text
    assert server.call("/predict?length=0", b"one\r\n", headers=plain)["strData"] == "one\n"


def test_a_bare_onnx_file_takes_and_gives_its_own_tensors(models, tmp_path):
    model, pixels = models["images"], [[pixel / 255 for pixel in image] for image in FLAT[:5]]
    shutil.copy(model.results / "model.onnx", tmp_path / "Net.ONNX")
    with Server(tmp_path) as server:
        assert server.call("/metadata")["inputs"] == [{"name": "images", "datatype": "FP32", "shape": [-1, 1, 6, 4]}]
        (output,) = server.call(INFER, images([5, 1, 6, 4], pixels, "FP32"))["outputs"]
    assert output["data"] == close_to([score for answer in model.expected[:5] for score in answer["outputs"]])
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (1, 24), }\n"
    npy = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<24f", *pixels[0])
    (tmp_path / "x.npy").write_bytes(npy)
    printed = json.loads(model.job.use("predict", tmp_path / "Net.ONNX", tmp_path / "x.npy"))
    assert printed == {"sample": 1, "outputs": close_to(output["data"][:3])}
    (tmp_path / "other.onnx").touch()
    assert "holds 2 ONNX files; name one" in model.job.use("serve", tmp_path, status=1)


REFUSALS = [
    ("images", INFER, images([1, 4, 6]), 400, "the shape [1, 4, 6]; for N samples, give it [N, 6, 4, 1] or [N, 24]"),
    ("images", INFER, images([2, 24]), 400, "has 24 values, but its shape [2, 24] needs 48"),
    ("images", INFER, images([-1, 24]), 400, "its shape holds -1"),
    ("images", INFER, images([1 << 30, 1 << 30, 16]), 400, "more than 2147483647 elements"),
    ("images", INFER, images(datatype="FLOAT"), 400, "no datatype 'FLOAT'; use one of BOOL, UINT8"),
    ("images", INFER, images(name="x"), 400, "no input 'x'; it takes images"),
    ("images", INFER, {**images(), "outputs": [{"name": "y"}]}, 400, "no output 'y'; it gives class, probability"),
    ("images", INFER, images([101, 24], FLAT[0] * 101), 400, "more than the limit of 100 samples"),
    ("images", INFER, json.dumps(images()).encode()[:90], 400, "cut off after 90 bytes"),
    ("images", INFER, png(IMAGES[0])[:50], 400, "sample 1 of 'images': the PNG data is cut off"),
    ("images", INFER, None, 405, "use POST"),
    ("images", "/v2/models/other/infer", images(), 404, "no model 'other' here; this server has 'model'"),
    ("images", "/v2/models/model/versions/2", None, 404, "no version '2'"),
    ("images", "/v1", None, 404, "post to /v2/models/model/infer"),
    ("images", SELDON, {"data": {"ndarray": [FLAT[0], [0.5] * 24]}}, 400,
     "sample 2 of 'images': it holds 0.5, but pixels must be whole numbers from 0 to 255"),
    ("images", SELDON, {"data": {"ndarray": [FLAT[0], FLAT[0][1:]]}}, 400, "one has 23 members where the first has 24"),
    ("images", SELDON, {"data": {"ndarray": "x"}}, 400, "`ndarray` must be a list, not a string"),
    ("images", SELDON, {}, 400, "the request has no data"),
    ("images", SELDON, b'{"a":' * 100000, 400, "nested more than 32 deep"),
    ("images", SELDON, b'{"a":[' + b"-1," * 300000, 400, "more than the limit of 262144 values"),
    ("images", SELDON, b" " * (2 << 20), 413, "over the limit of 1 MiB"),
    ("table", SELDON, {"jsonData": {"size": 1, "kind": "ash"}}, 400,
     "row 1: column 'kind': 'ash' is not a category of the training data; send one of elm, oak"),
    ("table", SELDON, {"jsonData": {"size": "big", "kind": "oak"}}, 400, "'size': 'big' is not plainly a number"),
    ("table", SELDON, {"jsonData": {"sise": 1, "kind": "oak"}}, 400, "no column 'size'; did you mean 'sise'?"),
    ("table", SELDON, {"data": {"ndarray": [[1]]}}, 400, "name its columns, or give these 3: size, note, kind"),
    ("table", SELDON, {"strData": "size,kind\n" + "1,oak\n" * 101}, 400, "more than the limit of 100 samples"),
    ("table", SELDON, CSV.encode(), 400, "must be a JSON object in UTF-8, or a file with its Content-Type"),
    ("text", SELDON, {"strData": "one"}, 400, "more than the limit of 100 characters"),
    ("text", SELDON + "?length=1", {"strData": "one?"}, 400, "'?'"),
    ("text", SELDON + "?temperature=hot", {"strData": "one"}, 400, "`temperature` must be a number from 0 to 100"),
]


@pytest.mark.parametrize("kind, path, body, status, words", REFUSALS, ids=range(len(REFUSALS)))
def test_bad_input_gets_its_protocols_answer_saying_what_was_expected(servers, kind, path, body, status, words):
    reply = servers[kind].call(path, body, status)
    if path.startswith(SELDON):
        assert words in reply["status"].pop("info")
        assert reply == {"status": {"status": 1, "code": -1, "reason": "MICROSERVICE_BAD_DATA"}}
    else:
        assert list(reply) == ["error"] and words in reply["error"]


def grpc(server, method, body):
    done = subprocess.run(["curl", "-si", "--http2-prior-knowledge", "-H", "Content-Type: application/grpc",
                           "--data-binary", "@-", f"http://127.0.0.1:{server.ports['gRPC']}/{method}"],
                          input=body, capture_output=True, check=True, timeout=60, env={})
    return done.stdout.partition(b"\r\n\r\n")[2]


def framed(message):
    return struct.pack(">BI", 0, len(message)) + message


def test_grpc_answers_and_refuses_with_its_own_codes(models, servers):
    server, infer = servers["images"], "inference.GRPCInferenceService/ModelInfer"
    message = (field(1, b"model") + field(5, field(1, b"images") + field(2, b"UINT8") + field(3, b"\1\x18"))
               + field(6, field(1, b"outputs")) + field(7, bytes(FLAT[0])))
    reply = grpc(server, infer, framed(message)).removesuffix(b"grpc-status: 0\r\n")
    assert struct.unpack("<3f", reply[-12:]) == close_to(models["images"].expected[0]["outputs"])
    deep = b""
    for _ in range(5000):
        deep = field(6, field(1, deep))
    for method, body, code, words in [
        (infer, framed(message)[:-1], 3, "the message is cut off after"),
        (infer, framed(message[:-1]), 3, "is cut off, or is not a inference.ModelInferRequest"),
        (infer, framed(field(1, b"caf\xc3\xa9")), 5, "there is no model 'caf%C3%A9' here"),
        (infer, b"\0\1\0\0\0", 8, "over the limit of 1 MiB"),
        (infer, b"\1" + framed(message)[1:], 12, "compressed"),
        ("a.B/C", framed(b""), 12, "there is no method /a.B/C"),
        ("seldon.protos.Model/Predict", framed(field(6, deep)), 3, "nested more than 32 deep"),
    ]:
        trailers = grpc(server, method, body).decode()
        assert trailers.startswith(f"grpc-status: {code}\r\n") and words in trailers


def test_a_bool_in_grpcs_contents_is_the_category_that_it_is_in_json(servers):
    def column(name):
        return field(5, field(1, name) + field(2, b"BOOL") + field(3, b"\1") + field(5, field(1, b"\1")))

    message = field(1, b"model") + column(b"size") + column(b"kind")
    refusal = grpc(servers["table"], "inference.GRPCInferenceService/ModelInfer", framed(message))
    assert b"column 'kind': 'true' is not a category" in refusal


def test_requests_may_come_a_byte_at_a_time_in_chunks_or_several_at_once(models, servers):
    body = json.dumps(images())
    chunked = f"POST {INFER} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n0\r\n\r\n"
    with servers["images"].connect() as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in chunked.encode():
            connection.send(bytes([byte]))
        check_v2(json.loads(receive(connection)[1]), models["images"].expected[:1])
        connection.sendall(post(INFER, body, "Expect: 100-continue")[:-len(body)])
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        upgrade = post(INFER, body, "Connection: Upgrade", "Upgrade: h2c")
        connection.sendall(body.encode() + upgrade + post(INFER, "{") + b"nonsense\r\n\r\n")
        with connection.makefile() as replies:
            assert [reply[:3] for reply in replies.read().split("HTTP/1.1 ")[1:]] == ["200", "200", "400", "400"]


def test_long_requests_share_batches_hold_up_no_other_and_end_with_their_clients(models):
    with Server(models["text"].results, "--max_waiting", 3, "--max_samples", 10000000, "--threads", 1) as server:
        with server.connect() as first, server.connect() as second, server.connect() as third:
            for connection in (first, second):
                connection.sendall(post(LONG, "one", "Content-Type: text/plain"))
            until(lambda: server.metric("ffdl_model_waiting_requests") == 2)
            short = server.call(SELDON, {"meta": {"tags": WRITING}, "strData": "one"})
            assert short["strData"] == models["text"].expected
            third.sendall(post(LONG, "one", "Content-Type: text/plain"))
            until(lambda: server.metric("ffdl_model_waiting_requests") == 3)
            assert "overloaded: 3 requests wait" in server.call(INFER, {}, 503)["error"]
        until(lambda: server.metric("ffdl_model_abandoned_total") == 3)
        assert server.metric("ffdl_model_samples_total") > server.metric("ffdl_model_batches_total")
        families = text_string_to_metric_families(server.call("/metrics").decode())
        samples = {(sample.name, *sample.labels.values()): sample.value
                   for family in families for sample in family.samples}
        assert samples["ffdl_model_requests_total", "v2", "rest", "503"] == 1
        assert samples["ffdl_model_requests_total", "seldon", "rest", "200"] == 1
        assert samples[("ffdl_model_waiting_requests",)] == 0 and samples[("ffdl_model_held_bytes",)] < 4096


def test_a_stalled_request_is_refused_and_an_idle_connection_is_closed(models):
    with Server(models["images"].results, "--timeout_secs", 0.1) as server, server.connect() as idle:
        with server.connect() as stalled:
            stalled.sendall(post(INFER, "{}")[:-1])
            status, text = receive(stalled)
            assert status == 408 and "did not arrive whole within 0.1 s" in text
        assert idle.recv(1) == b""


def test_a_stream_that_is_refused_within_its_headers_keeps_the_form_of_its_reply(models):
    def frame(kind, flags, stream, payload):
        return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload

    def next_data(frames):
        while True:
            length, kind, flags, _ = struct.unpack(">IBBI", b"\0" + frames.read(9))
            payload = frames.read(length)
            if kind == 0:
                return payload, flags & 1

    small_window = frame(4, 0, 0, struct.pack(">HI", 4, 10))
    unended = frame(1, 0, 1, b"\x83\x86\x84\x01\x01a\x0f\x10\x10application/grpc")
    with Server(models["images"].results, "--timeout_secs", 4) as server, server.connect() as connection:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + small_window + unended)
        with connection.makefile("rb") as frames:
            start, _ = next_data(frames)
            connection.sendall(frame(9, 4, 1, b"") + frame(8, 0, 1, struct.pack(">I", 1000)))
            rest, ended = next_data(frames)
        assert ended and "did not arrive whole" in json.loads(start + rest)["error"]


def test_a_client_that_takes_no_replies_is_cut_off(models, tmp_path):
    with Server(models["images"].results, ports=("--socket", tmp_path / "socket", "--timeout_secs", 0.1)):
        with socket.socket(socket.AF_UNIX) as deaf:
            deaf.connect(str(tmp_path / "socket"))
            deaf.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 1000)
            watch = select.poll()
            watch.register(deaf, select.POLLHUP)
            assert watch.poll(60000)


def test_half_sent_requests_hold_a_bounded_memory_and_give_way_to_new_connections(models):
    with Server(models["images"].results, "--max_request_mb", 1, "--max_connections", 24) as server:
        with contextlib.ExitStack() as stack:
            for size in [1 << 20] * 15 + [964 << 10]:
                stack.enter_context(server.connect()).sendall(post(INFER, " " * size)[:-1])
            until(lambda: server.metric("ffdl_model_held_bytes") > (16 << 20) - (10 << 10))
            stack.enter_context(server.connect()).sendall(post(INFER, " " * (16 << 10))[:-1])
            until(lambda: server.metric("ffdl_model_held_bytes") > 16 << 20)
            assert "holds its limit of 16 MiB" in server.call(INFER, images(), 503)["error"]
            for _ in range(24):
                stack.enter_context(server.connect())
            server.call(INFER, images())


def test_a_stop_finishes_the_request_that_has_begun(models):
    with Server(models["images"].results) as server, server.connect() as busy, server.connect() as probe:
        request = post(INFER, json.dumps(images()), "Expect: 100-continue")
        busy.sendall(request[:-1])
        assert busy.recv(100).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        until(lambda: probe.sendall(b"GET /v2/health/ready HTTP/1.1\r\n\r\n") or receive(probe)[0] == 503)
        with pytest.raises(ConnectionRefusedError):
            server.connect()
        busy.sendall(request[-1:])
        check_v2(json.loads(receive(busy)[1]), models["images"].expected[:1])
        assert server.process.wait(60) == 0


def test_a_stop_finishes_the_work_for_a_stream_of_http2(models):
    with Server(models["text"].results, "--threads", 1) as server:
        url = f"http://127.0.0.1:{server.ports['gRPC']}/predict?length=10000"
        with subprocess.Popen(["curl", "-sS", "--http2-prior-knowledge", "--json", '{"strData": ""}', url],
                              stdout=subprocess.PIPE, env={}) as curl:
            until(lambda: server.metric("ffdl_model_samples_total") > 0)
            server.process.terminate()
            assert len(json.load(curl.stdout)["strData"]) == 10000


def test_seldons_variables_give_the_name_and_the_ports(models):
    variables = {f"PREDICTIVE_UNIT_{use}_SERVICE_PORT": "0" for use in ("HTTP", "GRPC", "METRICS")}
    with Server(models["table"].results, ports=("--host", "127.0.0.1"), PREDICTIVE_UNIT_ID="trees",
                PREDICTIVE_UNIT_METRICS_ENDPOINT="/stats", **variables) as server:
        assert server.call("/health/ping") == b"pong" and server.call("/api/v1.0/metadata")["name"] == "trees"
        assert server.call("/v2/models/trees/ready") == {"name": "trees", "ready": True}
        assert server.call("/v2")["extensions"] == ["binary_tensor_data"]
        assert server.call("/api/v0.1/feedback", {"reward": 2.5})["meta"] == {"routing": {}}
        assert b"\nffdl_model_feedback_reward 2.5\n" in server.call("/stats", port="metrics")


def test_a_socket_takes_the_place_of_the_ports_and_of_a_dead_servers(models, tmp_path):
    path, model = tmp_path / "socket", models["table"]
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path))
    with Server(model.results, ports=("--socket", path)) as server, socket.socket(socket.AF_UNIX) as client:
        assert server.ports == {}
        assert "Address already in use" in model.job.use("serve", model.results, "--socket", path, status=1)
        client.connect(str(path))
        client.sendall(post(SELDON, CSV, "Content-Type: text/csv"))
        check_seldon(json.loads(receive(client)[1]), model.expected)
    assert not path.exists()
    assert "there is no" in model.job.use("serve", tmp_path, "--socket", path, status=1)
