"""`ffdl-server up` and `down`: what they start, what they refuse, and what survives."""
import contextlib
import os
import pwd
import select
import shutil
import signal
import socket
import stat
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import requests

from stack import Stack, wait_until
from swift_client import Swift

PARTS = ["postgres", "store", "api", "scheduler"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def own(folder):
    """A platform of this test's own, not yet up."""
    stack = Stack(folder / "state")
    yield stack
    stack.server("down")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    members = [pid]
    for child in children:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            members += family(int(child))
    return members


def health(stack):
    with requests.Session() as session, contextlib.suppress(requests.ConnectionError):
        session.trust_env = False
        return session.get(stack.env["DLAAS_URL"] + "/health", timeout=30).status_code


def psql(stack, sql, password=None):
    url = urlsplit((stack.state / "run/database-url").read_text().strip())
    settings = dict(setting.split("=") for setting in url.query.split("&"))
    env = {"PGHOST": unquote(settings["host"]), "PGPORT": settings["port"], "PGDATABASE": url.path[1:],
           "PGUSER": url.username, "PGPASSWORD": url.password if password is None else password, "LC_ALL": "C"}
    return subprocess.run(["/usr/bin/psql", "-XwAtc", sql], env=env, capture_output=True, text=True, timeout=60)


def leave_marks(stack):
    assert psql(stack, "CREATE TABLE mark AS SELECT 'kept' AS word").returncode == 0
    swift = Swift(stack)
    swift.call("PUT", "marks")
    swift.call("PUT", "marks/word", b"kept")


def assert_serving_with_marks(stack):
    wait_until(lambda: psql(stack, "SELECT word FROM mark").stdout == "kept\n", 60, "the database")
    wait_until(lambda: health(stack) == 200, 60, "the API")
    swift = Swift(stack)
    assert swift.call("GET", "marks/word").content == b"kept" and list(swift.listing("marks")) == ["word"]


def refusal(stack, *flags):
    result = stack.server("up", "--detach", *(flags or ("--port", "0")))
    assert result.returncode != 0 and "ffdl is up" not in result.stdout
    return result.stderr


def port_of(stack, variable):
    return urlsplit(stack.env[variable]).port


def test_the_env_file_is_all_that_aws_needs(stack, folder):
    (folder / "file").write_text("content")
    stack.aws("s3", "mb", "s3://env_file_data")
    stack.aws("s3", "cp", folder / "file", "s3://env_file_data/a b")
    assert Swift(stack).call("GET", "env_file_data/a b").content == b"content"
    assert (stack.env["DLAAS_USERNAME"], stack.env["DLAAS_PASSWORD"]) == ("test-user", "test")


def test_only_the_api_and_the_store_have_ports_and_only_on_loopback(stack):
    sockets = set()
    for pid in [stack.pid("supervisor"), *map(stack.pid, PARTS)]:
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                sockets.add(os.readlink(link))
    rows = [line.split() for table in Path("/proc/net").glob("[tu][cd]p*") for line in table.read_text().splitlines()]
    listening = {row[1] for row in rows if row[3] in ("0A", "07") and f"socket:[{row[9]}]" in sockets}
    assert listening == {f"0100007F:{port_of(stack, name):04X}" for name in ("DLAAS_URL", "AWS_ENDPOINT_URL")}


def test_secrets_stay_private(stack):
    assert stat.S_IMODE(stack.state.stat().st_mode) == 0o700
    public = [path.read_bytes() for path in (stack.state / "log").iterdir()]
    public += [Path(f"/proc/{stack.pid(part)}/cmdline").read_bytes() for part in PARTS]
    for path in stack.state / "secret-key", stack.state / "database-password":
        secret = path.read_bytes().strip()
        assert stat.S_IMODE(path.stat().st_mode) == 0o600 and len(secret) == 64
        assert not any(secret in text for text in public)


def test_the_database_wants_its_password_and_is_durable(stack):
    assert "no password supplied" in psql(stack, "SELECT 1", password="").stderr
    assert "authentication failed" in psql(stack, "SELECT 1", password="test").stderr
    assert psql(stack, "SELECT current_setting('fsync'), current_setting('synchronous_commit')").stdout == "on|on\n"


def test_a_second_up_is_refused_and_disturbs_nothing(stack):
    before = stack.env, [stack.pid(part) for part in ["supervisor", *PARTS]]
    message = refusal(stack)
    assert "already up" in message and f"process {stack.pid('supervisor')}" in message and "down --state" in message
    assert (stack.env, [stack.pid(part) for part in ["supervisor", *PARTS]]) == before and health(stack) == 200


def test_a_port_in_use_is_refused(own):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal(own, "--port", str(port))
    assert f"port {port} is in use" in message and "--port 0" in message


@pytest.mark.parametrize("name, text, words", [
    ("notes.txt", "mine", "not ffdl's"), ("format", "A4", "not ffdl's"), ("format", "ffdl state 2\n", "newer ffdl")])
def test_a_folder_that_is_not_ours_to_use_is_left_as_it_is(own, name, text, words):
    own.state.mkdir()
    own.state.chmod(0o755)
    (own.state / name).write_text(text)
    assert words in refusal(own) and words in own.server("down").stderr
    assert os.listdir(own.state) == [name] and stat.S_IMODE(own.state.stat().st_mode) == 0o755


def test_a_path_too_long_for_the_store_is_refused(folder):
    assert "at most 350" in refusal(Stack(folder / ("a" * 200) / ("b" * 200)))


def test_down_with_nothing_up_says_so_and_makes_nothing(own):
    result = own.server("down")
    assert result.returncode == 0 and "Nothing was up" in result.stdout and not own.state.exists()


def test_data_and_addresses_survive_down_and_up_in_an_awkward_folder(folder):
    (folder / "private").mkdir(mode=0o700)
    parent = folder / "private" / "it's 100% $odd, é"
    with Stack(parent / ("a" * 150) / ("b" * (348 - 150 - len(bytes(parent))))) as stack:
        leave_marks(stack)
        env, key = stack.env, (stack.state / "secret-key").read_text()
        processes = family(stack.pid("supervisor"))
        assert all(Path(f"/proc/{stack.pid(part)}").stat().st_uid != 0 for part in ("postgres", "store"))
        stack.down()
        assert not any(map(is_running, processes)) and not list(stack.state.glob("run/*.pid"))
        assert "database system is shut down" in (stack.state / "log/postgres.log").read_text()
        stack.up()
        assert_serving_with_marks(stack)
        assert (stack.env, (stack.state / "secret-key").read_text()) == (env, key)


def test_parts_that_are_killed_are_started_again(own):
    leave_marks(own.up())
    for victims in [[part] for part in PARTS] + [PARTS]:
        old = {part: wait_until(lambda: own.pid(part), 60, part) for part in victims}
        for pid in reversed(old.values()):  # a part that is still starting ends by itself if the database goes first
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: all(own.pid(part) not in (None, old[part]) for part in victims), 60, f"new {victims}")
        assert_serving_with_marks(own)
    assert "store was killed by SIGKILL" in (own.state / "log/supervisor.log").read_text()


def test_a_killed_platform_ends_whole_and_comes_up_again_at_once(own):
    leave_marks(own.up())
    env = own.env
    for victims in ["supervisor"], ["supervisor", *PARTS]:
        processes = family(own.pid("supervisor"))
        for pid in [own.pid(part) for part in victims]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        own.up()
        wait_until(lambda: not any(map(is_running, processes)), 30, "the old processes to end")
        assert_serving_with_marks(own)
        assert own.env == env


def test_stale_pid_files_mislead_nobody(own):
    processes = family(own.up().pid("supervisor"))
    os.kill(processes[0], signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, processes)), 30, "the parts to end")
    account = {"user": "postgres"} if os.geteuid() == 0 else {}
    bystander = subprocess.Popen(["sleep", "600"], **account)
    try:
        for path in [*own.state.glob("run/*.pid"), own.state / "postgres/data/postmaster.pid"]:
            path.write_text(f"{bystander.pid}\n")
        assert "Nothing was up" in own.server("down").stdout
        own.up().down()
        assert bystander.poll() is None
    finally:
        bystander.kill()
        bystander.wait()


def test_remembered_ports_that_are_taken_give_way_to_others(own):
    own.up().down()
    api, store = port_of(own, "DLAAS_URL"), port_of(own, "AWS_ENDPOINT_URL")
    with socket.create_server(("127.0.0.1", api)), socket.create_server(("127.0.0.1", store)):
        assert f"port {api} is in use" in own.server("up", "--detach").stderr
        own.up()
    assert port_of(own, "DLAAS_URL") != api and port_of(own, "AWS_ENDPOINT_URL") != store
    assert health(own) == 200 and Swift(own).call("PUT", "bucket").status_code == 201


def test_a_failed_start_shows_its_cause_and_leaves_nothing_running(own):
    own.up().down()
    with open(own.state / "postgres/data/postgresql.conf", "a") as settings:
        settings.write("no_such_setting = 1\n")
    message = refusal(own)
    assert "postgres exited with 1" in message and "no_such_setting" in message and "log/postgres.log" in message
    assert not list(own.state.glob("run/*.pid"))
    for variable in "DLAAS_URL", "AWS_ENDPOINT_URL":
        socket.create_server(("127.0.0.1", port_of(own, variable))).close()
    (own.state / "secret-key").unlink()
    assert "secret-key is missing" in refusal(own)


def test_in_the_foreground_it_says_how_to_go_on_and_stops_at_an_interrupt(own):
    with subprocess.Popen(own.command("up", "--port", "0"), stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout.readline() == "ffdl is up.\n"
            processes = family(server.pid)
            assert own.pid("supervisor") == server.pid and health(own) == 200
        finally:
            server.send_signal(signal.SIGINT)
        greeting = server.stdout.read()
    assert server.returncode == 0 and not any(map(is_running, processes))
    assert all(words in greeting for words in (own.env["DLAAS_URL"], f". {own.state}/env", "down --state"))


def test_a_first_start_that_is_killed_half_way_can_be_repeated_and_holds_no_pipe(own):
    with subprocess.Popen(own.command("up", "--port", "0"), stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: list(own.state.glob("postgres/*/base")), 60, "a half-made database")
        finally:
            server.kill()
    ours, theirs = os.pipe()
    subprocess.run(own.command("up", "--port", "0", "--detach"), stdin=ours, stdout=subprocess.DEVNULL,
                   pass_fds=[theirs], check=True, timeout=120)
    os.close(theirs)
    assert select.select([ours], [], [], 30)[0] and os.read(ours, 1) == b"" and health(own) == 200
    os.close(ours)


@needs_root
def test_an_ordinary_user_can_run_it_and_the_folder_stays_theirs(folder):
    shutil.copytree(os.environ["FFDL_BIN"], folder / "bin")
    with Stack(folder / "state", user="nobody", bin=folder / "bin") as stack:
        leave_marks(stack)
        assert_serving_with_marks(stack)
        assert {Path(f"/proc/{stack.pid(part)}").stat().st_uid for part in PARTS} == {pwd.getpwnam("nobody").pw_uid}
        assert "run this as that user" in refusal(Stack(stack.state))


@needs_root
@pytest.mark.parametrize("hidden, words", [
    ("{state}", "user extended attributes"),
    ("/usr/lib/postgresql", "apt-get install postgresql"),
    ("/usr/lib/python3/dist-packages/swift", "apt-get install python3-swift"),
])
def test_what_the_machine_lacks_is_named(own, hidden, words):
    """An empty ramfs, which has no extended attributes, covers a folder in a private mount namespace."""
    own.state.mkdir()
    result = subprocess.run(["unshare", "--mount", "sh", "-c", 'mount -t ramfs none "$0" && exec "$@"',
                             hidden.format(state=own.state), *own.command("up", "--port", "0", "--detach")],
                            capture_output=True, text=True, timeout=120)
    assert result.returncode != 0 and words in result.stderr


@needs_root
def test_a_program_that_jobs_may_not_run_is_named(folder):
    shutil.copytree(os.environ["FFDL_BIN"], folder / "bin")
    (folder / "bin/ffdl-learner").chmod(0o700)
    result = Stack(folder / "state", bin=folder / "bin").server("up", "--port", "0", "--detach")
    assert result.returncode != 0 and "ffdl-learner; allow that with `chmod a+rx`" in result.stderr
