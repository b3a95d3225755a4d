"""The first inputs of each fuzz target. A target's C file says what their first byte or line means."""
import base64
import gzip
import hashlib
import io
import json
import re
import struct
import sys
import zipfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
import onnx_files  # noqa: E402

EXAMPLES = Path(__file__).parents[2] / "examples"

MANIFEST = b"""name: all
framework: {name: native, version: 1.10, command: "a # b\\n c"}
cpus: 250m
memory: 1.5Gi
gpus: 1
gpu_type: H100
priority: high
time_limit: 1h30m
retries: 2
disk: 1GB
ps: &role {number: 2, port: 7000, env: {A: '${SECRET}'}}
chief: {<<: *role, number: 1}
completion: chief
hyperparams: {RATE: 1e-5, ON: true}
data_stores:
- {id: a, training_data: {container: b/c}, training_results: {container: r},
   connection: {auth_url: 'https://h:9', user_name: u, password: p, signature: v2}}
- {type: mount_volume, training_data: {container: v}, connection: {path: /srv/x}}
evaluation_metrics: {type: regex_extractor, groups: {g: {regex: '%{INT:i}', scalars: {loss: {value: $i}}}}}
"""
FORM = (b'\3multipart/form-data; boundary="b"\npreamble\r\n--b\r\n'
        b'Content-Disposition: form-data; name="manifest"; filename=m.yml\r\n\r\nname: a\r\n--b\r\n'
        b'content-disposition: form-data; name=z\r\nContent-Type: application/zip\r\n\r\nPK\r\n-\r\n--b--\r\n')
WORDS = [
    ["3 days ago", "1h30m", "2018-02-20T14:07:59.722+01:00", "Tuesday, 20-Feb-18 14:07:59 GMT",
     "Tue Feb 20 14:07 2018"],
    ["1.5 GiB", "500m", "1d2h30m"],
    ["example.com:5000/a/b:1.0@sha256:" + "0" * 64, "a/./b//c"],
    ["127.0.0.1", "::ffff:127.0.0.1", "64:ff9b::7f00:1/96"],
    ["a/b.pyc\n**/*.py[cod]\n!keep/\n/a/**\n\\#x"],
    ["a:1,[::1]:2", json.dumps({"cluster": {"chief": ["a:1"], "ps": ["b:1"]}, "task": {"type": "ps", "index": 0}})],
    ["10%\r\033[2K\033[1G20%\b\033]8;;x\a\u2588\n"],
    ["<?xml version='1.0'?><Error xmlns='x'><Code>A&amp;B</Code></Error>"],
]
KUBECONFIG = """current-context: a
contexts: [{name: a, context: {cluster: c, user: u, namespace: n}}]
clusters: [{name: c, cluster: {server: "https://h:1/", certificate-authority-data: YQ==}}]
users:
- {name: u, user: {client-certificate: a.crt, client-key-data: YQ==, tokenFile: t}}
- {name: v, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: ./a, env: [{name: A, value: b}]}}}
"""
POD = {"metadata": {"name": "a", "resourceVersion": "1", "creationTimestamp": "2018-02-20T14:07:59Z",
                    "labels": {"ffdl/attempt": "1", "ffdl/learner": "1"}, "annotations": {"ffdl/member": "ps 0"}},
       "spec": {"overhead": {"cpu": "12e1"}, "containers": [{"resources": {"requests": {"cpu": "1.5Ki"}}}],
                "initContainers": [{"restartPolicy": "Always", "resources": {"requests": {"cpu": "250m"}}}]},
       "status": {"phase": "Failed", "reason": "Evicted", "conditions": [{"type": "PodScheduled", "status": "False"}],
                  "containerStatuses": [{"name": "learner", "state": {"waiting": {"reason": "ErrImagePull"}}},
                                        {"name": "runner", "state": {"terminated": {"exitCode": 137}}}]}}
CSV = "".join(f"{n},5;\"x {n % 3}\";{n % 2}\r\n" for n in range(12))


def zipped(method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name in ["m/", "m/train.py", "m/a/b", "__MACOSX/m/._train.py"]:
            archive.writestr(name, "")
        link = zipfile.ZipInfo("m/link")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "train.py")
    return b"cd m && python3 -u train.py; ./run.sh\n" + packed.getvalue()


def field(number, content):
    """Of protobuf, with a length."""
    return bytes([number << 3 | 2, len(content)]) + content


def metrics():
    simple = field(1, b"loss") + b"\x15" + struct.pack("<f", 0.5)
    tensor = field(1, b"rate") + field(8, b"\x08\x01" + field(4, struct.pack("<f", 0.5)))
    record = {"meta": {"training_id": "a", "time": 1, "rindex": 1}, "grouplabel": "g",
              "etimes": {"iteration": {"type": "INT", "value": "1"}}, "values": {"loss": {"type": 3, "value": "0.5"}}}
    return [b"\0" + bytes(32), b"\1\x10\x07" + field(5, field(1, simple) + field(1, tensor)),
            b"\2" + json.dumps(record).encode() + b"\n", b"\3step %{INT:step} loss (?P<loss>\\S+)\nstep 1 loss 0.5\n"]


def data():
    header = b"{'descr': '<i2', 'fortran_order': False, 'shape': (4,), }\n"
    npy = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<4h", 0, 1, 2, 1)
    idx = b"\0\0\x08\1" + struct.pack(">I", 4) + bytes([0, 1, 2, 1])
    tensors = json.dumps({"__metadata__": {"a": "b"}, "w": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]}})
    return [b"\0" + ("\ufeffa;b;y\r\n" + CSV).encode(), b"\0" + ("a;b;y\n" + CSV).encode("utf-16"),
            b"\1" + CSV.encode(), b"\2" + CSV.encode(),
            b"\3" + npy, b"\4" + npy, b"\3" + idx, b"\4" + gzip.compress(idx),
            b"\5" + struct.pack("<Q", len(tensors)) + tensors.encode() + bytes(8)]


def server():
    pages = sorted((EXAMPLES.parent / "docs").glob("*.md"))
    blocks = [block for path in pages for block in re.findall(r"```yaml\n(.*?)```", path.read_text(), re.S)]
    nodes = [{"path": f"/dev/nvidia{name}", "hostPath": "/dev/null"} for name in ["ctl", "-uvm", "0"]]
    cdi = {"kind": "nvidia.com/gpu", "devices": [{"name": "0", "containerEdits": {"deviceNodes": nodes[2:]}}],
           "containerEdits": {"deviceNodes": nodes[:2], "env": ["A=b"],
                              "mounts": [{"hostPath": "$/libcuda.so.1", "containerPath": "/usr/lib/libcuda.so.1"}]}}
    label = json.dumps({"format": 1, "buckets": ["a"], "objects": 0, "bytes": 0, "taken_at": "2018-02-20"})
    files = {"objects.jsonl": "", "database.dump": "", "secret-key": "", "backup.json": label}
    sums = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in files.items())
    logins = ["Basic " + base64.b64encode(b"a:b:c").decode(), "bearer ffdl_" + "0" * 64, "a=b;bluemix-instance-id=c"]
    event = {"event": "end", "ending": "failure", "reason": "a", "error_code": "1", "exit_code": 1, "at_ms": 1,
             "use": {"cpus": {"asked": 1, "seconds": 1, "total": 1, "peak": 1, "now": 1}, "silent_seconds": 1}}
    saved = {"path": "a/b", "bytes": 1, "modified_ns": 1, "checksum": "0" * 32, "key": "1-2-" + "0" * 32}
    snapshot = {"number": 2, "attempt": 1, "follows": 1, "at_ms": 1, "files": [saved]}
    parsers = [blocks, [json.dumps(cdi)], [f"{label}\n{sums}"], logins, [json.dumps(event)], [json.dumps(snapshot)],
               [KUBECONFIG], [json.dumps({"type": "MODIFIED", "object": POD}) + "\n"]]
    return [bytes([parser]) + text.encode() for parser, texts in enumerate(parsers) for text in texts]


def members():
    def message(sender, content):
        return bytes([sender, len(content)]) + content

    def letter(sender, kind, item=0, step=0, part=0, body=b""):
        return message(sender, struct.pack("=hhiqd", kind, part, item, step, 0.5) + body)

    def note(sender, kind, body=b""):
        return message(sender, struct.pack("=ii", kind, 0) + body)

    join, tensors, values, rows, pull, gradient, push, scale, fetch, finish = range(1, 11)
    run = [letter(0, join), letter(1, join, 1), letter(0, tensors, body=struct.pack("=6i", 1, 2, 0, 2, 1, 1))]
    run += [letter(0, values, shard, part=part, body=bytes(8)) for shard in range(2) for part in range(3)]
    for kind, shard, body in [(rows, 1, struct.pack("=2i", 0, 1)), (pull, 0, b""), (gradient, 0, bytes(8)),
                              (gradient, 1, bytes(8)), (push, 1, b""), (scale, 0, b""), (fetch, 0, b"")]:
        run += [letter(worker, kind, shard, step=1, body=body) for worker in range(2)]
    run += [letter(0, fetch, 3, step=1), letter(0, finish)]
    tasks = hashlib.blake2b(b"ffdl team 1\nworker-0 a 1\nworker-1 b 1\nps-0 p 1", digest_size=32).digest()
    hellos = [note(task, 0, struct.pack("=3i", task, 0, 1) + tasks) for task in [1, 2]]
    notes = [note(1, kind, b"why") for kind in range(2, 8)]
    return [*(bytes([mode]) + b"".join(run) for mode in range(4)), b"".join([b"\4", *hellos, *notes]),
            b"".join([b"\5", note(0, 1, bytes(32) + b"\1\1\1"), *notes])]


def requests():
    def tensor(name, datatype, shape, **more):
        return {"name": name, "datatype": datatype, "shape": shape, **more}

    def values(*items):
        return b"".join(field(1, item) for item in items)

    one, letter = b"\x11" + struct.pack("<d", 1), field(3, b"a")
    head = json.dumps({"parameters": {"length": 3, "binary_data_output": True}, "outputs": [{"name": "text"}],
                       "inputs": [tensor("prompt", "BYTES", [1], parameters={"binary_data_size": 5})]})
    column = field(1, b"x") + field(2, b"FP32") + field(3, b"\1") + field(5, field(6, struct.pack("<f", 1)))
    words = field(1, b"y") + field(2, b"BYTES") + field(3, b"\1") + field(5, field(8, b"a"))
    messages = [
        (0, 0, "\n", {"id": "a", "inputs": [tensor("x", "UINT8", [1, 16], data=[*range(0, 256, 16)])]}),
        (0, 1, "\n", {"data": {"ndarray": [[[0, 9, 10, 255]] * 4] * 2}, "meta": {"puid": "\u00e9"}}),
        (0, 1, "\n", {"binData": base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()}),
        (1, 1, "\n", {"jsonData": {"x": [[0.5, -1e3]], "y": [2]}}),
        (2, 1, "allow_unknown=1\n", {"jsonData": [{"x": 1, "y": "a"}, {"y": "c", "x": None}]}),
        (2, 1, "\n", {"data": {"names": ["y", "x"], "tensor": {"shape": [1, 2], "values": [1, 2]}}}),
        (2, 0, "\ntext/csv", b"x;y\r\n1,5;a\r\n"), (2, 2, "\n", b"json=%7B%22reward%22:1%7D"),
        (3, 0, f"\n{len(head)}", head.encode() + b"\1\0\0\0a"), (3, 1, "length=4&seed=1\ntext/plain", b"a\r\n"),
        (0, 3, "\n", field(1, b"m") + field(5, field(1, b"x") + field(2, b"UINT8") + field(3, b"\x10"))
         + field(7, bytes(16))),
        (2, 3, "\n", field(1, b"m") + field(5, column) + field(5, words) + field(6, field(1, b"class"))),
        (2, 5, "\n", field(3, field(1, b"x") + field(1, b"y") + field(3, values(field(6, values(one, letter)))))),
        (3, 5, "\n", field(2, field(2, field(1, b"length") + field(2, one))) + field(5, b"a")),
        (0, 4, "\n", field(1, b"m")), (0, 6, "\n", b"\x1d" + struct.pack("<f", 1)),
        (0, 7, "\n", field(4, b"inference.A")),
    ]
    return [bytes([kind, route]) + f"{lines}\n".encode()
            + (body if isinstance(body, bytes) else json.dumps(body).encode()) for kind, route, lines, body in messages]


def examples(name):
    return [path.read_bytes() for path in sorted(EXAMPLES.glob(f"*/{name}"))]


SEEDS = {
    "data": data(),
    "form": [FORM],
    "manifest": [MANIFEST, *examples("manifest*.yml")],
    "members": members(),
    "metrics": metrics(),
    "model": examples("model.yml"),
    "onnx": [onnx_files.linear(onnx_files.external("fc.weight", [3, 24], "net.data")), onnx_files.convolutional(1),
             onnx_files.attentive(), onnx_files.attentive(1, [onnx_files.node("Dropout", "p", "r")]),
             onnx_files.miscellany()],
    "request": requests(),
    "server": server(),
    "words": [bytes([parser]) + text.encode() for parser, texts in enumerate(WORDS) for text in texts],
    "zip": [zipped(zipfile.ZIP_STORED), zipped(zipfile.ZIP_DEFLATED)],
}
