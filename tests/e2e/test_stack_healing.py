"""The local store after a real crash between writing an object and listing it."""
import contextlib
import fcntl
import hashlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from stack import Stack, wait_until
from swift_client import Swift


@pytest.fixture
def own(folder):
    with Stack(folder / "state") as stack:
        yield stack


def files(stack, pattern):
    return set(stack.state.glob(f"store/data/device/{pattern}"))


def crash_before_listing(stack, listings, changes, are_on_disk):
    """Makes the changes while it holds Swift's own locks on the "containers" or "accounts", and kills the store."""
    with ThreadPoolExecutor(len(changes)) as pool, contextlib.ExitStack() as held:
        clients = [Swift(stack) for _ in changes]
        for database in files(stack, f"{listings}/*/*/*/*.db"):
            fcntl.flock(held.enter_context(open(database.with_name(".lock"))), fcntl.LOCK_EX)
        calls = [pool.submit(client.call, *change) for client, change in zip(clients, changes)]
        wait_until(are_on_disk, 60, "the changes to reach the disk")
        os.kill(stack.pid("store"), signal.SIGKILL)
        assert all(isinstance(call.exception(), requests.ConnectionError) for call in calls)


def test_objects_that_were_written_or_deleted_are_listed_so_and_debris_is_cleared(own):
    swift = Swift(own)
    swift.call("PUT", "bucket")
    for name in "kept", "replaced", "deleted":
        swift.call("PUT", f"bucket/{name}", b"old")
    old = files(own, "objects/*/*/*/*")
    abandoned = own.state / "store/data/device/tmp/abandoned"
    abandoned.parent.mkdir(exist_ok=True)
    abandoned.parent.chmod(0o777)
    abandoned.touch()

    changes = [("PUT", "bucket/new é", b"new"), ("PUT", "bucket/replaced", b"longer"), ("DELETE", "bucket/deleted")]
    crash_before_listing(own, "containers", changes, lambda: len(files(own, "objects/*/*/*/*") - old) == 3)

    listed = {name: (entry["bytes"], entry["hash"]) for name, entry in Swift(own).listing("bucket").items()}
    contents = {"kept": b"old", "new é": b"new", "replaced": b"longer"}
    assert listed == {name: (len(data), hashlib.md5(data).hexdigest()) for name, data in contents.items()}
    wait_until(lambda: len(files(own, "objects/*/*/*")) == 3 and not abandoned.exists(), 60, "the debris to go")
    assert [path.suffix for path in files(own, "objects/*/*/*/*")] == [".data"] * 3
    assert (own.state / "log/store.log").read_text() == ""


def test_a_bucket_that_was_made_is_listed(own):
    Swift(own).call("PUT", "first")
    crash_before_listing(own, "accounts", [("PUT", "second")], lambda: len(files(own, "containers/*/*/*/*.db")) == 2)
    assert list(Swift(own).listing()) == ["first", "second"]


def test_a_lost_row_comes_back_as_it_was_for_an_object_in_parts_and_despite_a_damaged_one(own, folder):
    """Rows wait in a file that Swift does not sync, so a power cut can lose them after they were acknowledged."""
    swift = Swift(own)
    swift.call("PUT", "bucket")
    swift.call("PUT", "bucket/damaged")
    [damaged] = files(own, "objects/*/*/*/*.data")
    (folder / "large").write_bytes(bytes(9 << 20))
    [database] = files(own, "containers/*/*/*/*.db")
    without_rows = database.read_bytes()
    own.aws("s3", "cp", folder / "large", "s3://bucket/large")
    row = swift.listing("bucket")["large"]
    assert row["bytes"] == 9 << 20 and row["s3_etag"].endswith('-2"')

    own.down()
    database.write_bytes(without_rows)
    os.setxattr(damaged, "user.swift.metadata", b"rubbish")
    assert Swift(own.up()).listing("bucket") == {"large": row}
    assert damaged.parent.name in (own.state / "log/store.log").read_text()
