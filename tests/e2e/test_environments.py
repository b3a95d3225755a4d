"""What a job runs in: its network, its image and its volumes, on a platform of root's and of an ordinary user's."""
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest

from conftest import reachable_folder
from island import (MACHINE_ADDRESS, METADATA_ADDRESSES, NEIGHBOUR_ADDRESS, Island, IslandStack, inside, ip, web_server)
from machine import long_sleep, processes, runners, work_folders
from operating import configured
from stack import wait_until
from test_retries import failure_of, finish_without_pauses
from user import User, manifest_of, zip_of

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for its namespaces")

REGISTRY = f"{NEIGHBOUR_ADDRESS}:5000"
# The last address must answer. By then any other that was going to has done so too.
PROBE = """
import socket, sys
probes = [socket.socket() for _ in sys.argv[1:]]
for probe, address in zip(probes, sys.argv[1:]):
    probe.setblocking(probe is probes[-1])
    probe.connect_ex((address, 8000))
for probe in probes:
    print("open" if probe.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == 1 else "closed")
"""
# Naming the device gets a packet past the routes of the sender's own namespace.
SHOUT = """
import socket, sys
with socket.socket(type=socket.SOCK_DGRAM) as out:
    out.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
    out.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
    for address in sys.argv[1:]:
        out.sendto(address.encode(), (address, 8000))
"""
# Only a learner that can be reached refuses.
GREETING = """{ echo $OWN; (: </dev/tcp/$LEARNER_NAME_PREFIX-$((2 - LEARNER_ID))/1) 2>&1 | grep -om1 refused; } \
              > $RESULT_DIR/said-$LEARNER_ID"""


@pytest.fixture(scope="module", params=[None, "nobody"], ids=["root", "ordinary"])
def platform(request):
    with reachable_folder() as folder, Island(folder) as island:
        island.start()
        (folder / "shared").mkdir()
        (folder / "config.yml").write_text(f"""
            machine: {{cpus: 2, memory: 4GB}}
            gpus: {{use: []}}
            volumes: [{folder}/shared, {folder}/state]
            frameworks:
              caffe2: false
              horovod: {{image: "tiny:{{version}}", env: {{BOTH: operator}}}}
              pytorchmpi: {{prefix: /usr/local}}
        """)
        with IslandStack(island, request.param) as stack:
            yield stack


@pytest.fixture
def user(platform):
    with User(platform) as someone:
        yield someone


def index_of_one_package(path):
    name = "greeting-1.0-py3-none-any.whl"
    wheel = zip_of({"greeting.py": "print('hello from a wheel')", "greeting-1.0.dist-info/RECORD": "",
                    "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
                    "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"})
    return {"/simple/greeting/": ("text/html", f'<!DOCTYPE html><a href="/{name}">{name}</a>'.encode()),
            f"/{name}": ("application/zip", wheel)}.get(path)


def test_a_job_installs_a_package_from_another_machine_by_its_name(user, platform):
    assert "no way out" not in platform.warnings
    with web_server(80, index_of_one_package, platform.island.neighbour):
        assert user.run("/usr/bin/python3 -m pip install -q --disable-pip-version-check --no-compile --target . "
                        "--index-url http://neighbour/simple --trusted-host neighbour greeting && "
                        "/usr/bin/python3 -S -m greeting", cpus=2)[-1] == "hello from a wheel"


def test_a_job_reaches_neither_this_machine_nor_metadata_nor_another_job(user, platform):
    gained = "198.51.100.7"
    with inside(platform.island.neighbour):
        theirs, heard = socket.create_server(("0.0.0.0", 8000)), socket.socket(type=socket.SOCK_DGRAM)
    with theirs, heard, socket.create_server(("0.0.0.0", 8000)), socket.socket(type=socket.SOCK_DGRAM) as overheard:
        for listener in heard, overheard:
            listener.bind(("0.0.0.0", 8000))
        other = user.submit("/usr/bin/python3 -S -c \"import socket, time; "
                            "s = socket.create_server(('', 8000)); print('on'); time.sleep(600)\"")
        barred = ["127.0.0.1", MACHINE_ADDRESS, gained, *METADATA_ADDRESSES]
        job = user.submit(f"""
            echo on; until (: </dev/tcp/{NEIGHBOUR_ADDRESS}/8001) 2>/dev/null; do sleep 0.05; done;
            /usr/bin/python3 -S probe.py {' '.join(barred)} 10.213.0.2 $(hostname -i) {NEIGHBOUR_ADDRESS};
            /usr/bin/python3 -S shout.py 224.0.0.1 255.255.255.255 {' '.join(barred[1:])} {NEIGHBOUR_ADDRESS}""",
                          {"probe.py": PROBE, "shout.py": SHOUT})
        for each in other, job:
            user.await_output(each, "on")
        ip(f"address add {gained}/32 dev wire\n")
        wait_until(lambda: all(gained in routes for routes in routers(platform)), 60, "the new address to be barred")
        assert platform.run("/usr/bin/python3", "-Sc", PROBE, *barred).split() == ["open"] * len(barred)
        with inside(platform.island.neighbour):
            go = socket.create_server(("0.0.0.0", 8001))
        with go:
            user.finish(job)
        assert user.output(job) == ["on", *["closed"] * (len(barred) + 2), "open"]
        heard.settimeout(60)
        assert heard.recv(100) == NEIGHBOUR_ADDRESS.encode()
        with pytest.raises(BlockingIOError):
            overheard.recv(100, socket.MSG_DONTWAIT)
    user.call("DELETE", f"/v1/models/{other}")
    wait_until(lambda: not work_folders(platform), 60, "the jobs to go")
    assert slirps(platform) == 0


def test_learners_share_one_guarded_way_out_that_outlasts_the_first_of_them(user, platform):
    with inside(platform.island.neighbour):
        theirs = socket.create_server(("0.0.0.0", 8000))
    with theirs, socket.create_server(("0.0.0.0", 8000)):
        job = user.submit(f"""
            [ $LEARNER_ID = 1 ] && exit; echo on; until [ -e /job/go ]; do sleep 0.05; done;
            /usr/bin/python3 -S probe.py {MACHINE_ADDRESS} {METADATA_ADDRESSES[1]} 10.213.0.2 neighbour;
            (: </dev/tcp/$LEARNER_NAME_PREFIX-0/8000) 2>&1 | grep -om1 refused""",
                          {"probe.py": PROBE}, learners=2, completion="all")
        user.await_output(job, "[worker-1] on")
        wait_until(lambda: len(list(platform.state.glob("work/runc/*"))) == 1, 60, "the first learner to end")
        assert slirps(platform) == 1
        (next(platform.state.glob("work/*.shared")) / "root/job/go").touch()
        user.finish(job)
    said = [line.removeprefix("[worker-1] ") for line in user.output(job) if "[ffdl]" not in line]
    assert said == ["on", "closed", "closed", "closed", "open", "refused"]
    wait_until(lambda: not work_folders(platform), 60, "the job to go")
    assert slirps(platform) == 0


def slirps(platform):
    return platform.run("sh", "-c", "cat /proc/[0-9]*/comm 2>/dev/null; true").count("slirp4netns")


def routers(platform):
    """The routes of each job's router: a namespace that its launcher holds, and that has a tap device."""
    held = [link for pid in processes(f"ffdl-launcher {platform.state}/") for link in Path(f"/proc/{pid}/fd").iterdir()]
    tables = [subprocess.run(["nsenter", f"--net={link}", "ip", "route"], capture_output=True, text=True).stdout
              for link in held if os.path.realpath(link).rpartition("/")[2].startswith("net:")]
    assert (found := [table for table in tables if "tap0" in table])
    return found


def layer(outside):
    """The host's bash and a few tools, in a folder that only the image's own PATH names; and links to `outside`."""
    tools = [shutil.which(name) for name in ("bash", "grep", "head", "mkdir", "sleep", "tail")]
    libraries = set(re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *tools], text=True)))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for tool in tools:
            archive.add(tool, f"tools/{Path(tool).name}")
        for library in libraries:
            archive.add(library)
        for name in "dev", "opt":  # runc would fill the first through the link, and so outside the image
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, str(outside)
            archive.addfile(link)
    return packed.getvalue()


@pytest.fixture(scope="module")
def tiny(platform):
    context = platform.island.folder / "context"
    context.mkdir()
    (context / "layer.tar").write_bytes(layer(platform.island.folder / "outside"))
    platform.run("mkdir", platform.island.folder / "outside")
    (context / "Containerfile").write_text(
        "FROM scratch\nADD layer.tar /\nVOLUME /data\nUSER 7\nENTRYPOINT [\"/tools/sleep\", \"600\"]\n"
        "ENV PATH=/tools HOME=/root LANG=C OWN=\"a b\" BOTH=image PYTHONPATH=/lib/py KUBERNETES_PORT=1\n")
    built = platform.run("podman", "build", "-q", "--layers=false", "--pull=never", "--network=none", "-t", "tiny:1",
                         context)
    return "sha256:" + built.split()[-1]


def submit_in(user, name, version, command, **fields):
    return user.submit("", framework={"name": name, "version": version, "command": command}, **fields)


def assert_nothing_is_left(platform):
    wait_until(lambda: not work_folders(platform), 60, "the work folders to go")
    assert platform.run("podman", "ps", "--all", "--quiet") == ""


def test_the_server_lists_what_it_can_run_and_an_mpi_framework_of_one_rank_runs_directly(user):
    listed = {framework.pop("name"): framework for framework in user.get("/v1/frameworks").json()["frameworks"]}
    assert list(listed) == ["native", "tensorflow", "caffe", "pytorch", "h2o3", "horovod", "pytorchmpi", "custom"]
    assert listed["caffe"] == {"kind": "image", "image": "bvlc/caffe:{version}", "versions": ["cpu", "gpu", "intel"],
                               "available": True}
    assert listed["pytorchmpi"] == {"kind": "prefix", "versions": [], "available": True}
    job = submit_in(user, "pytorchmpi", "0925mpi", "echo $PPID $LEARNER_ID/$NUM_LEARNERS")
    user.finish(job)
    assert user.output(job) == ["1 1/1"]


def test_an_image_brings_its_files_and_variables_and_is_held_in_like_any_job(user, platform, tiny):
    limited = "without CPU and memory limits" not in platform.warnings
    with inside(platform.island.neighbour):
        theirs = socket.create_server(("0.0.0.0", 8000))
    with theirs:
        job = submit_in(user, "horovod", "1", f"""
            echo "$PPID $PATH $HOME $LANG $OWN $BOTH $PYTHONPATH ${{KUBERNETES_PORT-unset}}"; echo /usr/bin/py*;
            grep -E '^(CapBnd|NoNew|Seccomp:)' /proc/self/status; grep -c '^[^ ]* / [^ ]* ro,' /proc/mounts;
            for host in neighbour {METADATA_ADDRESSES[0]}; do (: </dev/tcp/$host/8000) 2>/dev/null; echo $?; done;
            echo saved > $RESULT_DIR/model; {'head -c 256M /dev/zero | tail' if limited else 'exit 7'}""",
                        memory="64MB")
        status = user.finish(job, "FAILED")
    assert user.output(job)[:8] == ["1 /tools /home/learner C a b operator /lib/py:/job/model-code unset",
                                    "/usr/bin/py*", "CapBnd:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2", "1",
                                    "0", "1"]
    assert status["exit_code"] == (137 if limited else 7) and ("ran out of memory" in status["reason"]) == limited
    assert user.results(job)["model"] == b"saved\n"
    record, = user.get(f"/v1/models/{job}/provenance").json()["attempts"]
    assert (record["image"], record["image_id"]) == ("tiny:1", tiny)
    assert list((platform.island.folder / "outside").iterdir()) == []


def test_a_job_in_an_image_outlives_a_lost_runner_and_is_halted_and_cleared_away(user, platform, tiny):
    sleep = long_sleep()
    job = submit_in(user, "custom", "localhost/tiny:1", f"trap 'echo saving; exit' TERM; echo on; {sleep} & wait")
    user.await_output(job, "on")
    os.kill(*runners(platform), signal.SIGKILL)
    user.await_output(job, "on", times=2)
    user.halt(job)
    user.finish(job, "HALTED")
    assert "saving" in user.output(job) and not processes(sleep)
    assert_nothing_is_left(platform)


class Registry:
    """Has the image `team/pulled:1`, and keeps whoever asks for `team/slow` waiting."""

    def __init__(self, outside):
        self.paths = {"/v2/": ("application/json", b"{}")}
        self.served = []
        self.asked, self.closing = threading.Event(), threading.Event()
        files, kind = layer(outside), "application/vnd.oci.image."
        config = {"os": "linux", "config": {"Env": ["PATH=/tools", "OWN=pulled"]},
                  "rootfs": {"type": "layers", "diff_ids": [self.digest(files)]}}
        manifest = {"schemaVersion": 2, "config": self.blob(kind + "config.v1+json", json.dumps(config).encode()),
                    "layers": [self.blob(kind + "layer.v1.tar+gzip", gzip.compress(files, 1))]}
        self.paths["/v2/team/pulled/manifests/1"] = (kind + "manifest.v1+json", json.dumps(manifest).encode())

    def digest(self, content):
        return "sha256:" + hashlib.sha256(content).hexdigest()

    def blob(self, kind, content):
        self.paths[f"/v2/team/pulled/blobs/{self.digest(content)}"] = (kind, content)
        return {"mediaType": kind, "size": len(content), "digest": self.digest(content)}

    def find(self, path):
        if "/slow/" in path:
            self.asked.set()
            self.closing.wait()
        self.served.append(path)
        return self.paths.get(path)


def test_a_pull_holds_up_no_other_job_can_be_halted_and_fails_with_the_images_name(user, platform):
    registry = Registry(platform.island.folder / "outside")
    with web_server(5000, registry.find, platform.island.neighbour):
        try:
            slow = submit_in(user, "custom", f"{REGISTRY}/team/slow:1", "true")
            assert registry.asked.wait(60)
            pulled = submit_in(user, "custom", f"{REGISTRY}/team/pulled:1", GREETING, learners=2, cpus=0.25,
                               completion="all")
            absent = f"{NEIGHBOUR_ADDRESS}:5001/closed:1", f"{REGISTRY}/team/absent:1", "localhost/absent:1"
            missing = {name: submit_in(user, "custom", name, "true") for name in absent}
            user.finish(pulled)
            assert [user.results(pulled)[f"said-{number}"] for number in (1, 2)] == [b"pulled\nrefused\n"] * 2
            assert registry.served.count("/v2/team/pulled/manifests/1") == 1
            assert user.run("echo next", cpus=1.5) == ["next"]  # it needs all of their room
            for (name, job), pulls, fault in zip(missing.items(), [4, 1, 0], ["platform", "user", "user"]):
                status = finish_without_pauses(user, job, "FAILED")
                assert status["error_code"] == "S103" and f"the image {name} " in status["reason"]
                failure = failure_of(user, job)
                assert (user.log(job).count(b"Pulling"), failure["fault"]) == (pulls, fault)
                assert name in failure["lines"][-1]
            wait_until(lambda: f"Pulling the image {REGISTRY}/team/slow:1".encode() in user.log(slow), 60, "the log")
            user.halt(slow)
            user.finish(slow, "HALTED")
            wait_until(lambda: not processes(f"docker://{REGISTRY}/team/slow"), 60, "the pull to end")
        finally:
            registry.closing.set()
    assert_nothing_is_left(platform)


def volume(path, data="in", results="out/put"):
    return [{"id": "v", "type": "mount_volume", "training_data": {"container": data},
             "training_results": {"container": results}, "connection": {"type": "host_mount", "path": str(path)}}]


def test_a_volumes_data_is_read_only_and_its_results_are_written_in_place(user, platform):
    shared = platform.island.folder / "shared"
    platform.run("sh", "-c", f"mkdir -m 777 {shared}/in && echo rows > {shared}/in/data")
    job = user.submit("cat $DATA_DIR/data | tee $RESULT_DIR/model; touch $DATA_DIR/new 2>&1 | grep -o Read-only",
                      data_stores=volume(shared))
    user.finish(job)
    assert user.output(job) == ["rows", "Read-only"]
    assert (shared / "out/put/model").read_text() == "rows\n" and (shared / "out/put/learner-1").is_dir()
    place = user.get(f"/v1/models/{job}").json()["training"]["results"].removeprefix("file://")
    assert Path(place) == shared / "out/put" and place in user.get(f"/v1/models/{job}/files").json()["warning"]
    assert place.encode() in user.results(job)["RESULTS-ARE-IN-A-VOLUME.txt"]
    wait_until(lambda: not work_folders(platform), 60, "the work folder to go")
    assert (shared / "in/data").exists() and (shared / "out/put/model").exists()


def test_learners_that_start_together_all_write_to_a_volumes_folder_that_was_missing(user, platform):
    shared = platform.island.folder / "shared"
    platform.run("mkdir", "-p", shared / "together/in")
    user.run("touch $RESULT_DIR/learner-$LEARNER_ID/model", data_stores=volume(shared / "together"), learners=3,
             completion="all")
    assert len(list(shared.glob("together/out/put/learner-[123]/model"))) == 3


def test_a_volume_leads_nowhere_else_even_if_it_is_swapped_after_it_was_accepted(user, platform):
    folder = platform.island.folder
    shared, private = folder / "shared", folder / "private"
    platform.run("sh", "-c", f"mkdir -p {private}/in {shared}/swapped/in {shared}/plain/in {shared}/closed/in; "
                             f"ln -s {private} {shared}/plain/link; mkdir -m 555 {shared}/closed/out")
    if platform.user:
        os.chown(shared / "closed/out", 0, 0)
    (shared / "locked").mkdir(0o750)
    (shared / "locked/in").mkdir()
    for path in private, f"{shared}/../private", f"{shared}-too":
        assert user.post(manifest_of("true", data_stores=volume(path)), zip_of({"a": ""})).status_code == 400

    ahead = user.submit("sleep 600", cpus=2)
    cases = [(volume(shared / "swapped"), "'swapped' is a file or a link"),
             (volume(shared / "plain", data="link/in"), "'link' is a file or a link"),
             (volume(shared / "plain", results="link/out"), "'link' is a file or a link"),
             (volume(shared / "plain", data="absent"), "No such file"),
             (volume(shared / "closed", results="out"), "jobs may not write to it"),
             (volume(shared / "locked"), "jobs may not reach it"),
             (volume(folder / "state", data="log"), "keeps its own state there")]
    jobs = [(user.submit("echo ran", data_stores=stores), reason) for stores, reason in cases]
    shutil.rmtree(shared / "swapped")
    (shared / "swapped").symlink_to(private)
    user.halt(ahead)
    for job, reason in jobs:
        assert reason in user.finish(job, "FAILED")["reason"] and user.output(job) == []
    assert list(private.rglob("*")) == [private / "in"]


def test_a_volume_that_is_a_link_to_the_root_does_not_lead_to_the_state_folder_either(folder):
    (folder / "root").symlink_to("/")
    with configured(folder, f"volumes: [{folder}/root]") as stack, User(stack) as user:
        job = user.submit("echo ran", data_stores=volume(f"{folder}/root{stack.state}", data="log"))
        assert "keeps its own state there" in user.finish(job, "FAILED")["reason"]
