"""What the runner does with a job's data and results, seen from a proxy before the store."""
import hashlib
import json
import os
import re
import signal
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from fault_proxy import FaultProxy, Reply, refuse
from machine import processes, runners, work_folders
from stack import wait_until
from swift_client import Swift
from user import PATIENCE

ALWAYS = 10_000


@pytest.fixture
def proxy(stack):
    with FaultProxy(stack.env["AWS_ENDPOINT_URL"]) as running:
        yield running


@pytest.fixture(scope="module")
def swift(stack):
    return Swift(stack)


def fill(swift, bucket, objects):
    for path, content in {"": b"", **objects}.items():
        assert swift.call("PUT", f"{bucket}/{path}", content).ok


def through(proxy, data=None, results=None, access_key="test", **fields):
    connection = {"auth_url": proxy.url, "user_name": access_key, "password": "test"}
    return [{"id": "main", "connection": connection, "training_data": data and {"container": data},
             "training_results": results and {"container": results}, **fields}]


def rewrite(pattern, replacement):
    def fault(request, forward):
        reply = forward(request)
        reply.body = re.sub(pattern, replacement, reply.body)
        return reply
    return fault


def downloads(proxy, bucket):
    return sorted(request.target.removeprefix(f"/{bucket}/") for request in proxy.seen(f"^GET /{bucket}/[^?]"))


def record_of(user, job):
    attempt, = user.get(f"/v1/models/{job}/provenance").json()["attempts"]
    return attempt


def test_data_is_fetched_in_parallel_and_then_only_what_has_changed(user, swift, proxy):
    objects = {"empty": b"", **{f"part/{n}": b"%d\n" % n for n in range(6)}}
    fill(swift, "cached", objects)
    together = threading.Barrier(4)
    proxy.inject("GET /cached/part", lambda request, forward: (together.wait(60), forward(request))[1], times=4)
    first = user.submit("cd $DATA_DIR; cat part/*; echo spoilt | tee part/0 >> part/1; rm part/2",
                        data_stores=through(proxy, "cached"))
    user.finish(first)
    assert user.output(first) == [*"012345"] and downloads(proxy, "cached") == sorted(objects)

    record, listing = record_of(user, first), user.results(first)["_provenance/attempt-1/data-0.jsonl"]
    assert (record["attempt"], record["image"]) == (1, "native")
    assert record["code_sha256"] == hashlib.sha256(user.get(f"/v1/models/{first}/definition").content).hexdigest()
    assert record["data"] == [{"store": "main", "type": "mount_cos", "bucket": "cached", "prefix": "", "objects": 7,
                               "bytes": 12, "access": "copied", "digest": hashlib.sha256(listing).hexdigest(),
                               "cached": 0, "changed": 0}]
    assert [(line["key"], line["bytes"], line["etag"]) for line in map(json.loads, listing.splitlines())] == [
        (key, len(content), hashlib.md5(content).hexdigest()) for key, content in objects.items()]

    fill(swift, "cached", {"part/5": b"9\n"})
    proxy.requests.clear()
    second = user.submit("cat part/*", data_stores=through(proxy, "cached"))
    user.finish(second)
    assert user.output(second) == [*"012349"] and downloads(proxy, "cached") == ["part/5"]
    data, = record_of(user, second)["data"]
    assert data["cached"] == 6 and data["digest"] != record["data"][0]["digest"]


def test_the_cache_serves_only_keys_that_can_read_and_only_what_the_same_server_gave(user, swift, proxy):
    fill(swift, "guarded", {"file": b"secret\n"})
    assert user.run("cat file", data_stores=through(proxy, "guarded")) == ["secret"]
    proxy.requests.clear()
    assert user.run("cat file", data_stores=through(proxy, "guarded", access_key="test:test")) == ["secret"]
    assert [request.headers["range"] for request in proxy.seen("/guarded/file")] == ["bytes=0-0"]

    for refused, access_key in ("GET", "test:test"), ("HEAD", "test"):
        proxy.inject(f"{refused} /guarded/file", refuse(403, "AccessDenied"), ALWAYS)
        job = user.submit("cat file", data_stores=through(proxy, "guarded", access_key=access_key))
        status = user.finish(job, "FAILED")
        assert status["error_code"] == "S302" and status["reason"].startswith("data_stores[0].training_data: ")
        assert status["reason"].encode() in user.results(job)["training-log.txt"]

    job = user.submit("true", data_stores=[{"training_data": {"container": "guarded"}}])
    user.finish(job)
    assert record_of(user, job)["data"][0]["cached"] == 0


def test_an_object_replaced_after_its_listing_is_told_of_and_a_key_cannot_leave_its_folder(user, swift, proxy):
    fill(swift, "moving", {"file": b"old\n"})
    proxy.inject("GET /moving/file", lambda request, forward: (fill(swift, "moving", {"file": b"newer\n"}),
                                                               forward(request))[1])
    job = user.submit("cat file", data_stores=through(proxy, "moving"))
    user.finish(job)
    assert user.output(job) == ["newer"] and record_of(user, job)["data"][0]["changed"] == 1

    proxy.inject(r"GET /moving\?", rewrite(b"<Key>file<", b"<Key>../../../../escaped<"), ALWAYS)
    assert "'..'" in user.finish(user.submit("true", data_stores=through(proxy, "moving")), "FAILED")["reason"]


def test_results_show_while_the_job_runs_and_end_as_the_job_left_them(user, swift, proxy):
    script = """if True:
        import mmap, os, time
        os.chdir(os.environ["RESULT_DIR"])
        for name in "same", "mapped", "model.tmp", "early", "late", "/job/logs/notes", "/job/logs/same":
            with open(name, "w") as file:
                file.write(name)
        os.symlink("/etc/passwd", "outward")
        mapped = mmap.mmap(os.open("mapped", os.O_RDWR), 0)
        mapped[0:1] = b"M"
        def await_file(path):
            while not os.path.exists(path):
                time.sleep(0.02)
        await_file("/job/first")
        os.remove("early")
        await_file("/job/second")
        mapped[1:2] = b"A"
        os.remove("late")
        os.rename("model.tmp", "model")"""
    unshown = user.submit("echo half > $RESULT_DIR/model; echo on; sleep 600")
    user.await_output(unshown, "on")
    job = user.submit("python3 job.py", {"job.py": script}, data_stores=through(proxy, results="live"))

    def shown():
        return {key.removeprefix(f"{job}/") for key in swift.listing("live")} - {"_submitted_code/model.zip"}

    def let_go(gate):
        folder, = user.stack.state.glob(f"work/[0-9]*/root/job/{job}")
        folder.with_name(gate).touch()

    wait_until(lambda: user.status(job)["status"] == "PROCESSING", 60, "the command")
    wait_until(lambda: shown() == {"same", "mapped", "model.tmp", "early", "late", "notes", "training-log.txt"}, 60,
               "the files")
    let_go("first")
    wait_until(lambda: "early" not in shown(), 60, "a deleted file to go")
    let_go("second")
    user.finish(job)
    log = user.log(job)
    assert user.results(job) | {"_submitted_code/model.zip": b""} == {
        "same": b"same", "mapped": b"MApped", "model": b"model.tmp", "notes": b"/job/logs/notes",
        "training-log.txt": log, "learner-1/training-log.txt": log, "learner-1/.log-copy-complete": b"0\n",
        "_submitted_code/model.zip": b""}
    assert len(proxy.seen(f"PUT /live/{job}/notes")) == 1
    assert user.call("GET", f"/v1/models/{unshown}/trained_model").status_code == 404


def test_a_job_is_never_completed_before_its_results_are_stored(user, swift, proxy):
    """The store answers the end of an upload in parts with 200, and then an error."""
    fill(swift, "copied", {"file": b"data\n"})
    statuses = []

    def fail_late(request, forward):
        statuses.extend(job["training"]["training_status"]["status"] for job in user.jobs())
        return refuse(200, "InternalError", b"  ")(request, forward)

    proxy.inject(r"POST /out/.*uploadId=", fail_late, times=2)
    job = user.submit("cd $RESULT_DIR; for n in {1..5}; do truncate -s +13M big; echo $n >> big; done; cksum < big",
                      data_stores=through(proxy, "copied", "out", type="s3_datastore"))
    user.finish(job)
    assert statuses == ["STORING"] * 2 and len(proxy.seen("POST .*uploadId=")) == 3
    assert swift.call("GET", f"out/{job}/learner-1/load-data.log").text == (
        "Fetched 1 file, 5 B, from s3://copied/ to /job/copied\n")
    assert f"{job}/learner-1/.log-copy-complete" not in swift.listing("out")

    for pieces in 5, 0:  # such an object comes back in pieces, and then from the cache
        proxy.requests.clear()
        assert user.run("cksum < big", data_stores=through(proxy, f"out/{job}")) == user.output(job)
        assert len(proxy.seen("GET .*/big")) == pieces

    replaced = threading.Event()

    def replace_after_the_first_piece(request, forward):
        if not request.headers.get("range", "bytes=0-").startswith("bytes=0-"):
            replaced.wait(60)
        reply = forward(request)
        if not replaced.is_set():
            swift.call("PUT", f"out/{job}/big", b"newer\n")
            replaced.set()
        return reply

    with FaultProxy(user.stack.env["AWS_ENDPOINT_URL"]) as uncached:
        uncached.inject("GET .*/big", replace_after_the_first_piece, times=5)
        reader = user.submit("wc -c < big; head -c 6 big", data_stores=through(uncached, f"out/{job}"))
        user.finish(reader)
    assert user.output(reader) == ["6", "newer"] and record_of(user, reader)["data"][0]["changed"] == 1

    proxy.inject("PUT /out/.*/model$", refuse(403, "AccessDenied"), ALWAYS)
    job = user.submit("echo x > $RESULT_DIR/model", data_stores=through(proxy, results="out"))
    assert user.finish(job, "FAILED")["error_code"] == "S303"


def given_a_petabyte(swift, proxy):
    """Only the runner's own listing says so; s3fs asks in another way."""
    fill(swift, "huge", {"set/top": b"top\n", "set/deep/a b": b"deep\n", "set/astray": b"x", "beside": b"no\n"})
    proxy.inject(r"GET /huge\?.*list-type=2", rewrite(b"<Size>4<", b"<Size>%d<" % (1 << 50)), ALWAYS)


def test_data_too_big_for_the_disk_is_refused_with_the_sizes(user, swift, proxy):
    given_a_petabyte(swift, proxy)
    status = user.finish(user.submit("true", data_stores=through(proxy, "huge", type="s3_datastore")), "FAILED")
    assert status["error_code"] == "S302" and downloads(proxy, "huge") == []
    assert re.search(r"it needs 1024[.0]* TiB and the disk has room for [\d.]+ [MGT]iB.*mount_cos", status["reason"])


def test_or_is_mounted_where_the_platform_may_use_fuse(user, swift, proxy):
    given_a_petabyte(swift, proxy)
    command = ("cat top deep/*; ls $DATA_DIR | xargs; touch $DATA_DIR/new 2>&1 | grep -o Read-only; "
               "cat astray &>/dev/null; grep -ls A[W]S /proc/*/environ; echo on; sleep 600")
    with FaultProxy(user.stack.env["AWS_ENDPOINT_URL"]) as elsewhere:
        proxy.inject("GET /huge/set/astray", lambda *_: Reply(307, b"", {"location": f"{elsewhere.url}/led"}))
        job = user.submit(command, data_stores=through(proxy, "huge/set", type="mount_cos"))
        if not os.access("/dev/fuse", os.W_OK):
            assert "may not use FUSE" in user.finish(job, "FAILED")["reason"]
            return
        user.await_output(job, "on")
        assert user.output(job) == ["top", "deep", "astray deep top", "Read-only", "on"]
        assert proxy.seen("GET /led") and not elsewhere.requests
    assert record_of(user, job)["data"][0]["access"] == "mounted"

    def mounts():
        return re.findall(rf"({user.stack.state}/\S+) .* fuse", Path("/proc/self/mountinfo").read_text())

    place, = mounts()
    os.kill(*runners(user.stack), signal.SIGKILL)
    wait_until(lambda: place not in mounts() and not processes(place), 60, "the mount to go with its runner")
    user.await_output(job, "on", 2)
    user.halt(job)
    user.finish(job, "HALTED")
    assert mounts() == []
    assert [record["attempt"] for record in user.get(f"/v1/models/{job}/provenance").json()["attempts"]] == [1, 2]
    wait_until(lambda: not work_folders(user.stack), 60, "the work folders to go")


@contextmanager
def silent_to_s3fs(proxy, pattern):
    """Gives an event that is set once s3fs has made such a request, which is never answered."""
    asked, over = threading.Event(), threading.Event()

    def stall(request, forward):
        if "s3fs" not in request.headers.get("user-agent", ""):
            return forward(request)
        asked.set()
        over.wait()

    proxy.inject(pattern, stall, ALWAYS)
    try:
        yield asked
    finally:
        over.set()


@pytest.mark.parametrize("request_of_s3fs, output", [(".", []), ("GET /huge/set/top", ["on"])])
def test_a_job_can_be_halted_while_its_mount_waits_for_a_silent_store(user, swift, proxy, request_of_s3fs, output):
    given_a_petabyte(swift, proxy)
    with silent_to_s3fs(proxy, request_of_s3fs) as asked:
        job = user.submit("echo on; cat top", data_stores=through(proxy, "huge/set"), grace_period="1s")
        if not os.access("/dev/fuse", os.W_OK):
            assert "may not use FUSE" in user.finish(job, "FAILED")["reason"]
            return
        assert asked.wait(PATIENCE)
        user.halt(job)
        user.finish(job, "HALTED")
        assert user.output(job) == output and b"broke down" not in user.log(job)
        wait_until(lambda: not work_folders(user.stack), 60, "the work folder to go")
