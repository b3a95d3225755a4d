import hashlib
import http.client
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from machine import all_cpus, descriptors, status_number
from stack import wait_until

FOLLOW = "GET /v1/models/{}/logs?follow=true HTTP/1.1\r\nHost: localhost\r\nAuthorization: {}\r\n\r\n"


def follower(user, job):
    address = urlsplit(user.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    connection.sendall(FOLLOW.format(job, user.authorization).encode())
    return connection


def test_a_follower_waits_through_the_queue_sees_lines_live_and_ends_with_the_job(user):
    blocker = user.submit("sleep 600", cpus=all_cpus(user.stack))
    job = user.submit("echo first; sleep 600")
    with follower(user, job) as connection, http.client.HTTPResponse(connection) as reply:
        reply.begin()
        assert reply.headers["Content-Type"] == "application/octet-stream"
        assert user.status(job)["status"] == "QUEUED"
        user.halt(blocker)
        seen = b""
        for line in iter(reply.readline, b"first\n"):
            assert line, "the log ended early"
            seen += line
        seen += b"first\n"
        assert user.status(job)["status"] == "PROCESSING"
        user.halt(job)
        seen += reply.read()
    assert user.status(job)["status"] == "HALTED"
    assert seen == user.log(job)


def test_any_bytes_arrive_exactly_and_stay_so_once_the_log_has_moved_to_the_store(user):
    job = user.submit(r"printf 'a\000b\377\n'; printf '\r%d' {1..100000}; exit 1")
    live = user.get(f"/v1/models/{job}/logs?follow=true").content
    assert b"\na\0b\xff\n" + b"".join(b"\r%d" % n for n in range(1, 100001)) + b"\n[ffdl] " in live
    wait_until(lambda: ".log" in user.stack.aws("s3", "ls", f"s3://ffdl-system/{job}/"), 60, "the log to move")
    assert user.log(job) == live


def test_followers_hold_no_thread_and_leave_nothing_when_they_go(user):
    api = user.stack.pid("api")
    job = user.submit("echo on; sleep 600")
    user.await_output(job, "on")
    threads, open_before = status_number(api, "Threads"), descriptors(api)
    followers = [follower(user, job) for _ in range(300)]
    for connection in followers:
        assert connection.recv(100_000).startswith(b"HTTP/1.1 200")
    assert status_number(api, "Threads") == threads
    assert user.status(job)["status"] == "PROCESSING"
    for connection in followers:
        connection.close()
    spare = 16  # each worker may have connected to the database and the store meanwhile
    wait_until(lambda: descriptors(api) <= open_before + spare, 30, "the sockets to be closed")


def test_a_long_log_and_large_files_pass_through_in_flat_memory(operator):
    api = operator.stack.pid("api")
    operator.run("true")
    before = status_number(api, "VmHWM")
    job = operator.submit("head -c 100M /dev/urandom | tee $RESULT_DIR/big", {"noise": os.urandom(70 << 20)},
                          cpus=all_cpus(operator.stack))
    idle = [follower(operator, job) for _ in range(10)]
    log = operator.get(f"/v1/models/{job}/logs?follow=true").content
    results = operator.results(job)
    assert len(results["big"]) == 100 << 20 and len(results["_submitted_code/model.zip"]) > 70 << 20
    assert hashlib.sha256(results["training-log.txt"]).digest() == hashlib.sha256(log).digest()
    assert log.find(results["big"][:64]) + len(results["big"]) == log.find(results["big"][-64:]) + 64
    assert status_number(api, "VmHWM") - before < 64 << 10
    for connection in idle:
        connection.close()


def test_nothing_on_a_jobs_path_waits_for_a_timer(user):
    """Were a wake-up lost, each job would wait 10 s for the scheduler's timer, or 15 s for its follower's."""
    def run_twenty():
        for _ in range(20):
            assert b"\nran\n" in user.get(f"/v1/models/{user.submit('echo ran')}/logs?follow=true").content

    with ThreadPoolExecutor() as pool:
        pool.submit(run_twenty).result(timeout=120)
