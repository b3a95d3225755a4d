"""What containers run: `prepare`, `store`, secrets from files; and users' own keys for that store."""
import base64
import hashlib
import json
import shlex
import socket
from types import SimpleNamespace

import pytest
import requests

from conftest import reachable_folder
from ports import free_port
from s3_client import S3
from stack import psql
from team import bearer, member, new_token
from test_parts import Parts
from user import User

STORE_SECRET = "s3cret-of-the-platform"


@pytest.fixture(scope="module")
def parts(stack):
    """Ada is the first admin. Two `prepare`s race to add her, with a password as an editor on Windows saves it."""
    with reachable_folder() as folder, Parts(stack, folder) as parts:
        port = free_port()
        (folder / "password").write_bytes(b"\xef\xbb\xbfadas password\r\n")
        (folder / "store-key").write_text(STORE_SECRET + "\n")
        parts.env.update(FFDL_STORE_URL=f"http://127.0.0.1:{port}", FFDL_STORE_ACCESS_KEY="ffdl-platform",
                         FFDL_STORE_SECRET_KEY="", FFDL_STORE_SECRET_KEY_FILE=str(folder / "store-key"),
                         FFDL_ADMIN_NAME="ada", FFDL_ADMIN_PASSWORD_FILE=str(folder / "password"))
        parts.store_words = "store", "--state", str(folder / "store"), "--port", str(port)
        parts.store = parts.start(*parts.store_words, ready="listens")
        assert [process.wait() for process in [parts.start("prepare") for _ in range(2)]] == [0, 0]
        parts.start_api()
        parts.start("scheduler", ready="leads")
        parts.site = SimpleNamespace(env={"DLAAS_URL": parts.env["FFDL_API_URL"]}, bin=stack.bin,
                                     database_url=parts.env["FFDL_DATABASE_URL"])
        parts.ada = User(parts.site, ("ada", "adas password"))
        yield parts


def client_of(parts, user):
    return S3(parts.env["FFDL_STORE_URL"], **user.call("POST", "/v1/store_keys").json())


def delete_many(client, bucket, *keys):
    """The codes of those that failed."""
    body = f"<Delete>{''.join(f'<Object><Key>{key}</Key></Object>' for key in keys)}</Delete>".encode()
    digest = base64.b64encode(hashlib.md5(body).digest()).decode()
    return client.find("Code", "POST", bucket, body, {"content-md5": digest}, delete="")


def test_prepare_adds_the_first_admin_once_and_never_touches_a_login_again(parts):
    again = parts.run("prepare", FFDL_ADMIN_NAME="eve", FFDL_ADMIN_PASSWORD_FILE="", FFDL_ADMIN_PASSWORD="other")
    assert again.returncode == 0
    assert [user["name"] for user in parts.ada.get("/v1/users").json()["users"] if user["admin"]] == ["ada"]
    assert psql(parts.site.database_url, "SELECT count(*) FROM audit WHERE action = 'user add --admin'") == "1"


def test_prepare_waits_for_a_database_but_not_for_a_wrong_password(parts):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"postgresql://me@127.0.0.1:{closed.getsockname()[1]}/x"
        said = parts.run("prepare", "--wait", "1", FFDL_DATABASE_URL=nowhere).stderr
    assert said.count("waiting, since") == 1 and "gave up after 1 s" in said
    said = parts.run("prepare", FFDL_DATABASE_URL=parts.site.database_url + "&password=hunter2").stderr
    assert "give the password that the database already has" in said and "hunter2" not in said


def test_prepare_refuses_a_secret_key_that_is_not_the_databases(parts):
    parts.ada.finish(parts.ada.submit("true", env={"HIDDEN": "1"}))
    assert "--key-is-lost" in parts.run("prepare", FFDL_SECRET_KEY="x" * 32).stderr
    assert parts.run("prepare", "--key-is-lost", FFDL_SECRET_KEY="x" * 32).returncode == 0


@pytest.mark.parametrize("content", [b"", b"\n", b"two\nlines", "wide".encode("utf-16")])
def test_a_secrets_file_that_is_not_one_line_is_named(parts, tmp_path, content):
    (tmp_path / "secret").write_bytes(content)
    assert f"PGPASSWORD_FILE: {tmp_path}/secret must hold one line" in parts.run(
        "migrate", PGPASSWORD_FILE=str(tmp_path / "secret")).stderr


def test_the_store_takes_no_public_or_weak_keys_and_no_folder_that_is_in_use(parts):
    assert S3(parts.env["FFDL_STORE_URL"], "test", "test").status("GET") == 403
    assert "both FFDL_STORE_SECRET_KEY and" in parts.run(*parts.store_words, FFDL_STORE_SECRET_KEY="x").stderr
    for weak in ("short", "long enough, but with spaces"):
        assert "at least 16" in parts.run(*parts.store_words, FFDL_STORE_SECRET_KEY_FILE="",
                                          FFDL_STORE_SECRET_KEY=weak).stderr
    assert "is in use" in parts.run(*parts.store_words).stderr


def test_a_users_keys_make_a_bucket_that_is_theirs_alone(parts):
    bob, eve = member(parts.site, "bob"), member(parts.site, "eve")
    his, hers = client_of(parts, bob), client_of(parts, eve)
    assert his.status("PUT", "bobs", b"", {"x-amz-acl": "public-read"}) == hers.status("PUT", "eves") == 200
    assert his.status("PUT", "bobs/é/a b", b"rows") == 200
    whole = "bobs/in/parts"
    [upload] = his.find("UploadId", "POST", whole, uploads="")
    [tag] = his.find("ETag", "PUT", whole, b"", {"x-amz-copy-source": "bobs/%C3%A9/a%20b"}, uploadId=upload,
                     partNumber=1)
    assert hers.status("PUT", whole, b"x", uploadId=upload, partNumber=1) == 403
    listed = f"<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>{tag}</ETag></Part>"
    assert his.find("Key", "POST", whole, listed + "</CompleteMultipartUpload>", uploadId=upload) == ["in/parts"]
    assert bob.get(f"/v1/data/{whole}").content == his.call("GET", whole).content == b"rows"
    assert his.find("Key", "GET", "bobs") == ["in/parts", "é/a b"] and "bobs" in his.find("Name", "GET")
    assert {"name": "bobs", "owner": "bob", "sharing": "private", "access": "write"} in bob.get(
        "/v1/buckets").json()["buckets"]

    for stranger in hers, client_of(parts, parts.ada):
        assert not {"bobs", "ffdl-system"} & {*stranger.find("Name", "GET")}
        assert [stranger.status(method, "bobs") for method in ("GET", "HEAD", "PUT", "DELETE")] == [404, 404, 403, 403]
        assert {stranger.status(method, whole) for method in ("GET", "HEAD", "PUT", "DELETE")} == {403}
        assert stranger.status("POST", whole, uploads="") == stranger.status("GET", "ffdl-system") == 403
    assert hers.status("PUT", "eves/copy", b"", {"x-amz-copy-source": whole}) == 403
    assert delete_many(hers, "eves", "../bobs/in/parts") == ["AccessDenied"]
    assert his.status("PUT", "bobs", b"", {"x-amz-acl": "public-read"}, acl="") == 403
    assert requests.get(f"{his.url}/v1/AUTH_test/{whole}", timeout=60).status_code == 401

    assert parts.ada.call("PATCH", "/v1/buckets/bobs", json={"sharing": "read"}).ok
    assert hers.call("GET", whole).content == b"rows" and hers.status("PUT", whole) == 403
    assert delete_many(his, "bobs", "in/parts", "é/a b") == [] and his.status("DELETE", "bobs") == 204


def test_a_users_keys_reach_their_own_results_and_no_others(parts):
    cat = member(parts.site, "cat")
    job = cat.submit("echo mine > $RESULT_DIR/x")
    cat.finish(job)
    hers, admins = client_of(parts, cat), client_of(parts, parts.ada)
    result = f"training-results/{job}/x"
    assert hers.call("GET", result).content == b"mine\n"
    assert hers.find("Key", "GET", "training-results", prefix=f"{job}/x") == [f"{job}/x"]
    assert admins.status("GET", result) == admins.status("DELETE", result) == 403
    assert {admins.status("GET", "training-results", prefix=start) for start in ("", "training-", f"{job}/")} == {403}


def test_keys_end_with_the_password_or_the_user_and_a_token_gets_none(parts):
    dan = member(parts.site, "dan")
    printed = dan.cli("data", "keys", DLAAS_USERNAME="dan", DLAAS_PASSWORD="quick").stdout
    keys = [word.partition("=")[2] for word in shlex.split(printed) if word != "export"]
    assert keys == list(json.loads(dan.cli("data", "keys", "--json", DLAAS_USERNAME="dan",
                                           DLAAS_PASSWORD="quick").stdout).values())
    his = S3(parts.env["FFDL_STORE_URL"], *keys)
    assert his.status("GET") == 200
    assert {S3(his.url, f"ffdl-user-{name}", keys[1]).status("GET") for name in ("ada", "test-user", "")} == {403}
    for name in "ada", "nobody":
        assert "SignatureDoesNotMatch" in S3(his.url, f"ffdl-user-{name}", keys[1]).call("GET").text
    assert dan.call("POST", "/v1/store_keys", **bearer(new_token(dan, "ci"))).status_code == 403
    for disabled in True, False:
        assert parts.ada.call("PATCH", "/v1/users/dan", json={"disabled": disabled}).ok
        assert his.status("GET") == (403 if disabled else 200)
    assert parts.ada.call("PATCH", "/v1/users/dan", json={"password": "a new one"}).ok
    assert his.status("GET") == 403


def test_the_store_of_a_whole_platform_takes_a_users_keys_too(stack, user):
    keys = user.call("POST", "/v1/store_keys").json()
    assert S3(stack.env["AWS_ENDPOINT_URL"], **keys).status("GET") == 200


def test_a_backup_of_outside_parts_can_take_every_bucket_and_the_store_stops_when_told(parts):
    assert parts.ada.call("PUT", "/v1/data/kept/rows", data=b"1").ok
    assert parts.run("backup", parts.folder / "backup", "--all-buckets").returncode == 0
    assert "kept" in json.loads((parts.folder / "backup/backup.json").read_text())["buckets"]
    parts.store.terminate()
    assert parts.store.wait() == 0
