"""The cluster's API server without kubectl, which is slow to start; nodes that are registered there but have no
kubelet; and a proxy that stands before it and spoils chosen exchanges."""
import http.client
import http.server
import itertools
import json
import re
import socket
import ssl
import threading
import uuid
from contextlib import ExitStack, suppress
from datetime import datetime, timezone

import requests

from cluster import PATIENCE
from stack import wait_until

HOST, PORT = "127.0.0.1", 6443
POOL = "ffdl-test/pool"  # the label and the taint of registered nodes, which keep every other pod off them


class Admin(requests.Session):
    def __init__(self, cluster):
        super().__init__()
        self.pki = cluster.folder / "pki"
        self.trust_env = False
        self.verify, self.cert = str(self.pki / "ca.crt"), (str(self.pki / "admin.crt"), str(self.pki / "admin.key"))

    def call(self, method, path, body=None):
        kind = "merge-patch+json" if method == "PATCH" else "json"
        reply = self.request(method, f"https://{HOST}:{PORT}{path}", data=body and json.dumps(body),
                             headers={"Content-Type": f"application/{kind}"}, timeout=PATIENCE)
        assert reply.ok, (method, path, reply.text)
        return reply.json()

    def items(self, namespace, resource, selector=""):
        group = "apis/networking.k8s.io" if resource == "networkpolicies" else "api"
        return self.call("GET", f"/{group}/v1/namespaces/{namespace}/{resource}?labelSelector={selector}")["items"]

    def objects_of(self, namespace, job):
        return [f"{resource}/{item['metadata']['name']}"
                for resource in ("pods", "secrets", "services", "persistentvolumeclaims", "networkpolicies")
                for item in self.items(namespace, resource, f"training_id={job}")]


class Pool(ExitStack):
    """Registered nodes. The cluster's scheduler binds pods to them as to any other, but nothing runs there."""

    def __init__(self, cluster):
        super().__init__()
        self.admin, self.name = self.enter_context(Admin(cluster)), f"{cluster.tag}-{uuid.uuid4().hex[:6]}"
        self.settings = {"node_selector": {POOL: self.name}, "tolerations": [{"key": POOL, "value": self.name}]}
        self.round = 0  # the platform remembers a node that has failed it, so no name is used twice
        self.beating, stopped = set(), threading.Event()
        self.callback(self.clear)
        self.callback(stopped.set)
        threading.Thread(target=self.beat, args=(self.enter_context(Admin(cluster)), stopped), daemon=True).start()

    @staticmethod
    def condition(ready):
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        return {"conditions": [{"type": "Ready", "status": ready, "lastHeartbeatTime": now}]}

    def beat(self, admin, stopped):
        while not stopped.wait(20):
            for name in list(self.beating):
                with suppress(AssertionError):  # it has just been removed
                    admin.call("PATCH", f"/api/v1/nodes/{name}/status", {"status": self.condition("True")})

    def add(self, *names, cpus=4, gpus=0, card=None, taint=None):
        """Gives their full names once the cluster has taken away the taint that every new node has."""
        names = [f"{self.name}-{self.round}{name}" for name in names]
        size = {"cpu": str(cpus), "memory": "64Gi", "pods": "110", "nvidia.com/gpu": str(gpus)}
        labels = {POOL: self.name, **({"nvidia.com/gpu.product": card} if card else {})}
        taints = [{"key": key, "value": self.name, "effect": "NoSchedule"} for key in (POOL, taint) if key]
        for name in names:
            self.admin.call("POST", "/api/v1/nodes", {
                "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints},
                "status": {"capacity": size, "allocatable": size, **self.condition("True")}})
        self.beating.update(names)
        for name in names:
            wait_until(lambda: self.admin.call("GET", f"/api/v1/nodes/{name}")["spec"]["taints"] == taints, PATIENCE,
                       f"{name} to be ready")
        return names

    def silence(self, name):
        """What the cluster does to a node whose kubelet it no longer hears."""
        self.beating.discard(name)
        self.admin.call("PATCH", f"/api/v1/nodes/{name}/status", {"status": self.condition("Unknown")})

    def clear(self):
        self.beating.clear()
        self.round += 1
        self.admin.call("DELETE", f"/api/v1/nodes?labelSelector={POOL}={self.name}")


def refuse(status, **headers):
    def fault(exchange):
        exchange.answer(status, [json.dumps({"code": status, "message": "injected"}).encode()], **headers)
    return fault


def lose_reply(exchange):
    with exchange.forward() as reply:
        reply.read()


def expire_version(exchange):
    """As the server ends such a watch. A new cluster still has all its history, so it would not do so itself."""
    status = {"kind": "Status", "status": "Failure", "code": 410, "reason": "Expired", "message": "too old"}
    exchange.answer(200, [json.dumps({"type": "ERROR", "object": status}).encode() + b"\n"])


class Exchange(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        proxy, line = self.server, f"{self.command} {self.path}"
        self.close_connection = True
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with proxy.lock:
            proxy.requests.append((line, self.headers.get("Authorization", "").removeprefix("Bearer ")))
            found = next((entry for entry in proxy.faults if re.search(entry[0], line)), None)
            if found:
                proxy.faults.remove(found)
            proxy.open.add(self)
        with suppress(OSError, http.client.HTTPException):
            if not proxy.away:
                (found[1] if found else Exchange.relay)(self)
        with proxy.lock:
            proxy.open.discard(self)

    do_GET = do_POST = do_DELETE = serve

    def answer(self, status, pieces, **headers):
        """libcurl would itself repeat a request that fails on a kept connection, and hide the retries under test."""
        self.send_response_only(status)
        for name, value in {**headers, "Transfer_Encoding": "chunked", "Connection": "close"}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for piece in itertools.chain(pieces, [b""]):
            if "watch=true" in self.path:
                self.server.events_flow.wait()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def forward(self):
        connection = http.client.HTTPSConnection(HOST, PORT, context=self.server.trust, timeout=PATIENCE)
        connection.request(self.command, self.path, self.body, {**self.headers, "Connection": "close"})
        return connection.getresponse()

    def relay(self):
        with self.forward() as reply:
            self.answer(reply.status, iter(reply.read1, b""))


class Proxy(http.server.ThreadingHTTPServer):
    """It passes on the caller's token, and has no credentials of its own."""

    request_queue_size = 64

    def __init__(self, cluster):
        super().__init__((HOST, 0), Exchange)
        pki, own = cluster.folder / "pki", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        own.load_cert_chain(pki / "server.crt", pki / "server.key")
        self.socket = own.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.trust = ssl.create_default_context(cafile=pki / "ca.crt")
        self.url = f"https://{HOST}:{self.server_port}"
        self.lock, self.requests, self.faults, self.open, self.away = threading.Lock(), [], [], set(), False
        self.events_flow = threading.Event()  # while it is clear, every watch lags
        self.events_flow.set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A caller that hangs up is no news."""

    def inject(self, pattern, fault, times=1):
        """Spoils the next requests in whose "METHOD target" the pattern is found."""
        with self.lock:
            self.faults += [(pattern, fault)] * times

    def seen(self, pattern):
        """The token of each such request."""
        return [token for line, token in self.requests if re.search(pattern, line)]

    def cut(self):
        with self.lock:
            for exchange in self.open:
                with suppress(OSError):
                    socket.socket.shutdown(exchange.connection, socket.SHUT_RDWR)

    def mend(self):
        self.away, self.faults = False, []
        self.events_flow.set()
