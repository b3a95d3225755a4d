"""Metrics, probes, logs, retention, leftovers, the doctor and the API's shutdown, on one platform."""
import concurrent.futures
import contextlib
import json
import os
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from conftest import reachable_folder
from operating import Metrics, await_readiness, configured, examine, frozen, probe
from ports import free_port
from stack import psql, wait_until
from swift_client import Swift
from user import PATIENCE

SETTINGS = """server_log: {format: json, size: 1MB}
retention: {logs: 2s, cache: 1h, audit: 2s, leftovers: 2s}
shutdown: {notice: 1s, grace: 5m}
"""


@pytest.fixture(scope="module")
def stack():
    with reachable_folder() as folder:
        platform, port = configured(folder, SETTINGS), free_port()
        platform.scheduler_url = f"http://127.0.0.1:{port}"
        started = platform.server("up", "--port", "0", "--detach", "--config", platform.config,
                                  "--scheduler-port", str(port))
        assert started.returncode == 0, started.stderr
        try:
            yield platform
        finally:
            platform.down()


def system_keys(stack):
    return list(Swift(stack).listing("ffdl-system"))


def test_metrics_count_requests_jobs_and_resources_and_name_nobody(user):
    failed = user.submit("exit 1")
    user.finish(failed, "FAILED")
    running, queued = user.submit("echo on; sleep 600", cpus=1.5), user.submit("true", cpus=1)
    user.await_output(running, "on")
    user.call("BREW", f"/no/such/{running}")
    user.call("GET", f"/v1/models/{running}", auth=None)
    metrics = Metrics(user.url)
    assert {sample.labels["status"]: sample.value for sample in metrics.samples if sample.name == "ffdl_jobs"} == {
        "QUEUED": 1, "PENDING": 0, "DOWNLOADING": 0, "PROCESSING": 1, "STORING": 0, "COMPLETED": 0, "FAILED": 1,
        "HALTED": 0}
    assert metrics("ffdl_attempts_total", ending="fail") == metrics("ffdl_attempts_total") == 1
    assert (metrics("ffdl_cpus", state="booked"), metrics("ffdl_cpus", state="total")) == (1.5, 2)
    assert metrics("ffdl_memory_bytes", state="booked") == 256 << 20
    assert metrics("ffdl_queue_longest_wait_seconds") > 0 and metrics("ffdl_scheduler_present") == 1
    assert metrics("ffdl_http_requests_total", method="POST", route="/v1/models", status="201") == 3
    assert metrics("ffdl_http_requests_total", route="/v1/models/{id}", status="401") == 1
    assert metrics("ffdl_http_requests_total", method="other", route="other") == 1
    durations = "ffdl_http_request_duration_seconds"
    assert metrics(f"{durations}_bucket", le="+Inf") == metrics(f"{durations}_count") == metrics(
        "ffdl_http_requests_total")
    assert metrics("process_resident_memory_bytes") > 1 << 20
    assert 3 < metrics("process_open_fds") < metrics("process_max_fds")
    assert "untyped" not in {family.type for family in metrics.families}
    assert not any(name in metrics.text for name in ("training-", "test-user", "BREW"))

    for job in (queued, running, failed):
        user.call("DELETE", f"/v1/models/{job}")
    after = Metrics(user.url)
    assert after("ffdl_jobs") == after("ffdl_cpus", state="booked") == 0 and after("ffdl_attempts_total") == 2


def test_the_scheduler_has_probes_of_its_own(stack):
    metrics = Metrics(stack.scheduler_url)
    assert metrics("ffdl_scheduler_leader") == 1 and metrics("process_open_fds") > 3
    wait_until(lambda: Metrics(stack.scheduler_url)("ffdl_scheduler_pass_duration_seconds_sum") > 0, PATIENCE, "a pass")
    assert probe(stack.scheduler_url, "/livez").json() == {"live": True}
    assert await_readiness(stack.scheduler_url, ready=True, scheduler_leads=True).status_code == 200
    assert probe(stack.scheduler_url, "/v1/models").status_code == 404


def test_probes_answer_while_the_database_and_the_store_hang_and_every_worker_waits_for_them(user):
    with concurrent.futures.ThreadPoolExecutor(24) as pool:
        with frozen(user.stack.pid("postgres")), frozen(user.stack.pid("store")):
            stuck = [pool.submit(user.call, "GET", "/v1/models") for _ in range(24)]
            reply = await_readiness(user.url, ready=False, database="not answering", store="not answering")
            assert reply.status_code == 503 and probe(user.url, "/livez").status_code == 200
            assert Metrics(user.url)("ffdl_dependency_up") == 0
        assert {call.result().status_code for call in stuck} <= {200, 503}
    assert await_readiness(user.url, ready=True, scheduler_leads=True).status_code == 200


def test_a_database_of_another_release_is_not_ready(user):
    psql(user.stack.database_url, "INSERT INTO schema_migrations VALUES (9999, 'later')")
    try:
        await_readiness(user.url, ready=False, database="ok", schema="failing")
    finally:
        psql(user.stack.database_url, "DELETE FROM schema_migrations WHERE version = 9999")


def test_an_old_log_gives_way_to_a_notice_and_leaves_the_store_and_a_resumed_job_writes_on(user):
    job = user.submit("echo on; sleep 600")
    user.await_output(job, "on")
    user.halt(job)
    wait_until(lambda: b"expired" in user.log(job), PATIENCE, "the log to expire")
    (line,) = user.log(job).decode().splitlines()
    assert line.startswith("[ffdl] This log expired on ") and "keeps logs for 2s" in line
    assert user.get(f"/v1/logs/{job}/lines").json()["lines"] == [line]
    wait_until(lambda: [key for key in system_keys(user.stack) if job in key] == [f"{job}/model.zip"], PATIENCE,
               "its object to go")
    assert user.call("POST", f"/v1/models/{job}/resume").ok
    user.await_output(job, "on")
    assert user.get(f"/v1/logs/{job}/lines").json()["lines"][0] == line
    wait_until(lambda: psql(user.stack.database_url, "SELECT count(*) FROM audit") == "0", PATIENCE, "the audit to go")


def test_orphans_leave_the_platforms_bucket_but_not_while_another_platform_has_its_mark_there(user):
    stack, swift = user.stack, Swift(user.stack)
    job = user.submit("sleep 600")
    orphan, foreign, mark = "training-orphan-1/model.zip", "notes/of-the-operator", "_platforms/another"
    for key in (mark, orphan, foreign):
        swift.call("PUT", f"ffdl-system/{key}", b"x")
    stack.aws("s3api", "create-multipart-upload", "--bucket", "ffdl-system", "--key", f"{job}/a b+c")
    wait_until(lambda: not swift.listing("ffdl-system+segments"), PATIENCE, "the upload to be aborted")
    assert orphan in system_keys(stack)  # which is older than the upload
    assert f"delete ffdl-system/{mark}" in examine(stack.server("doctor", "--json"))["orphans"]
    swift.call("DELETE", f"ffdl-system/{mark}")
    wait_until(lambda: orphan not in system_keys(stack), PATIENCE, "the orphan to go")
    assert {foreign, f"{job}/model.zip"} <= set(system_keys(stack))


def own_cgroup():
    """Where runc would put a container's, in one of the hierarchies."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    return Path(f"/sys/fs/cgroup/pids{own['pids']}" if "pids" in own else f"/sys/fs/cgroup{own['']}")


def test_leftovers_are_found_and_removed_and_the_cache_forgets_what_is_old(stack):
    work, kept = stack.state / "work", stack.state.parent / "mounted"
    old, fresh = (stack.state / "cache/ab" / name for name in ("0" * 30, "1" * 30))
    left = [work / "999.shared", work / "ffdl-trial-4194303", work / "runc/998-1"]
    with frozen(stack.pid("scheduler")):
        old.parent.mkdir(exist_ok=True)
        for path in (*left, kept):
            path.mkdir()
        for path in (old, fresh, kept / "data"):
            path.write_text("x")
        os.utime(old, (0, 0))
        if os.geteuid() == 0:
            left += [work / "trash/997-1.5/volume", own_cgroup() / f"ffdl-training-left-{os.getpid()}-997-1"]
            left[-2].mkdir(parents=True)
            subprocess.run(["mount", "--bind", kept, left[-2]], check=True)
            left[-1].mkdir()
            os.utime(left[-1], (0, 0))
        found = examine(stack.server("doctor", "--json"))["leftovers"]
        assert all(str(path) in found for path in left[:4]), found  # any platform's janitor may take the cgroup
    wait_until(lambda: not any(path.exists() for path in (*left, old)), PATIENCE, "the leftovers to go")
    assert fresh.exists() and (kept / "data").exists()


def test_log_lines_are_json_that_no_users_text_can_add_to_and_a_full_log_is_rotated(user):
    job = user.submit("true")
    user.finish(job)
    forged = '"}\n{"level":"error","message":"forged"}\u2028\\'
    psql(user.stack.database_url, "ALTER TABLE jobs RENAME TO away")  # so that the request's path is logged
    try:
        assert user.call("GET", f"/v1/models/{job}/files/" + requests.utils.quote(forged)).status_code == 500
        assert user.call("GET", f"/v1/models/{job}/files/ffdl_" + "5e" * 32).status_code == 500  # a token, by mistake
    finally:
        psql(user.stack.database_url, "ALTER TABLE away RENAME TO jobs")
    logs = user.stack.state / "log"
    lines = {part: [json.loads(line) for line in (logs / f"{part}.log").read_text().splitlines()]
             for part in ("api", "scheduler", "supervisor", "store", "runner")}
    assert all(line["part"] == part and line["time"] and line["message"] != "forged"
               for part in lines for line in lines[part])
    assert any(line["level"] == "warning" and '"forged"' in line["message"] for line in lines["api"])
    assert any("/files/ffdl_" + "*" * 64 + ": " in line["message"] for line in lines["api"])
    assert any(line.get("job") == job and "started" in line["message"] for line in lines["scheduler"])

    for part in ("postgres", "runner"):
        with (logs / f"{part}.log").open("a") as log:
            log.write("filler\n" * 200_000)
    user.run("true")
    for part in ("postgres", "runner"):
        wait_until(lambda: (logs / f"{part}.log").stat().st_size < 100_000, PATIENCE, f"{part}.log to be rotated")
        assert (logs / f"{part}.log.old").read_text().count("filler\n") > 100_000


def test_the_doctor_passes_a_sound_platform_and_names_what_is_wrong_with_its_cure(stack, folder):
    sound = examine(stack.server("doctor", "--json"))
    assert not any("failure" in said for said in sound.values()), sound
    assert {"programs", "namespaces", "cgroups", "disk", "database", "schema", "store", "secret key", "scheduler",
            "frameworks", "gpus", "tls", "leftovers"} <= sound.keys()

    (folder / "key.pem").write_text("no key")
    ailing = configured(folder, f"api: {{tls: {{certificate: {folder}/key.pem, key: {folder}/key.pem}}}}",
                        variables={"PATH": str(folder)})
    found = examine(ailing.server("doctor", "--json", "--config", ailing.config))
    assert "apt-get install runc" in found["programs"] and "failure" in found["namespaces"]
    assert "cannot be used" in found["tls"]
    assert not found["state"] and not ailing.state.exists()


def test_a_stopping_api_is_not_ready_then_ends_streams_and_finishes_a_request_in_flight(user):
    stack, job = user.stack, user.submit("echo on; sleep 600")
    user.await_output(job, "on")
    follower = user.get(f"/v1/models/{job}/logs?follow=true", stream=True)
    body, api = b'{"status": "halt"}', stack.pid("api")
    with socket.create_connection(("127.0.0.1", urlsplit(user.url).port), PATIENCE) as slow:
        slow.sendall(f"PATCH /v1/models/{job} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
                     f"Authorization: {follower.request.headers['Authorization']}\r\nExpect: 100-continue\r\n"
                     "Content-Type: application/json\r\n\r\n".encode())
        assert b" 100 " in slow.recv(1000)
        with frozen(stack.pid("supervisor"), children=False):  # which would start the next at once
            os.kill(api, signal.SIGTERM)
            with contextlib.suppress(requests.ConnectionError):  # if this machine took the whole notice to ask
                reply = probe(user.url, "/readyz")
                assert (reply.status_code, reply.json()["stopping"]) == (503, True)
            with pytest.raises(requests.exceptions.ChunkedEncodingError):  # not an end, so a client resumes
                follower.content
            slow.sendall(body)
            assert b" 202 " in slow.recv(1000)
    wait_until(lambda: stack.pid("api") not in (api, None), PATIENCE, "the next API")
    assert "api exited with 0" in (stack.state / "log/supervisor.log").read_text()
    await_readiness(user.url, ready=True)
    user.finish(job, "HALTED")
