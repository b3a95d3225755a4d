"""FfDL's own CLI, replayed: the bytes that it sends, on a bare socket, and as little patience with the replies."""
import base64
import hashlib
import http.client
import io
import json
import os
import socket
import struct
import zipfile
from types import SimpleNamespace
from urllib.parse import urlsplit

JSON, BYTES = "application/json", "application/octet-stream"
VERSION = "version=2017-02-13"

# Its Go types. A list stands for a slice, {str: T} for a map, and a range for an integer of that width.
INT32, INT64 = range(-2**31, 2**31), range(-2**63, 2**63)
ERROR = {"code": INT32, "error": str, "description": str}
NEW_MODEL = {"model_id": str, "location": str}
METRIC = {"type": str, "timestamp": str, "iteration": INT32, "Values": {str: object}}
STATUS = dict.fromkeys(["status", "status_description", "status_message", "error_code", "submitted", "completed"], str)
TRAINING = {"command": str, "cpus": float, "gpus": float, "memory": float, "memory_unit": str, "learners": INT32,
            "input_data": [str], "output_data": [str], "size": str, "events": {"events": [{"type": str}]},
            "training_status": STATUS}
MODEL = {**NEW_MODEL, "name": str, "description": str, "framework": {"name": str, "version": str}, "training": TRAINING,
         "data_stores": [{"data_store_id": str, "type": str, "connection": {str: str}}], "metrics": [METRIC]}
META = {"training_id": str, "user_id": str, "time": INT64, "rindex": INT64}
ANY = {"type": str, "value": str}
RECORDS = {"loglines": {"meta": META, "line": str},
           "emetrics": {"meta": META, "grouplabel": str, "etimes": {str: ANY}, "values": {str: ANY}}}


def as_go(value, kind):
    """What Go's decoder would keep of `value`. It matches names in any case, drops the rest, and converts nothing."""
    if value is None or kind is object:
        return value
    if isinstance(kind, range):
        assert type(value) is int and value in kind, value
    elif isinstance(kind, type):
        assert type(value) in ((int, float) if kind is float else (kind,)), value
    else:
        assert type(value) is type(kind), value
        if isinstance(kind, list):
            return [as_go(item, kind[0]) for item in value]
        if str in kind:
            return {name: as_go(item, kind[str]) for name, item in value.items()}
        fields = {name.lower(): name for name in kind}
        return {field: as_go(item, kind[field]) for name, item in value.items() if (field := fields.get(name.lower()))}
    return value


def decode(data, kind):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")
    return as_go(json.loads(data.decode(), parse_constant=refuse), kind)


def followed_blindly(model):
    """The CLI dies on a job that lacks any of these."""
    assert model["framework"] and model["training"]["training_status"]
    assert model["training"]["memory_unit"] in ("MB", "MiB", "GB", "GiB")
    return model


def zip_as_go(files, spelling=""):
    """Written without seeking, so that each size follows its data. Folders have entries, and nothing is executable."""
    class Pipe(io.BytesIO):
        def seek(self, *where):
            raise OSError

    folders = {name[:name.rindex("/") + 1]: "" for name in files if "/" in name}
    with zipfile.ZipFile(pipe := Pipe(), "w") as archive:
        for name, content in sorted({**folders, **files}.items()):
            entry = zipfile.ZipInfo(spelling + name)
            entry.external_attr = 0o40755 << 16 if entry.is_dir() else 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_STORED if entry.is_dir() else zipfile.ZIP_DEFLATED)
        assert all(entry.flag_bits & 8 for entry in archive.infolist())
    return pipe.getvalue()


class Ffdl:
    def __init__(self, user):
        self.address = urlsplit(user.url)
        name, password = user.login
        self.identity = {"X-Watson-Userinfo": f"bluemix-instance-id={name}"}
        self.login = {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}

    def connect(self, method, target, headers):
        connection = socket.create_connection((self.address.hostname, self.address.port), timeout=120)
        lines = [f"{method} {target} HTTP/1.1", f"Host: {self.address.netloc}", *map(": ".join, headers.items())]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return connection

    def call(self, method, target, headers=None, body=(), accept=JSON, login=True):
        headers = {"User-Agent": "Go-http-client/1.1", "Accept": accept, **(self.login if login else {}),
                   **(headers or {}), **self.identity, "Accept-Encoding": "gzip"}
        with self.connect(method, target, headers) as connection, http.client.HTTPResponse(connection) as reply:
            for piece in body:
                connection.sendall(piece)
            reply.begin()
            return SimpleNamespace(status=reply.status, headers=reply.headers, body=reply.read())

    def json(self, status, kind, *request):
        reply = self.call(*request)
        assert (reply.status, reply.headers.get_content_type()) == (status, JSON), reply.body
        return decode(reply.body, kind)

    def bytes(self, target, login=True):
        reply = self.call("GET", target, accept=BYTES, login=login)
        assert (reply.status, reply.headers.get_content_type()) == (200, BYTES), reply.body
        return reply.body

    def post(self, manifest, model, order=1):
        """Each write to the form is a chunk of its own."""
        boundary, writes = os.urandom(30).hex(), []
        parts = [("manifest", "manifest.yml", manifest.encode()), ("model_definition", "dlaas417209853", model)]
        for name, filename, content in parts[::order]:
            writes.append((b"\r\n" if writes else b"") + (
                f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="{filename}"\r\n'
                f"Content-Type: {BYTES}\r\n\r\n").encode())
            writes += [content[at:at + 32768] for at in range(0, len(content), 32768)]
        writes += [f"\r\n--{boundary}--\r\n".encode(), b""]
        headers = {"Transfer-Encoding": "chunked", "Content-Type": f"multipart/form-data; boundary={boundary}"}
        return self.call("POST", f"/v1/models?{VERSION}", headers, [b"%x\r\n%s\r\n" % (len(w), w) for w in writes])

    def train(self, manifest, model, order=1):
        reply = self.post(manifest, model, order)
        assert (reply.status, reply.headers.get_content_type()) == (201, JSON), reply.body
        job = reply.headers["Location"].removeprefix("/v1/models/")
        assert decode(reply.body, NEW_MODEL) == {"model_id": job, "location": f"/v1/models/{job}"}
        return job

    def list(self):
        return [followed_blindly(model)
                for model in self.json(200, {"models": [MODEL]}, "GET", f"/v1/models?{VERSION}")["models"]]

    def show(self, job):
        return followed_blindly(self.json(200, MODEL, "GET", f"/v1/models/{job}?{VERSION}"))

    def halt(self, job, status=202):
        return self.json(status, NEW_MODEL if status == 202 else ERROR, "PATCH", f"/v1/models/{job}?{VERSION}",
                         {"Content-Length": "18", "Content-Type": JSON}, [b'{"status":"halt"}\n'])

    def delete(self, job, status=200):
        return self.json(status, NEW_MODEL if status == 200 else ERROR, "DELETE", f"/v1/models/{job}?{VERSION}",
                         {"Content-Type": JSON})

    def download(self, job, what):
        return self.bytes(f"/v1/models/{job}/{what}?{VERSION}")

    def logs(self, job, what="logs"):
        self.show(job)
        version = VERSION if what == "logs" else "version=2017-06-07"
        return self.bytes(f"/v1/models/{job}/{what}?follow=false&{version}", login=False)

    def records(self, job, what, pagesize, pos=0):
        """While it has fewer than `pagesize`, it asks again for what is later than the last, until a page is empty."""
        records, since = [], ""
        while len(records) < pagesize:
            query = f"pagesize={pagesize}&pos={pos}&searchType=TERM{since}&version=2017-10-01"
            page = self.json(200, {"models": [RECORDS[what]]}, "GET", f"/v1/logs/{job}/{what}?{query}")["models"]
            if not page:
                break
            records += page
            since = f"&since_time={page[-1]['meta']['time'] + 1}"
        return records

    def follow(self, job, what="logs"):
        """The text messages of a websocket, up to a normal close."""
        self.show(job)
        key = base64.b64encode(os.urandom(16))
        proof = base64.b64encode(hashlib.sha1(key + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest()).decode()
        headers = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": key.decode(),
                   "Origin": "http://localhost/", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Protocol": "ws",
                   **self.login, **self.identity}
        with self.connect("GET", f"/v1/models/{job}/{what}?version=2017-03-17", headers) as connection, \
                connection.makefile("rb") as stream:
            assert stream.readline().split()[:2] == [b"HTTP/1.1", b"101"]
            reply = http.client.parse_headers(stream)
            assert (reply["Upgrade"].lower(), reply["Connection"].lower()) == ("websocket", "upgrade")
            assert (reply["Sec-WebSocket-Accept"], reply["Sec-WebSocket-Extensions"]) == (proof, None)
            assert reply["Sec-WebSocket-Protocol"] in (None, "ws")
            while True:
                kind, length = stream.read(2)
                assert length < 128, "a server masks nothing"
                if length >= 126:
                    length = int.from_bytes(stream.read(2 if length == 126 else 8), "big")
                payload = stream.read(length)
                if kind == 0x88:
                    assert struct.unpack_from(">H", payload) == (1000,)
                    return
                assert kind in (0x81, 0x89), "only whole texts, and pings"
                if kind == 0x81:
                    yield payload
