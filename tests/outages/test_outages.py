"""A full disk, a store that is down and a database that is down: a clear error or a wait, and then recovery."""
import concurrent.futures
import contextlib
import errno
import os
import re
import signal
import socket
import subprocess

import pytest

from conftest import reachable_folder
from fault_proxy import FaultProxy
from operating import await_readiness, configured, examine, frozen, probe
from stack import psql, wait_until
from swift_client import Swift
from test_parts import Parts
from test_staging import given_a_petabyte, silent_to_s3fs, through
from user import PATIENCE, User, manifest_of, zip_of

TICKING = 'for i in $(seq 40); do echo $i; sleep 0.1; done; echo weights > "$RESULT_DIR/model"'
TICKS = [str(number) for number in range(1, 41)]


@contextlib.contextmanager
def small_disk(folder):
    if os.geteuid() != 0:
        pytest.skip("only root can mount a file system")
    image, place = folder / "disk.img", folder / "disk"
    place.mkdir()
    subprocess.run(["mkfs.ext4", "-q", "-m", "0", image, "400M"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-o", "loop", image, place], check=True)
    try:
        (place / "tmp").mkdir()
        yield place
    finally:
        subprocess.run(["umount", "--lazy", place], check=True)


@contextlib.contextmanager
def filled(disk, leave):
    """Until `leave` bytes are free."""
    with (disk / "filler").open("wb", buffering=0) as filler:
        os.sync()
        for step in (1 << 20, 4096):
            try:
                while (room := os.statvfs(disk)).f_bavail * room.f_frsize >= leave + (step if leave else 0):
                    os.posix_fallocate(filler.fileno(), os.fstat(filler.fileno()).st_size, step)
            except OSError as error:
                assert error.errno == errno.ENOSPC
    try:
        yield
    finally:
        (disk / "filler").unlink()


@pytest.fixture
def cramped():
    """A user whose platform, with its temporary files, is on a small disk."""
    with reachable_folder() as folder, small_disk(folder) as disk:
        with configured(folder, "", "disk/state",
                        variables={"TMPDIR": str(disk / "tmp")}) as stack:
            stack.disk = disk
            yield User(stack)


def attempts(user, job):
    return int(psql(user.stack.database_url, f"SELECT count(*) FROM attempts WHERE job_id = '{job}'"))


def test_on_a_nearly_full_disk_a_job_waits_and_says_why_and_starts_once_there_is_room(cramped):
    with filled(cramped.stack.disk, leave=24 << 20):
        job = cramped.submit("echo ran")
        wait_until(lambda: "disk is full" in cramped.get(f"/v1/models/{job}").text, PATIENCE, "the reason")
        assert cramped.status(job)["status"] == "QUEUED" and attempts(cramped, job) == 0
        assert "no job will start" in examine(cramped.stack.server("doctor", "--json"))["disk"]
    cramped.finish(job)
    assert attempts(cramped, job) == 1


def test_the_cache_makes_room_for_a_job(cramped):
    entry = cramped.stack.state / "cache/ab" / ("0" * 30)
    entry.parent.mkdir()
    entry.write_bytes(os.urandom(60 << 20))
    with filled(cramped.stack.disk, leave=24 << 20):
        assert cramped.run("echo ran") == ["ran"]
    assert not entry.exists()


def test_on_a_disk_with_no_byte_free_a_submit_is_told_so_and_nothing_is_lost(cramped):
    before = cramped.submit("echo before")
    cramped.finish(before)
    running = cramped.submit(TICKING)
    cramped.await_output(running, "1")
    with filled(cramped.stack.disk, leave=0):
        for reply in (cramped.post(manifest_of("true"), zip_of({"a": os.urandom(1 << 20)})),
                      cramped.call("PUT", "/v1/data/bucket/key", data=os.urandom(1 << 20))):
            assert reply.headers["Retry-After"] and re.search("disk.* is full", reply.json()["message"]), reply.text
        assert probe(cramped.url, "/livez").status_code == 200
        wait_until(lambda: "disk is full" in (cramped.stack.state / "log/scheduler.log").read_text(), PATIENCE,
                   "the scheduler to notice")
    await_readiness(cramped.url, ready=True, scheduler_leads=True)
    cramped.finish(running)
    assert cramped.output(running)[-40:] == TICKS and cramped.results(running)["model"] == b"weights\n"
    assert cramped.output(before) == ["before"] and cramped.run("echo after") == ["after"]
    assert len(cramped.jobs()) == 3


def test_a_command_that_fails_on_the_full_disk_is_run_again_once_there_is_room(cramped):
    """It keeps nothing, so the disk's reserve is no reason to stop it."""
    job = cramped.submit("echo began; for i in $(seq 100); do head -c 256K /dev/zero > /tmp/probe || exit; "
                         "rm /tmp/probe; sleep 0.1; done")
    cramped.await_output(job, "began")
    with filled(cramped.stack.disk, leave=128 << 10):
        wait_until(lambda: cramped.status(job)["status"] != "PROCESSING", PATIENCE, "the command to fail")
    cramped.finish(job)
    assert attempts(cramped, job) == 2 and "disk was full" in cramped.get(f"/v1/models/{job}/timeline").text


def test_a_database_that_has_crashed_on_a_full_disk_comes_back_once_there_is_room(cramped):
    stack, job = cramped.stack, cramped.submit("echo before")
    cramped.finish(job)
    with filled(stack.disk, leave=0):
        flood = "SELECT pg_logical_emit_message(true, '', repeat('x', 1 << 26))"  # of its write-ahead log
        subprocess.run(["psql", stack.database_url, "-c", flood], capture_output=True)
        assert "PANIC" in (stack.state / "log/postgres.log").read_text()
        assert cramped.call("GET", "/v1/models").status_code in (200, 503)
        assert "failure" in examine(stack.server("doctor", "--json"))["disk"]
    await_readiness(cramped.url, ready=True, scheduler_leads=True)
    assert cramped.output(job) == ["before"] and cramped.run("echo after") == ["after"]


def test_a_backup_onto_a_full_disk_fails_clearly_and_leaves_nothing(cramped):
    with reachable_folder() as folder, small_disk(folder) as disk, filled(disk, leave=2 << 20):
        assert cramped.call("PUT", "/v1/data/bucket/key", data=os.urandom(8 << 20)).ok
        result = cramped.stack.server("backup", disk / "backup")
        assert result.returncode == 1 and "no backup was made" in result.stderr and "No space" in result.stderr
        assert not (disk / "backup").exists()


@contextlib.contextmanager
def down(stack, part):
    """The supervisor stands still, and so does not start it again."""
    with frozen(stack.pid("supervisor"), children=False):
        os.kill(stack.pid(part), signal.SIGQUIT if part == "postgres" else signal.SIGKILL)
        yield


@pytest.fixture
def user():
    with reachable_folder() as folder, configured(folder, "shutdown: {grace: 1s}") as stack:
        yield User(stack)


def check_unharmed(user, job):
    await_readiness(user.url, ready=True, scheduler_leads=True)
    user.finish(job)
    assert user.output(job) == TICKS and user.results(job)["model"] == b"weights\n" and attempts(user, job) == 1


def test_while_the_database_is_down_calls_are_told_so_and_a_running_job_goes_on(user):
    job, backup = user.submit(TICKING), user.stack.state.parent / "backup"
    user.await_output(job, "1")
    with down(user.stack, "postgres"):
        await_readiness(user.url, ready=False, database="failing", store="ok")
        reply = user.post(manifest_of("true"), zip_of({"a": ""}))
        assert reply.status_code == 503 and "database" in reply.json()["message"] and reply.headers["Retry-After"]
        assert "failure" in examine(user.stack.server("doctor", "--json"))["database"]
        assert "database is not available" in user.stack.server("backup", backup).stderr and not backup.exists()
    check_unharmed(user, job)
    assert user.run("echo after") == ["after"] and len(user.jobs()) == 2


def test_while_the_local_store_is_down_a_submit_and_a_jobs_results_wait_for_it(user):
    job = user.submit(TICKING)
    user.await_output(job, "1")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        with down(user.stack, "store"):
            waiting = pool.submit(user.submit, "echo after")
            await_readiness(user.url, ready=False, database="ok")
            wait_until(lambda: user.status(job)["status"] == "STORING", PATIENCE, "the job's upload")
            assert not waiting.done()
        user.finish(waiting.result())
    check_unharmed(user, job)


def test_an_outside_store_that_refuses_connections_is_named(user):
    with Parts(user.stack, user.stack.state.parent) as parts, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert parts.run("migrate").returncode == 0
        parts.start("scheduler", ready="leads")
        parts.env["FFDL_STORE_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        parts.start_api()
        await_readiness(parts.user.url, ready=False, database="ok", store="failing")
        reply = parts.user.post(manifest_of("true"), zip_of({"a": ""}))
        assert reply.status_code == 503 and "store" in reply.json()["message"] and parts.user.jobs() == []
        assert "mend FFDL_STORE_URL" in examine(parts.run("doctor", "--json", "--api-only"))["store"]


def test_a_mount_whose_store_is_silent_is_given_up_with_the_cause(user):
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this user may not use FUSE")
    with FaultProxy(user.stack.env["AWS_ENDPOINT_URL"]) as proxy:
        given_a_petabyte(Swift(user.stack), proxy)
        with silent_to_s3fs(proxy, "."):
            status = user.finish(user.submit("true", data_stores=through(proxy, "huge/set")), "FAILED")
    assert "it was not mounted in 60 s (does the store answer?)" in status["reason"]


def test_an_api_that_hangs_in_the_database_still_stops(user):
    api = user.stack.pid("api")
    with frozen(user.stack.pid("postgres")):
        await_readiness(user.url, database="not answering")
        os.kill(api, signal.SIGTERM)
        wait_until(lambda: user.stack.pid("api") != api, PATIENCE, "the API to stop")
    assert "not stopped after 6 s" in (user.stack.state / "log/api.log").read_text()
    await_readiness(user.url, ready=True)
