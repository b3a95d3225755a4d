"""What all three drivers must do, on the local store, and what is Swift's alone. tests/stores has the slow part."""
import hashlib
import json
import re
import select
import socket
import uuid
from dataclasses import replace

import pytest

from fault_proxy import FaultProxy, Reply, cut, damage_reply, damage_request, refuse
from store_client import DATA, LOCAL, Client
from swift_client import Swift

each_protocol = pytest.mark.parametrize("client", LOCAL, indirect=True)
through_swift = pytest.mark.parametrize("client", ["swift"], indirect=True)


@pytest.fixture
def swift(stack):
    return Swift(stack)


@pytest.fixture
def proxy(stack):
    with FaultProxy(stack.env["AWS_ENDPOINT_URL"]) as proxy:
        yield proxy


@pytest.fixture
def client(request, proxy, folder):
    client = Client(proxy.url, f"bucket_{uuid.uuid4().hex}", folder, allow="127.0.0.1", **LOCAL[request.param])
    client.call("bucket")
    proxy.requests.clear()
    return client


@pytest.fixture
def closed():
    """The URL of a listener of our own that the guard does not allow, and that nothing may connect to."""
    with socket.create_server(("127.0.0.2", 0)) as listener:
        yield "http://%s:%d" % listener.getsockname()
        assert not select.select([listener], [], [], 0)[0]


@each_protocol
def test_a_transfer_that_is_damaged_or_cut_is_made_again(client, proxy):
    proxy.inject("PUT", damage_request)
    client.put("k", DATA)
    assert len(proxy.seen("PUT")) == 2
    size, _, etag, _ = client.stat("k")
    assert (int(size), etag) == (len(DATA), hashlib.md5(DATA).hexdigest())
    proxy.inject("GET .*/k$", cut(100_000))
    proxy.inject("GET .*/k$", damage_reply)
    assert client.call("get", "k", etag=etag, count=size) == DATA
    assert [request.headers.get("range") for request in proxy.seen("GET .*/k$")] == [None, "bytes=100000-", None]
    proxy.inject("GET .*/k$", damage_reply, times=3)
    assert "keeps arriving damaged" in client.failure("get", "k") and client.output.read_bytes() == b""
    assert client.failure("get", "k", etag="0" * 32, count=size).startswith("CONFLICT")


@each_protocol
def test_an_object_that_is_replaced_during_every_download_is_given_up_with_the_cause(client, proxy):
    client.put("k", DATA)
    for fault in [cut(100_000), refuse(412, "PreconditionFailed")] * 3:
        proxy.inject("GET .*/k$", fault)
    message = client.failure("get", "k")
    assert message.startswith("UNAVAILABLE") and "keeps changing, or must be uploaded again: " in message
    assert client.output.read_bytes() == b"" and not proxy.faults


@each_protocol
def test_a_probe_tells_the_usual_mistakes_apart(client):
    assert client.call("probe") == b"empty"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        message = client.failure("probe", endpoint="http://%s:%d" % deaf.getsockname(), seconds=0.2)
    assert message.startswith("UNAVAILABLE")
    message = client.failure("probe", secret="hunter2")
    assert message.startswith("FORBIDDEN") and "hunter2" not in message
    assert client.failure("probe", bucket="absent").startswith("NOT_FOUND")


@each_protocol
def test_a_listing_with_a_key_outside_the_prefix_or_an_impossible_size_is_refused(client, proxy):
    def swap(old, new):
        def fault(request, forward):
            reply = forward(request)
            return replace(reply, body=re.sub(old, new, reply.body))
        return fault

    client.put("inside", DATA)
    size = -1 if client.options.get("protocol") == "swift" else 2**64 - 1
    for fault in swap(b"inside", b"a"), swap(rb"(?<=[ >])300000\b", b"%d" % size):
        proxy.inject("GET .*prefix=in", fault)
        assert re.match("INVALID.*entry.* of the listing", client.failure("list", "in"))
    assert client.keys("in") == ["inside"]


@each_protocol
def test_the_guard_holds_for_an_endpoint_and_no_redirect_is_followed(client, proxy, closed):
    message = client.failure("list", endpoint=closed)
    assert message.startswith("INVALID") and "127.0.0.2, a loopback address" in message and "allow_addresses" in message
    proxy.inject("", lambda request, forward: Reply(307, b"", {"location": closed}))
    assert client.failure("list").startswith("INVALID") and len(proxy.requests) == 1


@pytest.mark.parametrize("client", ["s3", "v2"], indirect=True)
def test_a_proxy_is_asked_only_for_an_address_that_the_guard_has_passed(client, proxy):
    """Loopback never goes through a proxy, so the endpoint is the mock's own port at another name for this machine."""
    there = f"0.0.0.0:{proxy.server_port}"
    through = {"endpoint": f"http://{there}", "variables": {"http_proxy": proxy.url}}
    assert "an unspecified address" in client.failure("probe", **through) and not proxy.requests
    assert client.call("probe", allow="0.0.0.0", **through) == b"empty"
    assert [request.target for request in proxy.seen("CONNECT")] == [there]


@through_swift
def test_the_guard_holds_for_the_account_that_a_login_names(client, proxy, closed):
    proxy.inject("/auth/", lambda request, forward: Reply(200, b"", {"x-storage-url": closed, "x-auth-token": "t"}))
    message = client.failure("list")
    assert message.startswith("INVALID") and closed in message and "a loopback address" in message


@through_swift
def test_an_expired_token_is_renewed_once(client, proxy):
    def expire(request, forward):
        return forward(replace(request, headers={**request.headers, "x-auth-token": "AUTH_tk0"}))

    proxy.inject("PUT .*/b$", expire)
    client.fill(["a", "b", "c"])
    assert len(proxy.seen("/auth/")) == 2 and client.dump() == {"a": "a", "b": "b", "c": "c"}
    proxy.inject("GET /v1/", expire, times=2)
    assert client.failure("list").startswith("FORBIDDEN")


@through_swift
def test_a_deletion_that_a_write_has_overtaken_is_made_again(client, proxy):
    client.put("k", DATA)
    proxy.inject("DELETE", lambda request, forward: Reply(409, b""))
    client.call("delete", "k")
    assert len(proxy.seen("DELETE")) == 2 and client.keys() == []


@through_swift
def test_other_programs_large_objects_are_read_and_only_true_segments_are_deleted(client, swift):
    bucket, segments = client.bucket, client.bucket + "_segments"
    swift.call("PUT", segments)
    for path in f"{segments}/d/1", f"{segments}/d/2", f"{segments}/s", f"{bucket}/plain":
        swift.call("PUT", path, path[-1].encode())
    swift.call("PUT", f"{bucket}/dynamic", headers={"X-Object-Manifest": f"{segments}/d/"})
    manifest = json.dumps([{"path": f"/{segments}/s"}, {"path": f"/{bucket}/plain"}])
    swift.call("PUT", f"{bucket}/static", manifest.encode(), query="multipart-manifest=put")
    assert client.dump() == {"dynamic": "12", "plain": "n", "static": "sn"}
    assert client.call("read", "dynamic", etag=client.stat("dynamic")[2], offset=1, count=1) == b"2"
    assert client.call("get", "dynamic", protocol="s3", user="test", secret="test") == b"12"
    client.call("delete", "static")
    assert list(swift.listing(segments)) == ["d/1", "d/2"]
    swift.call("PUT", f"{bucket}/folder", headers={"Content-Type": "application/directory"})
    assert client.keys() == ["dynamic", "folder/", "plain"]
