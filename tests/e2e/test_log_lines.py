"""A log as lines: over a websocket, and as pages of records."""
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timezone
from urllib.parse import urlsplit

import pytest
import websocket
from websocket import ABNF

from machine import runners
from stack import psql, wait_until

LINE_MAX = 64 << 10
LOGIN = "Basic dGVzdC11c2VyOnRlc3Q="

# As FfDL's CLI sends it, with the sample key of RFC 6455.
HANDSHAKE = ("GET /v1/models/{job}/logs?version=2017-03-17 HTTP/1.1\r\nHost: {host}\r\nUpgrade: websocket\r\n"
             "Connection: Upgrade\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nOrigin: http://localhost/\r\n"
             f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: ws\r\nAuthorization: {LOGIN}\r\n"
             "X-Watson-Userinfo: bluemix-instance-id=test-user\r\n\r\n")

# Makes a live log into one that came at a byte a second, from 1970 on.
AS_IF_SLOW = """DELETE FROM log_chunks USING attempts WHERE id = attempt_id AND job_id = '{job}';
                INSERT INTO log_chunks SELECT id, 1, n, to_timestamp(n), substring(log FROM n FOR 1)
                FROM attempts, decode('{log}', 'hex') log, generate_series(1, length(log)) n WHERE job_id = '{job}'"""


def connect(user):
    address = urlsplit(user.url)
    return socket.create_connection((address.hostname, address.port), timeout=60)


def follower(user, job, query=""):
    reader = websocket.create_connection(f"ws{user.url[4:]}/v1/models/{job}/logs{query}", socket=connect(user),
                                         header={"Authorization": user.authorization}, subprotocols=["ws"],
                                         skip_utf8_validation=True)  # `decode` does that, far faster
    return closing(Follower(reader))


class Follower:
    def __init__(self, reader):
        self.reader = reader
        self.close = reader.shutdown
        self.code = None

    def __iter__(self):
        """The messages until a close frame, whose code is kept. A pong comes as its bytes."""
        while (frame := self.reader.recv_frame()).opcode != ABNF.OPCODE_CLOSE:
            assert frame.fin
            if frame.opcode != ABNF.OPCODE_PING:
                yield frame.data.decode() if frame.opcode == ABNF.OPCODE_TEXT else frame.data
        self.code = int.from_bytes(frame.data[:2], "big")

    def until(self, last):
        seen = []
        for message in self:
            seen.append(message)
            if message == last:
                return seen
        pytest.fail(f"the log ended before {last!r}")


def as_text(log):
    return log.decode(errors="replace").replace("\0", "\ufffd")


def page(user, job, **query):
    return user.get(f"/v1/logs/{job}/loglines", params=query).json()["models"]


def all_records(user, job, pagesize, **query):
    """Paged as FfDL's CLI does it."""
    records = page(user, job, pagesize=pagesize, pos=0, searchType="TERM", version="2017-10-01", **query)
    while more := page(user, job, pagesize=pagesize, pos=0, since_time=records[-1]["meta"]["time"] + 1, **query):
        records += more
    assert [record["meta"]["rindex"] for record in records] == list(range(1, len(records) + 1))
    return records


def text_of(records):
    return "".join(record["line"] for record in records)


def shown(user, job, **query):
    return user.get(f"/v1/logs/{job}/lines", params=query).json()


def search(user, job, text, **query):
    """The numbers and texts of all matches."""
    found, answer = [], {"next": query.pop("after", 0)}
    while "next" in answer:
        answer = user.get(f"/v1/logs/{job}/search", params={"q": text, "after": answer["next"], **query}).json()
        assert len(answer["matches"]) <= query.get("limit", 100)
        found += [(match["number"], match["text"]) for match in answer["matches"]]
    return found


def sql(user, statement):
    return psql(user.stack.database_url, statement)


def await_archive(user, job, parts=1):
    count = f"SELECT count(*) FROM log_parts JOIN attempts ON id = attempt_id WHERE job_id = '{job}' AND archived"
    wait_until(lambda: sql(user, count) == str(parts), 60, "the log to move")


def test_ffdls_own_handshake_gets_a_frame_for_each_line_and_a_close(user):
    job = user.submit("echo one; echo; echo two")
    with connect(user) as connection, connection.makefile("rb") as reply:
        connection.sendall(HANDSHAKE.format(job=job, host=urlsplit(user.url).netloc).encode())
        head, frames = reply.read().split(b"\r\n\r\n", 1)
    status, *headers = head.decode().split("\r\n")
    assert status == "HTTP/1.1 101 Switching Protocols"
    assert {"Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=",
            "Sec-WebSocket-Protocol: ws"} <= set(headers)
    assert b"\x81\x04one\n\x81\x01\n\x81\x04two\n" in frames and frames.endswith(b"\x88\x02\x03\xe8")
    assert user.status(job)["status"] == "COMPLETED"


def test_a_websocket_follows_live_and_bears_with_its_client_within_limits(user):
    job = user.submit(r"printf 'first\n10%%\r20%%'; sleep 600")
    with follower(user, job, "?follow=false") as patient:
        seen = patient.until("10%\r")
        assert seen[-2] == "first\n"
        patient.reader.send("nobody listens")
        patient.reader.ping("there?")
        assert next(iter(patient)) == b"there?"

        for code, misdeed in [(1000, lambda reader: reader.send_close()),
                              (1009, lambda reader: reader.send("x" * 5000)),
                              (1002, lambda reader: reader.sock.sendall(b"\x81\x02hi"))]:  # not masked
            with follower(user, job) as other:
                misdeed(other.reader)
                assert "".join(seen).startswith("".join(other)) and other.code == code
                assert other.reader.sock.recv(1) == b""
        with follower(user, job) as chatty, pytest.raises(ConnectionError):
            for _ in range(100_000):
                chatty.reader.send("x" * 1000)

        assert user.status(job)["status"] == "PROCESSING"
        user.halt(job)
        seen += patient
    assert patient.code == 1000 and "".join(seen) == user.log(job).decode()


def test_any_bytes_become_the_same_bounded_lines_in_frames_and_in_records(user):
    job = user.submit(r"printf 'a\000b\377\n'; printf '\r%d' {1..100000}; echo; printf '€%.0s' {1..50000}; exit 1")
    user.finish(job, "FAILED")
    with follower(user, job) as reader:
        messages = list(reader)
    assert messages == [record["line"] for record in all_records(user, job, 5)]
    assert "".join(messages) == as_text(user.log(job))
    assert "a\ufffdb\ufffd\n" in messages and "€" * (LINE_MAX // 3) in messages
    assert max(len(message.encode()) for message in messages) == LINE_MAX


def test_a_long_progress_bar_is_one_text_even_if_its_last_drawing_is_cut(user):
    job = user.submit(r"printf '\r%09d' {1..13108}; echo; echo after")  # which is 8 bytes more than two pieces
    user.finish(job)
    lines = user.get(f"/v1/logs/{job}/lines").json()["lines"]
    after = lines.index("after")
    assert lines[after - 3:after] == [None, None, "000013108"]
    assert user.get(f"/v1/logs/{job}/lines?from={after}&limit=1").json()["lines"] == ["000013108"]
    assert user.get(f"/v1/logs/{job}/search?q=00000655").json()["matches"] == []


def test_lines_are_shown_and_searched_as_a_terminal_leaves_them(user):
    job = user.submit(r"printf '1%%\r9%% Done\n\033[1mD\033[0mONE é\r\nhidden done\rshown again\n.*\n'")
    user.finish(job)
    whole = shown(user, job)
    at = whole["lines"].index("9% Done") + 1
    assert whole["lines"][at:at + 3] == ["DONE é", "shown again", ".*"] and whole["total"] == len(whole["lines"])
    assert shown(user, job, **{"from": -10**9}) == shown(user, job, learner="Worker-0") == whole
    assert shown(user, job, **{"from": 10**9}) == {**whole, "first": whole["total"] + 1, "lines": []}
    assert search(user, job, "dOne", after=at - 1) == [(at, "9% Done"), (at + 1, "DONE é")]
    assert search(user, job, ".*", after=at) == [(at + 3, ".*")] and search(user, job, "É") == []
    assert user.cli("logs", job, "--search", "done é", "--learner", "1").stdout == f"{at + 1}: DONE é\n"
    for query, words in [("lines?limit=10001", "from 0 to 10000"), ("lines?from=end", "from must be"),
                         ("search", "q must be"), (f"search?q={'x' * 1025}", "q must be"),
                         ("search?q=x&after=-1", "after must be"), ("lines?learner=2", "has one learner")]:
        reply = user.call("GET", f"/v1/logs/{job}/{query}")
        assert reply.status_code == 400 and words in reply.json()["error"]


def test_a_million_lines_page_from_anywhere_and_alike_once_the_log_has_moved(user):
    job = user.submit("seq 1000000; printf open; sleep 600")
    wait_until(lambda: text_of(page(user, job, pos=-1, pagesize=1)) == "1000000\n", 60, "the last line")
    last, = page(user, job, pos=-1, pagesize=1)
    total, own = last["meta"]["rindex"], last["meta"]["rindex"] - 1_000_000
    assert last["meta"]["training_id"] == job
    middle = page(user, job, pos=own + 500_000, pagesize=1)[0]["meta"]["time"]
    cases = [({"pos": own + 1}, range(1, 11)),
             ({"pos": own + 123_456, "pagesize": 99_999}, range(123_456, 133_456)),
             ({"since_time": middle, "pagesize": 3}, range(500_000, 500_003)),
             ({"since_time": middle, "pos": 7, "pagesize": 1}, [500_007]),
             ({"since_time": datetime.fromtimestamp(middle / 1000, timezone.utc).isoformat()}, range(500_000, 500_010)),
             ({"since_time": "1h", "pos": own}, range(1, 11))]
    live = [page(user, job, **query) for query, _ in cases]
    assert [[int(record["line"]) for record in records] for records in live] == [list(lines) for _, lines in cases]
    assert text_of(page(user, job, pos=-3, pagesize=2)) == "999997\n999998\n"
    assert text_of(page(user, job, since_time=-2)) == "999999\n1000000\n"
    assert page(user, job, pos=total + 1) == page(user, job, since_time=last["meta"]["time"] + 1) == []
    assert page(user, job, since_time="now") == [], "though `time` has run a quarter of an hour ahead"
    wait_until(lambda: shown(user, job, limit=0)["partial"], 60, "the unfinished line")
    assert shown(user, job, **{"from": -2}) == {"first": total - 1, "total": total, "lines": ["999999", "1000000"],
                                                "partial": "open", "ended": False}
    matches = [(own + n, str(n)) for n in range(99_999, 1_000_000) if "99999" in str(n)]
    assert search(user, job, "99999", after=own) == matches

    user.halt(job)
    await_archive(user, job)
    assert search(user, job, "99999", after=own + 99_999, limit=7) == matches[1:]
    ending = shown(user, job, **{"from": total, "limit": 2})
    assert (ending["lines"], ending["partial"], ending["ended"]) == (["1000000", "open"], "", True)
    assert shown(user, job, **{"from": own + 123_456})["lines"] == [str(n) for n in range(123_456, 124_456)]
    assert [page(user, job, **query) for query, _ in cases] == live
    assert page(user, job, pos=total, pagesize=2)[0] == last
    assert text_of(page(user, job, pos=total + 1, pagesize=1)) == "open\n"

    sql(user, f"DELETE FROM log_spans WHERE job_id = '{job}'")  # as the first release left an archived log
    with ThreadPoolExecutor() as pool:  # they race to index it
        again = pool.map(lambda line: text_of(page(user, job, pos=own + line, pagesize=1)), [1, 654_321, 1_000_000])
    assert list(again) == ["1\n", "654321\n", "1000000\n"]


def test_offsets_and_records_hold_through_a_requeue_and_the_archive(user):
    wait_until(lambda: not runners(user.stack), 60, "the runners of other tests to go")
    job = user.submit("seq 130; printf cut; sleep 600")
    wait_until(lambda: user.log(job).endswith(b"cut"), 60, "the first attempt")
    first = user.log(job)
    sql(user, AS_IF_SLOW.format(job=job, log=first.hex()))
    records = all_records(user, job, 50)
    assert text_of(records).encode() + b"cut" == first
    assert [record["meta"]["time"] for record in records] == [1000 * (at + 1) for at, byte in enumerate(first)
                                                              if byte == ord("\n")]
    with user.get(f"/v1/models/{job}/logs?follow=true&offset={len(first)}", stream=True) as rest:
        runner, = runners(user.stack)
        os.kill(runner, signal.SIGKILL)
        await_archive(user, job)
        wait_until(lambda: user.log(job).count(b"130\ncut") == 2, 60, "the second attempt")
        live = all_records(user, job, 1000)
        user.halt(job)
        whole = first + rest.content
    await_archive(user, job, parts=2)
    assert user.log(job) == whole
    for offset in (1, len(first) - 1, len(first), len(first) + 1, len(whole), len(whole) + 1):
        assert user.get(f"/v1/models/{job}/logs?offset={offset}").content == whole[offset:]
    with follower(user, job, f"?offset={len(first)}") as reader:
        assert "".join(reader).encode() == whole[len(first):]
    final = all_records(user, job, 120)
    assert final[:len(live)] == live and live[:len(records)] == records
    assert final[len(records)]["line"] == "cut" and text_of(final).encode() == whole


def test_a_bad_query_or_handshake_is_told_why(user):
    job = user.submit("sleep 600")
    for query, code in [("pos=x", 601), ("pagesize=-1", 609), ("searchType=FUZZY", 606)]:
        reply = user.call("GET", f"/v1/logs/{job}/loglines?{query}")
        assert (reply.status_code, reply.json()["code"]) == (422, code)
    for query, words in [("searchType=MATCH", "only searchType=TERM"), ("since_time=%ff", "is not a time")]:
        answer = user.get(f"/v1/logs/{job}/loglines?{query}").json()
        assert answer["models"] == [] and words in answer["warning"]
    key = {"Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}
    for query, headers, words in [("offset=-1", {}, "offset must be"), ("offset=1k", {}, "offset must be"),
                                  ("", key, "have any proxy pass on"),
                                  ("", {**key, "Upgrade": "websocket", "Sec-WebSocket-Version": "8"}, "version 13")]:
        reply = user.call("GET", f"/v1/models/{job}/logs?{query}", headers=headers)
        assert reply.status_code == 400 and words in reply.json()["error"]
    assert reply.headers["Sec-WebSocket-Version"] == "13"
