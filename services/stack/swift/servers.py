"""Swift's four servers as green threads of one process, with one copy of everything on one device.

Only the proxy has a port. The account, container and object servers ask for no credentials, so they listen on Unix
sockets in the private folder.
"""
import array
import contextlib
import json
import os
import socket
import time
from typing import Any

import eventlet
import eventlet.wsgi
from swift.account.server import AccountController
from swift.common import bufferedhttp, utils
from swift.common.http_protocol import SwiftHttpProtocol
from swift.common.middleware import catch_errors, copy, dlo, gatekeeper, healthcheck, listing_formats, slo, tempauth
from swift.common.middleware.s3api import s3api
from swift.common.ring import RingData
from swift.container.server import ContainerController
from swift.obj.diskfile import BaseDiskFileManager
from swift.obj.server import ObjectController
from swift.proxy.server import Application

from users import App, Environ, with_users_keys

DEVICE = "device"
CHUNK_BYTES = str(256 << 10)
CONF = {
    "swift_dir": ".",
    "devices": ".",
    "mount_check": "false",
    "log_level": "WARNING",
    "log_requests": "false",
    "account_autocreate": "true",
    # With no other replica to turn to, a slow or failing server is waited for and asked again.
    "conn_timeout": "60",
    "node_timeout": "300",
    "error_suppression_interval": "0",
    # A write is acknowledged only once it is listed, as S3 promises.
    "container_update_timeout": "300",
    "client_chunk_size": CHUNK_BYTES,
    "object_chunk_size": CHUNK_BYTES,
    "network_chunk_size": CHUNK_BYTES,
    "disk_chunk_size": CHUNK_BYTES,
}
ACCOUNT = "test"
PLATFORM_USER = "ffdl-platform"
DEMO_USERS = {"test": "test", "tester": "testing"}
DEMO_CLOSED = "../demo-closed"  # while this file is there, only the platform's user can log in
S3 = {"location": "us-east-1", "dns_compliant_bucket_names": "false", "max_upload_part_num": "10000"}


class Cache:
    """What Swift asks of memcached: tokens, and what it knows of accounts and containers."""

    LIMIT = 10_000

    def __init__(self) -> None:
        self.entries: dict[str, tuple[float, str]] = {}

    def get(self, key: str, **options: Any) -> Any:
        expiry, value = self.entries.get(key, (0.0, ""))
        return json.loads(value) if time.monotonic() < expiry else None

    def set(self, key: str, value: Any, **options: Any) -> None:
        self.delete(key)
        if len(self.entries) >= self.LIMIT:
            self.delete(next(iter(self.entries)))
        self.entries[key] = (time.monotonic() + (options.get("time") or float("inf")), json.dumps(value))

    def delete(self, key: str) -> None:
        self.entries.pop(key, None)


def with_cache(app: App) -> App:
    cache = Cache()
    return lambda environ, start_response: app({**environ, "swift.cache": cache}, start_response)


def with_bare_keys(app: App) -> App:
    """tempauth knows only access keys of the form account:user, so the account is put before any other."""
    def call(environ: Environ, start_response: Any) -> Any:
        details = environ.get("s3api.auth_details")
        if details and ":" not in details["access_key"]:
            key = details["access_key"]
            details["access_key"] = f"{ACCOUNT}:{key}"
            environ["PATH_INFO"] = environ["PATH_INFO"].replace(f"/v1/{key}", f"/v1/{ACCOUNT}:{key}", 1)
        return app(environ, start_response)
    return call


def with_logins(app: App) -> App:
    keys = {**DEMO_USERS, PLATFORM_USER: os.environ["FFDL_STORE_SECRET_KEY"]}
    users = {f"user_{ACCOUNT}_{user}": f"{key} .admin" for user, key in keys.items()}
    auth = tempauth.filter_factory(CONF, **users)(app)
    everyone = auth.users
    platform = {name: user for name, user in everyone.items() if name == f"{ACCOUNT}:{PLATFORM_USER}"}

    def call(environ: Environ, start_response: Any) -> Any:
        admitted = platform if os.path.exists(DEMO_CLOSED) else everyone
        if admitted is not auth.users:
            auth.users = admitted
            environ["swift.cache"].entries.clear()  # or the tokens that were given out would go on working
        return auth(environ, start_response)
    return call


def make_proxy() -> App:
    pipeline = [
        catch_errors.filter_factory(CONF),
        gatekeeper.filter_factory(CONF),
        healthcheck.filter_factory(CONF),
        with_cache,
        listing_formats.filter_factory(CONF),
        s3api.filter_factory(CONF, **S3),
        lambda app: with_users_keys(app, f"{ACCOUNT}:{PLATFORM_USER}"),
        with_bare_keys,
        with_logins,
        copy.filter_factory(CONF),
        slo.filter_factory(CONF, max_manifest_segments=S3["max_upload_part_num"]),
        dlo.filter_factory(CONF),
    ]
    app = proxy = Application(CONF)
    for wrap in reversed(pipeline):
        app._pipeline_final_app = proxy  # as Swift's own loader does; middleware reads container details through it
        app = wrap(app)
    outermost: App = app
    return outermost


def write_ring(kind: str) -> None:
    """A ring of one partition, whose one server has the name of its socket for an address."""
    device = {"id": 0, "region": 1, "zone": 1, "ip": f"{kind}.socket", "port": 1, "device": DEVICE, "weight": 1}
    RingData([array.array("H", [0])], [device], part_shift=32).save(f"{kind}.ring.gz")


def connect_to_back_end(connection: Any) -> None:
    connection._connected_time = time.time()
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(connection.host)


def listen_as_back_end(kind: str) -> socket.socket:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(f"{kind}.socket")
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{kind}.socket")
    listener.listen(socket.SOMAXCONN)
    return listener


def serve(listener: socket.socket, app: App) -> None:
    server = eventlet.spawn(eventlet.wsgi.server, listener, app, utils.NullLogger(), protocol=SwiftHttpProtocol,
                            socket_timeout=60, capitalize_response_headers=False, debug=False)
    server.link(lambda ended: os._exit(1))  # better to be started again than to run with a server missing


def start(listener: socket.socket) -> None:
    """Starts the servers, which run whenever the calling thread sleeps."""
    bufferedhttp.BufferedHTTPConnection.connect = connect_to_back_end
    # Each write would add to a file that only a replicator reads and empties.
    BaseDiskFileManager.invalidate_hash = staticmethod(lambda folder: None)
    os.makedirs(DEVICE, exist_ok=True)
    back_ends = {"account": AccountController, "container": ContainerController, "object": ObjectController}
    for kind, controller in back_ends.items():
        write_ring(kind)
        serve(listen_as_back_end(kind), controller(CONF))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    serve(listener, make_proxy())
