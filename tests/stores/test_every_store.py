"""The same claims of every driver, on every store that we can run."""
import filecmp
import hashlib
import time

from fault_proxy import cut, damage_reply, damage_request, lose_reply
from store_client import DATA, MIB, ODD_KEYS

# What a store or libs3 cannot hold, and must refuse.
UNFIT_KEYS = {
    "v2": [key for key in ODD_KEYS if " " in key or "\x01" in key or len(key) == 1024],
    "minio": ["a//b", "../up", "./here", "k" * 1024],
}


def test_2500_keys_are_listed_in_pages_and_read(peer):
    """Filling is slow, so the local store's three drivers share a bucket."""
    client, keys = peer.direct, [f"in+side/é{number:04}?>" for number in range(2500)]
    client.options["bucket"] = "many-keys"
    client.call("bucket")
    if client.call("probe") == b"empty":
        client.fill(["before", *keys, "later"])
    assert [[entry[3] for entry in page] for page in client.pages("in+side/")] == [
        keys[:1000], keys[1000:2000], keys[2000:]]
    assert client.dump("in+side/é24") == {key: key for key in keys[2400:]}


def test_odd_keys_come_back_as_they_went_or_are_refused(peer):
    client, unfit = peer.direct, UNFIT_KEYS.get(peer.name, [])
    for key in unfit:
        assert client.failure("put", key).startswith("INVALID")
    keys = [key for key in ODD_KEYS if key not in unfit and not key.endswith("/")] + ["j" * 1023] * (peer.name == "v2")
    client.fill(keys)
    assert list(client.dump().items()) == [(key, key) for key in sorted(keys)]
    for key in keys:
        assert client.keys(key) == [key] and client.stat(key)[0] == str(len(key.encode()))
        client.call("delete", key)
    assert client.keys() == []


def test_an_empty_file_is_data_and_a_folders_marker_is_not(peer):
    client = peer.direct
    client.put("a/", b"")
    assert client.call("probe", "a/") == b"empty"
    client.put("a/empty", b"", variables={"TZ": "EST5EDT"})
    assert client.call("probe", "a/") == b"data"
    assert client.call("get", "a/empty") == b"" and client.dump("a/e") == {"a/empty": ""}
    listed = client.call("list", "a/e", variables={"TZ": "EST5EDT"}).decode().split(" ", 3)
    for size, modified_ms, etag, _ in listed, client.stat("a/empty"):
        assert (size, etag) == ("0", hashlib.md5().hexdigest()) and abs(int(modified_ms) / 1000 - time.time()) < 900


def test_a_large_object_outlasts_faults_both_ways(peer, large):
    client, proxy = peer.proxied, peer.proxy
    piece = "PUT .*(/large$|partNumber=2|/00002$)"
    proxy.inject(piece, damage_request)
    proxy.inject(piece, lose_reply)
    client.call("put", "large", source=large)
    assert len(proxy.seen(piece)) == 3
    assert len(proxy.seen("PUT .*(partNumber|_segments/)")) == (0 if peer.name == "v2" else 5 + 2)
    [[[size, _, etag, _]]] = client.pages()
    assert int(size) == large.stat().st_size and client.stat("large")[::2] == [size, etag]
    proxy.inject("GET .*/large$", cut(8 * MIB))
    client.call("get", "large", etag=etag, count=size)
    assert filecmp.cmp(client.output, large, shallow=False) and not proxy.faults
    seam = peer.direct.call("read", "large", etag=etag, offset=16 * MIB - 2, count=4)
    assert seam == large.read_bytes()[16 * MIB - 2:16 * MIB + 2]


def test_a_connection_that_is_cut_half_way_loses_nothing(peer):
    client, proxy = peer.proxied, peer.proxy
    proxy.inject("PUT", lambda request, forward: None)
    client.put("k", DATA)
    proxy.inject("GET .*/k$", cut(len(DATA) // 2))
    assert client.call("get", "k") == DATA
    assert [request.headers.get("range") for request in proxy.seen("GET .*/k$")] == [None, "bytes=150000-"]
    proxy.inject("GET .*/k$", damage_reply)
    assert client.call("get", "k") == DATA
    proxy.inject("GET .*(max-keys|limit)=", cut(100))
    assert client.keys() == ["k"] and not proxy.faults


def test_a_range_goes_to_its_own_place_in_the_file_and_outlasts_a_cut(peer):
    client, proxy = peer.proxied, peer.proxy
    client.put("k", DATA)
    etag = client.stat("k")[2]
    proxy.inject("GET .*/k$", cut(50_000))
    assert client.call("range", "k", etag=etag, offset=1000, count=200_000) == bytes(1000) + DATA[1000:201_000]
    assert [request.headers["range"] for request in proxy.seen("GET .*/k$")] == [
        "bytes=1000-200999", "bytes=51000-200999"]
    assert client.failure("range", "k", etag=etag, offset=len(DATA) - 1, count=2).startswith("CONFLICT")


def test_a_replaced_object_is_not_taken_for_the_listed_one(peer):
    peer.direct.put("k", DATA)
    [[[size, _, etag, _]]] = peer.direct.pages()
    peer.direct.put("k", DATA[::-1])
    for verb in "get", "read", "range":
        assert peer.direct.failure(verb, "k", etag=etag, count=size).startswith("CONFLICT")


def test_each_mistake_has_its_own_error(peer):
    client = peer.direct
    assert client.bucket in client.call("buckets").decode().split()
    for verb in "probe", "stat", "get", "put":
        message = client.failure(verb, "k", secret="hunter22")
        assert message.startswith("FORBIDDEN") and "hunter22" not in message
        assert client.failure(verb, "k", bucket="absent").endswith("there is no such bucket\n")
    for verb in "stat", "get":
        assert client.failure(verb, "k").endswith("there is no such object\n")
    client.call("delete", "k")
