"""`ffdl-learner serve` as a process, and small models of each kind for it to serve."""
import http.client
import json
import random
import re
import socket
import struct
import subprocess
import time
import zlib

import pytest

from test_learner import HEIGHT, LEARNER, MODEL, WIDTH, Job, stripes
from test_learner_results import PHRASE, TEXT_MODEL

TABLE_MODEL = """\
data: {format: csv, train: rows.csv, columns: [size, note, kind, grade], label: grade, ignore: note}
layers: [dense: 8, batch_norm, relu, dense: classes]
learning_rate: 0.05
batch_size: 20
epochs: 3
"""
IMAGES = stripes(2)[0]
ROWS = [[0.8, "Oak"], [-0.25, "elm"], [None, "oak"], [12, None]]
CSV = "size,kind\n0.8,Oak\n-0.25,elm\n,oak\n12,\n"
WRITING = {"length": 30, "temperature": 0.9, "seed": 7}


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Server:
    def __init__(self, results, *flags, ports=("--port", 0, "--grpc_port", 0), prefix=(), **variables):
        self.process = subprocess.Popen([*prefix, LEARNER, "serve", results, *map(str, (*ports, *flags))],
                                        env=variables, text=True, stdout=subprocess.PIPE)
        self.greeting = self.process.stdout.readline()
        self.ports = {use: int(port) for port, use in re.findall(r":(\d+) \((\w+)\)", self.greeting)}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()
            try:
                assert self.process.wait(60) == 0
            finally:
                self.process.kill()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.ports["REST"]), timeout=60)

    def call(self, path, body=None, status=200, headers=None, port="REST"):
        """The reply, decoded if it is JSON. A body that is not bytes is sent as JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[port], timeout=60)
        try:
            body = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            reply = connection.getresponse()
            data = reply.read()
        finally:
            connection.close()
        assert reply.status == status, data
        return json.loads(data) if reply.headers["Content-Type"] == "application/json" else data

    def metric(self, name):
        lines = self.call("/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def close_to(values):
    return pytest.approx(values, rel=1e-4, abs=1e-5)


def check_v2(reply, expected):
    outputs = {output["name"]: output["data"] for output in reply["outputs"]}
    assert outputs["class"] == [answer["class"] for answer in expected]
    assert outputs["probability"] == close_to([answer["probability"] for answer in expected])
    assert outputs["outputs"] == close_to([score for answer in expected for score in answer["outputs"]])


def check_seldon(reply, expected):
    rows, names = reply["data"]["ndarray"], reply["data"]["names"]
    assert reply["meta"]["routing"] == {} and reply["meta"]["tags"]["class"] == [answer["class"] for answer in expected]
    assert [row[names.index(str(answer["class"]))] for row, answer in zip(rows, expected, strict=True)] == \
        close_to([answer["probability"] for answer in expected])
    assert [sum(row) for row in rows] == close_to([1] * len(rows))


def field(number, content):
    """Of protobuf, with a length."""
    length = [len(content) >> shift & 127 | 128 for shift in (0, 7, 14)]
    return bytes([number << 3 | 2, *length, 0]) + content


def png(image):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 0, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(b"".join(bytes([0, *row]) for row in image))) + chunk(b"IEND", b""))


class Trained:
    """A results folder, and what `predict` makes of IMAGES, of ROWS, or of the prompt "one"."""

    def __init__(self, folder, kind):
        folder.mkdir()
        job = self.job = Job(folder)
        draw = random.Random(1)
        rows = [(draw.uniform(-1, 1), draw.choice(["oak", "elm"])) for _ in range(100)]
        (folder / "rows.csv").write_text(
            "".join(f"{size},x,{tree},{'Tall' if size > 0 else tree}\n" for size, tree in rows))
        (folder / "new.csv").write_text(CSV)
        (folder / "input.txt").write_text(PHRASE * 40)
        images = MODEL.replace("  - relu", "  - batch_norm\n  - relu", 1)
        job.model.write_text({"images": images, "table": TABLE_MODEL, "text": TEXT_MODEL}[kind])
        job.run("--train_steps", 15, "--threads", 1)
        self.results = job.out
        if kind == "text":
            flags = [f"--{name}={value}" for name, value in WRITING.items()]
            self.expected = job.use("predict", job.out, "--prompt", "one", *flags).removesuffix("\n")
        else:
            lines = job.use("predict", job.out, folder / ("test-x" if kind == "images" else "new.csv"), "--outputs")
            self.expected = [json.loads(line) for line in lines.splitlines()]
