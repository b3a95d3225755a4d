"""The API's own routes, with more objects than a page holds and an object far larger than its buffers."""
import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from swift_client import Swift

MIB = 1 << 20


def test_listings_and_the_zip_go_on_past_a_page(user):
    job, swift = user.submit("true", data_stores=[{"training_results": {"container": "paged"}}]), Swift(user.stack)
    user.finish(job)
    names = [f"many/{n:04} +é" for n in range(1001)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: swift.call("PUT", f"paged/{job}/{name}"), names))
    for path, prefix, listed, member in [(f"/v1/models/{job}/files", "", "files", "name"),
                                         ("/v1/data/paged", f"{job}/", "objects", "key")]:
        query = {"prefix": f"{prefix}many/"}
        first = user.get(path, params=query).json()
        last = user.get(path, params={**query, "after": first["next"]}).json()
        assert [entry[member] for entry in first[listed] + last[listed]] == [prefix + name for name in names]
        assert "next" not in last
        assert user.call("GET", path, params={"prefix": "other", "after": first["next"]}).status_code == 400
    assert set(names) < set(user.results(job))


def test_a_large_object_passes_both_ways_in_flat_memory(user):
    def peak():
        return int(Path(f"/proc/{user.stack.pid('api')}/status").read_text().split("VmHWM:")[1].split()[0]) << 10

    def pieces():
        return (bytes([n % 256]) * MIB for n in range(300))

    before, sent, received = peak(), hashlib.md5(), hashlib.md5()
    assert user.call("PUT", "/v1/data/large/object", data=pieces(), timeout=600).json()["bytes"] == 300 * MIB
    for piece in pieces():
        sent.update(piece)
    with user.get("/v1/data/large/object", stream=True) as reply:
        for piece in reply.iter_content(MIB):
            received.update(piece)
    print(f"the API's peak went from {before / MIB:.0f} to {peak() / MIB:.0f} MiB")
    assert received.digest() == sent.digest() and peak() - before < 64 * MIB
