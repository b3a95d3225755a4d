"""A proxy on loopback that stands before a real store and spoils chosen exchanges."""
import http.client
import http.server
import re
import ssl
import threading
from dataclasses import dataclass, field, replace
from typing import Any, Callable
from urllib.parse import urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes = field(repr=False)


@dataclass
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    cut_at: int | None = None  # the connection closes after this many bytes of the body


Forward = Callable[[Request], Reply]
Fault = Callable[[Request, Forward], Reply | None]  # None closes the connection with no reply


def refuse(status: int, code: str, padding: bytes = b"") -> Fault:
    return lambda request, forward: Reply(status, padding + f"<Error><Code>{code}</Code></Error>".encode())


def cut(at: int) -> Fault:
    def fault(request: Request, forward: Forward) -> Reply:
        reply = forward(request)
        reply.cut_at = at
        return reply
    return fault


def flip(body: bytes) -> bytes:
    return body[:-1] + bytes([body[-1] ^ 1])


def damage_request(request: Request, forward: Forward) -> Reply:
    return forward(replace(request, body=flip(request.body)))


def damage_reply(request: Request, forward: Forward) -> Reply:
    reply = forward(request)
    return replace(reply, body=flip(reply.body))


def lose_reply(request: Request, forward: Forward) -> None:
    forward(request)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "FaultProxy"

    def relay(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() != "expect"}
        request = Request(self.command, self.path, headers, self.rfile.read(length))
        reply = self.server.answer(request) if len(request.body) == length else None
        # libcurl would itself repeat a request that fails on a kept connection, and hide the retries under test.
        self.close_connection = True
        if reply:
            self.send_response_only(reply.status)
            size = reply.headers.get("content-length", 0) if self.command == "HEAD" else len(reply.body)
            for name, value in {**reply.headers, "content-length": size, "connection": "close"}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else reply.body[:reply.cut_at])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def do_CONNECT(self) -> None:
        """Notes where a tunnel should lead, and then serves it as any other connection."""
        self.server.requests.append(Request(self.command, self.path, {}, b""))
        self.send_response_only(200)
        self.end_headers()
        self.close_connection = False


class FaultProxy(http.server.ThreadingHTTPServer):
    def __init__(self, store_url: str, tls: ssl.SSLContext | None = None, address: str = "127.0.0.1") -> None:
        super().__init__((address, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.store = urlsplit(store_url).netloc
        self.url = f"{'https' if tls else 'http'}://{address}:{self.server_port}"
        self.requests: list[Request] = []
        self.faults: list[tuple[str, Fault]] = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception: Any) -> None:
        self.shutdown()
        self.server_close()

    def inject(self, pattern: str, fault: Fault, times: int = 1) -> None:
        """Spoils the next requests in whose "METHOD target" the pattern is found."""
        self.faults += [(pattern, fault)] * times

    def seen(self, pattern: str) -> list[Request]:
        return [request for request in self.requests if re.search(pattern, f"{request.method} {request.target}")]

    def answer(self, request: Request) -> Reply | None:
        self.requests.append(Request(request.method, request.target, dict(request.headers), request.body[:4096]))
        for index, (pattern, fault) in enumerate(self.faults):
            if re.search(pattern, f"{request.method} {request.target}"):
                del self.faults[index]
                return fault(request, self.forward)
        return self.forward(request)

    def forward(self, request: Request) -> Reply:
        connection = http.client.HTTPConnection(self.store, timeout=60)
        try:
            connection.request(request.method, request.target, request.body, request.headers)
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            headers.pop("transfer-encoding", None)
            return Reply(response.status, response.read(), headers)
        finally:
            connection.close()
