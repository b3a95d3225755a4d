"""An outside PostgreSQL that is not set up as the local one is."""
import os
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from ports import free_port
from stack import psql, wait_until
from test_parts import Parts
from user import PATIENCE

PGBOUNCER = "/usr/sbin/pgbouncer"


@pytest.fixture
def parts(stack, folder):
    with Parts(stack, folder) as started:
        started.url = started.env["FFDL_DATABASE_URL"]
        started.name = parse_qs(urlsplit(started.url).query)["dbname"][0]
        yield started


@contextmanager
def pooled(parts, mode):
    """Puts PgBouncer between the parts and their database."""
    url, port, config = urlsplit(parts.url), free_port(), parts.folder / "pgbouncer.ini"
    query = parse_qs(url.query)
    config.write_text(f"""[databases]
ffdl = host={query['host'][0]} port={query['port'][0]} dbname={parts.name} user={url.username} password={url.password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
""")
    parts.env["FFDL_DATABASE_URL"] = f"postgresql://anyone@127.0.0.1:{port}/ffdl"
    log = parts.folder / "pgbouncer.log"
    command = [PGBOUNCER, *["--user", "nobody"] * (os.geteuid() == 0), config]
    with log.open("w") as output, subprocess.Popen(command, stderr=output) as pooler:
        try:
            wait_until(lambda: "process up" in log.read_text(), PATIENCE, "PgBouncer")
            yield
        finally:
            pooler.terminate()


def test_a_job_runs_through_a_pooler_of_sessions(parts):
    with pooled(parts, "session"):
        assert parts.run("migrate").returncode == 0
        parts.start_api()
        parts.start("scheduler", ready="leads")
        assert parts.user.run("echo pooled") == ["pooled"]
        parts.close()


def test_a_pooler_of_transactions_is_refused(parts):
    with pooled(parts, "transaction"):
        parts.run("migrate")
        for refused in parts.run("api", "--port", str(parts.port)), parts.run("scheduler"):
            assert refused.returncode == 1 and "put it in session mode" in refused.stderr


def test_a_session_that_another_client_has_had_is_refused(parts):
    psql(parts.url, f"ALTER DATABASE {parts.name} SET ffdl.session = 'own'")
    assert "put it in session mode" in parts.run("migrate").stderr


@pytest.mark.parametrize("encoding, refusal", [("LATIN1", "encoding is LATIN1"), ("SQL_ASCII", None)])
def test_a_new_database_must_hold_any_character(parts, encoding, refusal):
    psql(parts.stack.database_url, f"DROP DATABASE {parts.name}")
    psql(parts.stack.database_url, f"CREATE DATABASE {parts.name} ENCODING {encoding} TEMPLATE template0")
    migrated = parts.run("migrate")
    if refusal:
        assert migrated.returncode == 1 and refusal in migrated.stderr
        assert psql(parts.url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "0"
    else:
        assert migrated.returncode == 0, migrated.stderr
        parts.start_api()
        psql(parts.url, "INSERT INTO nodes VALUES ('local', 2000, 1 << 30, 0)")
        job = parts.user.submit("true", description="訓練")
        assert [found["model_id"] for found in parts.user.get("/v1/models?q=練").json()["models"]] == [job]


def test_the_servers_own_defaults_change_no_verdict(parts):
    def add_token(name):
        return parts.user.call("POST", "/v1/tokens", json={"name": name}).status_code

    def set_default(setting):
        psql(parts.stack.database_url, f"ALTER DATABASE {parts.name} SET {setting}")
        psql(parts.stack.database_url,
             f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{parts.name}'")

    assert parts.run("migrate").returncode == 0
    psql(parts.url, "ALTER TABLE tokens ADD isolation text DEFAULT current_setting('transaction_isolation')")
    set_default("default_transaction_isolation = serializable")
    set_default("lock_timeout = 10")
    parts.start_api()
    assert add_token("a") == 201 and psql(parts.url, "SELECT isolation FROM tokens") == "read committed"

    with subprocess.Popen(["psql", "-XAtq", parts.url], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        os.write(holder.stdin.fileno(), b"SET lock_timeout = 0; BEGIN; LOCK tokens; SELECT 'held';\n")
        assert holder.stdout.readline() == b"held\n"
        assert add_token("b") == 503
    set_default("default_transaction_read_only = on")
    assert add_token("c") == 503 and len(parts.user.get("/v1/tokens").json()["tokens"]) == 1


@pytest.mark.parametrize("password", ["hunter2@hunter2", "hunter2/hunter2"])
def test_no_part_of_a_password_that_is_not_escaped_is_shown(parts, password):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://me:{password}@127.0.0.1:{closed.getsockname()[1]}/ffdl?hostaddr=127.0.0.1"
        said = parts.run("migrate", FFDL_DATABASE_URL=url).stderr
    assert "address is malformed" in said and "hunter2" not in said


def test_the_leader_keeps_its_session_however_soon_idle_ones_are_ended(parts):
    def is_held_idle():
        return psql(parts.stack.database_url, "SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE "
                    f"datname = '{parts.name}' AND locktype = 'advisory' AND state_change < now() - interval '2 s'")

    assert parts.run("migrate").returncode == 0
    psql(parts.url, f"ALTER DATABASE {parts.name} SET idle_session_timeout = '1s'")
    scheduler = parts.start("scheduler", ready="leads")
    wait_until(is_held_idle, PATIENCE, "the leader to idle")
    assert scheduler.log.read_text().count("leads") == 1
