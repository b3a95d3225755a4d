"""TLS, and the limits that keep one client from taking every connection."""
import http.client
import json
import select
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import websocket

from machine import descriptors, status_number
from stack import psql, wait_until
from team import another_api, api_command, platform
from test_logs import FOLLOW
from test_parts import Parts
from test_sessions import sign_in
from user import User

LOGIN = "Basic dGVzdC11c2VyOnRlc3Q="


def make_pair(folder, name, *signer):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost", "-keyout", f"{name}.key",
                    "-out", f"{name}.pem", *signer], cwd=folder, check=True, capture_output=True)


def configure(folder):
    make_pair(folder, "the authority")
    for name in ["first", "second"]:
        make_pair(folder, name, "-CA", "the authority.pem", "-CAkey", "the authority.key")
    for kind in ["pem", "key"]:
        shutil.copy(folder / f"first.{kind}", folder / f"served.{kind}")
    return "api: " + json.dumps({"tls": {"certificate": f"{folder}/served.pem", "key": f"{folder}/served.key",
                                         "authority": f"{folder}/the authority.pem"}})


class SecureUser(User):
    def call(self, method, path, **options):
        return super().call(method, path, verify=self.stack.env["FFDL_CA_FILE"], **options)


@pytest.fixture(scope="module")
def secure():
    with platform(configure) as stack:
        yield stack


@pytest.fixture
def user(secure):
    with SecureUser(secure) as someone:
        yield someone


def connect(user, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", urlsplit(user.url).port), timeout=60, source_address=(source, 0))


def shake_hands(user, connection):
    context = ssl.create_default_context(cafile=user.stack.env["FFDL_CA_FILE"])
    return context.wrap_socket(connection, server_hostname="localhost")


def served_name(user):
    with shake_hands(user, connect(user)) as connection:
        return connection.getpeercert()["subject"][0][0][1]


def is_closed(connection):
    with suppress(ConnectionError):
        return bool(select.select([connection], [], [], 0)[0]) and connection.recv(1 << 16) == b""
    return True


def follow(user, job):
    connection = connect(user)
    connection.sendall(FOLLOW.format(job, user.authorization).encode())
    return connection


def test_a_job_its_websocket_its_results_and_a_session_all_go_over_tls(user):
    assert user.url.startswith("https://localhost:")
    job = user.submit("seq -f %0999.0f 1000; head -c 3M /dev/urandom > $RESULT_DIR/big")
    with shake_hands(user, connect(user)) as connection:
        log = websocket.create_connection(f"wss{user.url[5:]}/v1/models/{job}/logs", header={"Authorization": LOGIN},
                                          socket=connection, skip_utf8_validation=True)
        lines = list(iter(log.recv, ""))
    assert "".join(lines).encode() == user.log(job) and f"{1000:0999}\n" in lines
    assert len(user.results(job)["big"]) == 3 << 20
    assert job in user.cli("list").stdout
    assert sign_in(user).headers["Set-Cookie"].endswith("; Secure")


def test_a_client_that_is_set_up_wrongly_is_told_how(user):
    plain = user.url.replace("https:", "http:")
    with another_api(user, "{}") as without_tls:
        for env, words in [({"DLAAS_URL": plain}, "write https://"),
                           ({"FFDL_CA_FILE": ""}, "FFDL_CA_FILE the certificate"),
                           ({"FFDL_CA_FILE": "/missing.pem"}, "cannot read FFDL_CA_FILE"),
                           ({"DLAAS_URL": user.url.replace("localhost", "127.0.0.1")}, "the name in its certificate"),
                           ({"DLAAS_URL": without_tls.url.replace("http:", "https:")}, "down to its https")]:
            result = user.cli("list", **env)
            assert result.returncode == 1 and words in result.stderr, result.stderr
    for path, status in [("/health", 200), ("/internal/v1/cue", 401), ("/", 400), ("/v1/models", 400)]:
        with closing(http.client.HTTPConnection("127.0.0.1", urlsplit(plain).port)) as client:
            client.request("GET", path, headers={"Authorization": LOGIN})
            assert client.getresponse().status == status


def test_an_api_that_is_set_up_wrongly_says_how(secure):
    folder = secure.state.parent
    for certificate, key, words in [("first.pem", "second.key", "second.key is not the key of the certificate"),
                                    ("none.pem", "first.key", "none.pem"), ("first.pem", "none.key", "the TLS key"),
                                    ("first.key", "first.pem", "first.key holds no certificate"),
                                    ("first.pem", "first.pem", "first.pem holds no private key")]:
        command, env, _ = api_command(secure, folder / "wrong.yml",
                                      f"{{tls: {{certificate: {folder / certificate}, key: {folder / key}}}}}")
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert result.returncode == 1 and words in result.stderr, result.stderr


def test_a_renewed_certificate_is_served_once_its_key_has_come_too(user):
    folder = user.stack.state.parent
    with shake_hands(user, connect(user)) as earlier:
        shutil.copy(folder / "second.pem", folder / "served.pem")
        assert served_name(user) == "first" and "is not the key" in (folder / "state/log/api.log").read_text()
        shutil.copy(folder / "second.key", folder / "served.key")
        assert served_name(user) == "second"
        earlier.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        assert b" 200 " in earlier.recv(1000)


def test_a_handshake_that_stalls_leaves_the_server_asleep(user):
    api = user.stack.pid("api")
    with connect(user) as stalled:
        stalled.sendall(b"\x16\x03\x01")
        user.get("/health")
        wait_until(lambda: all("\tS" in (task / "status").read_text().split("State:")[1][:2]
                               for _ in range(20) for task in Path(f"/proc/{api}/task").iterdir()), 30, "it to sleep")
        assert not is_closed(stalled)


def test_runners_can_reach_the_api_over_tls_too(secure, folder):
    with Parts(secure, folder) as parts:
        url = parts.env["FFDL_API_URL"] = f"https://localhost:{parts.port}"
        parts.env["FFDL_CA_FILE"] = secure.env["FFDL_CA_FILE"]
        assert parts.run("migrate").returncode == 0
        parts.start_api("--config", secure.config)
        parts.start("scheduler", "--config", secure.config)
        user = SecureUser(SimpleNamespace(env={**secure.env, "DLAAS_URL": url}))
        wait_until(lambda: psql(parts.env["FFDL_DATABASE_URL"], "TABLE nodes"), 60, "the scheduler")
        assert user.run("echo $FFDL_CA_FILE-ran") == ["-ran"]


def test_headers_or_a_body_that_trickle_are_cut_off_but_a_follower_may_wait(user):
    job = user.submit("echo on; sleep 600")
    user.await_output(job, "on")
    with another_api(user, "{connections: {idle: 1s}}") as there, ExitStack() as held:
        follower = held.enter_context(follow(there, job))
        silent, headers, body = (held.enter_context(connect(there)) for _ in range(3))
        headers.sendall(b"GET /health HTTP/1.1\r\nX-Slow: ")
        body.sendall(b"POST /v1/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8000\r\n\r\n")

        def all_closed():
            for connection in (headers, body):
                with suppress(ConnectionError):
                    connection.send(b"x")
            return all(map(is_closed, (silent, headers, body)))

        wait_until(all_closed, 60, "the slow connections to be closed")
        assert follower.recv(1 << 16).startswith(b"HTTP/1.1 200") and not is_closed(follower)


def test_neither_a_stranger_nor_a_user_can_take_every_connection(user):
    job = user.submit("sleep 600")
    with another_api(user, "{connections: {total: 32, per_address: 8, per_user: 6}}") as there, ExitStack() as held:
        followers = [held.enter_context(follow(there, job)) for _ in range(6)]
        assert all(connection.recv(1 << 16).startswith(b"HTTP/1.1 200") for connection in followers)
        refusal = there.call("GET", "/v1/models")
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, "1") and "6 requests" in refusal.text
        followers.pop().close()
        wait_until(lambda: there.call("GET", "/v1/models").ok, 60, "the follower to be missed")

        bystander = held.enter_context(connect(there, "127.0.0.2"))
        flood = [held.enter_context(connect(there, "127.0.0.3")) for _ in range(200)]
        assert there.call("GET", "/v1/models").ok
        wait_until(lambda: sum(map(is_closed, flood)) >= 200 - 32, 60, "the flood to give way")
        assert not any(map(is_closed, [bystander, *followers]))


def test_followers_that_never_read_and_a_thousand_that_drop_leave_nothing_behind(user):
    job = user.submit("head -c 10M /dev/zero | tr '\\0' x | fold -w 4000; echo; echo end; sleep 600", cpus=2)
    wait_until(lambda: "end" in user.get(f"/v1/logs/{job}/loglines?pos=-1&pagesize=1").text, 300, "the log")
    with another_api(user, "{}") as there, ExitStack() as held:
        api = there.server.pid
        there.status(job)
        open_before, memory_before = descriptors(api), status_number(api, "VmHWM")
        stuck = [held.enter_context(socket.socket()) for _ in range(100)]
        for connection in stuck:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            connection.connect(("127.0.0.1", urlsplit(there.url).port))
            connection.sendall(FOLLOW.format(job, there.authorization).encode())
        for _ in range(1000):
            follow(there, job).close()
        assert there.status(job)["status"] == "PROCESSING"
        assert all(connection.recv(12) == b"HTTP/1.1 200" for connection in stuck)
        held.close()
        spare = 16  # each worker may have connected to the database and the store meanwhile
        wait_until(lambda: descriptors(api) <= open_before + spare, 60, "the sockets to be closed")
        assert status_number(api, "VmHWM") - memory_before < 100 << 10  # KiB; they are owed 1,000 MiB
