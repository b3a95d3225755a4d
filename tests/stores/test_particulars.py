"""What only one kind of store has, and whole jobs on the kinds that tests/e2e does not train with."""
import json
import select
import signal
import socket
import subprocess
import threading
import uuid
from pathlib import Path

import pytest

from fault_proxy import Reply
from stack import wait_until
from store_client import DATA, FAILED, Client
from user import manifest_of, zip_of

FASHION = Path("/usr/share/datasets/fashion-mnist")
MODEL = Path(__file__).parents[2] / "examples/fashion-mlp/model.yml"


def on(*names):
    return pytest.mark.parametrize("peer", names, indirect=True)


def segments(peer):
    options = {**peer.direct.options, "bucket": f"{peer.direct.bucket}_segments"}
    return Client(folder=peer.direct.input.parent, **options)


@on("swift", "keystone")
def test_segments_go_when_their_object_is_replaced_or_deleted(peer, large):
    peer.direct.call("put", "k" * 1024, source=large)
    first = segments(peer).keys()
    peer.direct.call("put", "k" * 1024, source=large)
    second = segments(peer).keys()
    assert len(first) == len(second) == 5 and not set(first) & set(second)
    peer.direct.call("delete", "k" * 1024)
    assert segments(peer).keys() == peer.direct.keys() == []


@on("swift")
def test_an_upload_that_is_refused_or_cancelled_leaves_no_segments(peer, large):
    peer.proxy.inject("multipart-manifest=put", lambda request, forward: Reply(403, b""))
    assert "joining the segments" in peer.proxied.failure("put", "k", source=large)
    assert segments(peer).keys() == []
    over = threading.Event()
    peer.proxy.requests.clear()
    peer.proxy.inject("PUT .*/00002$", lambda request, forward: over.wait() and None)
    try:
        process = peer.proxied.start("put", "k", source=large)
        wait_until(lambda: peer.proxy.seen("PUT .*/00002$"), 60, "the second segment")
        process.send_signal(signal.SIGUSR1)
        assert peer.proxied.ends(process, FAILED).startswith("CANCELLED")
    finally:
        over.set()
    wait_until(lambda: not segments(peer).keys(), 30, "the segments to go")


@on("s3")
def test_swift_reads_an_object_that_s3_stored_in_parts(peer, large):
    peer.direct.call("put", "k", source=large)
    peer.direct.options.update(protocol="swift", user="test:tester", secret="testing")
    [[[size, _, etag, _]]] = peer.direct.pages()
    assert peer.direct.call("get", "k", etag=etag, count=size) == large.read_bytes()


@on("keystone")
def test_keystones_catalog_is_searched_and_what_it_names_is_guarded(peer, keystone):
    assert peer.direct.options["region"] in peer.direct.failure("probe", region="nowhere")
    assert peer.direct.failure("probe", project="0" * 32).startswith("FORBIDDEN")
    assert "give the project's id" in peer.direct.failure("probe", project="")
    assert peer.direct.call("probe", endpoint=keystone.url.removesuffix("/v3"), allow="127.0.0.1") == b"empty"
    with socket.create_server(("127.0.0.2", 0)) as closed:
        region = keystone.add_region("http://%s:%d" % closed.getsockname())
        assert "127.0.0.2, a loopback address" in peer.direct.failure("probe", region=region, allow="127.0.0.1")
        assert not select.select([closed], [], [], 0)[0]


@on("minio")
def test_a_bucket_in_the_host_and_a_wrong_region(peer, minio):
    options = {"endpoint": f"http://localhost:{minio.port}", "addressing": "host", "region": "us-standard"}
    peer.direct.put("a b/é", DATA, **options)
    assert peer.direct.call("get", "a b/é") == peer.direct.call("get", "a b/é", **options) == DATA
    assert peer.direct.call("probe", **options) == b"data"
    assert peer.direct.call("stat", "a b/é", **options).startswith(b"300000 ")
    peer.direct.call("bucket", bucket=f"new-{peer.direct.bucket}", **options)


@on("minio")
def test_temporary_keys_work_with_their_session_token(peer, minio):
    env = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "testtest", "AWS_DEFAULT_REGION": minio.REGION,
           "AWS_EC2_METADATA_DISABLED": "true", "HOME": str(minio.folder)}
    keys = json.loads(subprocess.check_output(
        ["/usr/bin/aws", "--endpoint-url", minio.url, "sts", "assume-role", "--role-session-name", "test",
         "--role-arn", "arn:minio:iam:::role/test"], env=env))["Credentials"]
    peer.direct.options.update(user=keys["AccessKeyId"], secret=keys["SecretAccessKey"], token=keys["SessionToken"])
    peer.direct.put("k", DATA)
    assert peer.direct.call("get", "k") == DATA
    assert peer.direct.failure("probe", token="").startswith("FORBIDDEN")


@on("swift", "keystone", "v2")
def test_a_job_trains_through(peer, user):
    client, options, results = peer.direct, peer.proxied.options, f"results-{uuid.uuid4().hex}"
    for path in FASHION.iterdir():
        client.call("put", path.name, source=path)
    connection = {
        "swift": {"auth_url": f"{options['endpoint']}/auth/v1.0"},
        "keystone": {"domain_name": "Default", "project_id": options.get("project"), "region": options.get("region")},
        "v2": {"signature": "v2"},
    }[peer.name]
    store = {"id": "data", "type": "s3_datastore" if peer.name == "v2" else "swift_datastore",
             "training_data": {"container": client.bucket}, "training_results": {"container": results},
             "connection": {"auth_url": options["endpoint"], "user_name": options.get("user", "test"),
                            "password": options.get("secret", "test"), **connection}}
    manifest = manifest_of("ffdl-learner train model.yml --train_steps 200", memory="512MB", data_stores=[store])
    reply = user.post(manifest, zip_of({"model.yml": MODEL.read_text()}))
    assert reply.status_code == 201, reply.text
    job = reply.json()["model_id"]
    user.finish(job)
    summary = client.call("get", f"{job}/summary.json", bucket=results)
    assert json.loads(summary)["test_accuracy"] > 0.7 and user.results(job)["summary.json"] == summary
    for request in peer.proxy.seen("GET .*ubyte") + peer.proxy.seen("PUT .*summary.json"):
        assert request.headers["authorization"].startswith("AWS test:") if peer.name == "v2" else (
            request.headers["x-auth-token"])
    assert len(peer.proxy.seen("GET .*ubyte")) >= 4 and peer.proxy.seen("PUT .*summary.json")
