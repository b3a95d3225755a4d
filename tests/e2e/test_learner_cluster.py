"""Several processes of ffdl-learner that train one model by all-reduce, started by hand or by `cluster`."""
import fcntl
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from ports import free_port
from test_learner import LEARNER, MODEL, RESULTS, Job, stripes, write_split

LOST, PATIENCE_SECONDS = 75, 120
PLAIN = MODEL.replace("  - dropout: 0.1\n", "") + "optimizer: {sgd: {momentum: 0.9}}\n"
FOREVER = "--train_steps", 0
OWN_NETWORK = "unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child", "sh", "-c"


class Member:
    def __init__(self, process):
        self.process, self.log = process, ""

    def await_line(self, pattern):
        while line := self.process.stdout.readline():
            self.log += line
            if found := re.search(pattern, line):
                return found
        raise AssertionError(f"no line matches {pattern!r} in:\n{self.log}")

    def end(self, status=0):
        self.log += self.process.stdout.read()
        assert self.process.wait() == status, self.log[-2000:]
        return self.log


class Cluster(Job):
    """Members other than the chief get folders of their own, which they must leave alone."""

    def __init__(self, folder, held):
        super().__init__(folder)
        self.held, self.addresses = held, []
        self.model.write_text(PLAIN)

    def book(self, count):
        self.addresses = [("127.0.0.1", free_port(self.held)) for _ in range(count)]
        return self.hosts()

    def hosts(self):
        return [f"{host}:{port}" for host, port in self.addresses]

    def adopt(self, process):
        self.held.enter_context(process)
        self.held.callback(process.kill)
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        self.held.callback(watchdog.cancel)
        return Member(process)

    def member(self, index, *flags, **variables):
        config = {"cluster": {"worker": self.hosts()}, "task": {"type": "worker", "index": index}}
        elsewhere = {"RESULT_DIR": self.folder / "unused", "CHECKPOINT_DIR": self.folder / "unused"} if index else {}
        variables = {"TF_CONFIG": json.dumps(config), "FFDL_CLUSTER_KEY": "ours", **elsewhere, **variables}
        return self.adopt(self.start("--threads", 1, "--join_secs", 60, *flags, **variables))

    def members(self, count, *flags, chief=()):
        """The chief starts last."""
        self.book(count)
        return [self.member(index, *flags, *([] if index else chief)) for index in reversed(range(count))][::-1]

    def together(self, count, *flags, status=0, chief=()):
        logs = [member.end(status) for member in self.members(count, *flags, chief=chief)]
        assert not (self.folder / "unused").exists()
        return logs

    def launch(self, *flags, prefix=()):
        command = [*prefix, LEARNER, "cluster", self.model, "--data", self.folder, "--out", self.out, *map(str, flags)]
        return self.adopt(subprocess.Popen(command, env={}, text=True, stdin=subprocess.DEVNULL,
                                           stdout=subprocess.PIPE, stderr=subprocess.STDOUT))

    def floats(self):
        return [value for _, values in self.weights()[1].values() for value in values]


@pytest.fixture
def job(tmp_path):
    with ExitStack() as held:
        yield Cluster(tmp_path, held)


def children_of(member):
    pid = member.process.pid
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def has_ended(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    return True


# Of 90 samples, an epoch's last batch leaves the workers 5 and 5; 8, 8 and 2; 10, 0, 0 and 0; and 6, 0 and 0.
@pytest.mark.parametrize("workers, batch_size, changes", [
    (2, 5, {}),
    (3, 8, {"epochs": "clip_norm: 0.05\nepochs"}),
    (4, 10, {"data:": "data:\n  stream: always\n  shuffle_window: 40"}),
    (3, 7, {"dense: 16": "dense: 600\n  - tanh\n  - dense: 450"}),  # two buckets, of several segments
])
def test_workers_match_one_process_with_their_whole_batch(job, workers, batch_size, changes):
    text = PLAIN + "test_every: 49\n"  # so that the last line of the log is of one step, whatever the clock says
    for old, new in changes.items():
        text = text.replace(old, new)
    job.model.write_text(text)
    flags = "--train_steps", 50, "--learning_rate", 0.005
    alone, expected = job.train(*flags, "--batch_size", workers * batch_size), job.floats()
    log = job.together(workers, *flags, "--batch_size", batch_size)[0]
    summary = job.summary()
    assert max(abs(a - b) for a, b in zip(job.floats(), expected, strict=True)) < 1e-4
    assert (summary["workers"], summary["samples"]) == (workers, alone["samples"])
    assert summary["train_loss"] == pytest.approx(alone["train_loss"], abs=1e-4)
    assert summary["train_accuracy"] == alone["train_accuracy"]
    assert f"cluster: {workers} workers, so {workers * batch_size} samples in a step; all-reduce by Gloo" in log
    assert sorted(path.name for path in job.out.iterdir()) == RESULTS


def test_a_cluster_of_one_gives_the_bytes_of_no_cluster(job):
    job.model.write_text(MODEL)
    job.run("--threads", 1)
    expected = job.saved()
    assert "cluster" not in job.together(1)[0].replace(str(job.folder), "")
    assert job.saved() == expected


def test_flags_describe_a_cluster_too_and_win_over_tf_config(job):
    hosts = ",".join(job.book(2))
    members = [job.member(index, "--worker_hosts", hosts, "--ps_hosts=", "--job_name=worker", f"--task_index={index}",
                          "--num_gpus", 0, TF_CONFIG="{") for index in range(2)]
    assert "done after step 36" in [member.end() for member in members][1]


def test_batch_norm_and_dropout_learn_even_where_a_worker_has_no_samples(job):
    job.model.write_text(MODEL.replace("  - relu", "  - batch_norm\n  - relu"))
    job.together(4, "--batch_size", 10, "--epochs", 25)
    assert job.summary()["test_accuracy"] > 0.95


def test_each_worker_drops_other_units(job):
    """All samples are equal, so two workers that dropped alike would equal one."""
    job.model.write_text(PLAIN.replace("  - dense: {", "  - dropout: 0.5\n  - dense: {"))
    images, _ = stripes(1)
    write_split(job.folder / "train-x", job.folder / "train-y", images[:1] * 2, [2, 2])
    flags = "--train_steps", 1, "--batch_size", 1
    job.run(*flags)
    alone = job.floats()
    job.together(2, *flags)
    assert max(abs(a - b) for a, b in zip(job.floats(), alone)) > 1e-3


def test_a_signal_to_any_member_stops_all_at_one_step_from_which_other_clusters_go_on(job):
    job.model.write_text(PLAIN.replace("{sgd: {momentum: 0.9}}", "adam"))
    shelf = "--checkpoint_dir", job.folder / "shelf"
    members = job.members(3, *FOREVER, "--batch_size", 8, chief=shelf)
    members[0].await_line("^step ")
    members[2].process.terminate()
    step = int(members[0].await_line(r"stopping after step (\d+), as asked by a signal to worker-2")[1])
    assert f"checkpoint at step {step}\n" in members[0].end()
    assert all(f"done after step {step}\n" in member.end() for member in members[1:])

    refusals = job.together(2, *FOREVER, "--batch_size", 8, chief=shelf, status=1)
    assert all("steps of 24 samples, and this run's have 16" in log for log in refusals)
    job.out = job.folder / "resumed"
    end = "--train_steps", step + 9
    copy = shutil.copytree(shelf[1], job.folder / "copy")
    assert f"resuming after step {step}" in job.together(2, *end, "--batch_size", 12, chief=shelf)[0]
    resumed = job.floats()
    assert f"resuming after step {step}" in job.run(*end, "--batch_size", 24, "--checkpoint_dir", copy)
    assert max(abs(a - b) for a, b in zip(job.floats(), resumed)) < 1e-3


def test_a_killed_cluster_resumes_to_the_bytes_of_an_unbroken_one(job):
    job.model.write_text(MODEL.replace("  - relu", "  - batch_norm\n  - relu", 1))
    shelf = "--checkpoint_dir", job.folder / "shelf", "--save_checkpoint_steps", 7
    members = job.members(3, *FOREVER, chief=shelf)
    members[0].await_line("^checkpoint at step 14")
    members[1].process.kill()
    assert all("worker-1" in member.end(LOST).splitlines()[-1] for member in members[::2])
    step = max(int(re.search(r"\d+", path.name)[0]) for path in shelf[1].glob("checkpoint-*.safetensors"))
    job.together(3, "--train_steps", step + 20, chief=shelf)
    resumed = job.saved()
    job.together(3, "--train_steps", step + 20)
    assert job.saved() == resumed


def test_early_stopping_and_a_loss_that_is_not_finite_end_all_alike(job):
    job.model.write_text(PLAIN + "early_stopping: {patience: 2, min_delta: 9}\n")
    chief, other = job.together(2, *FOREVER)
    assert "stopping early after step 9," in chief and "done after step 9\n" in other
    job.model.write_text(PLAIN.replace("  - relu\n", ""))
    logs = job.together(3, "--train_steps", 200, "--learning_rate", 1e6, status=1)
    assert len({re.search(r"NaN or infinite .*step \d+", log)[0] for log in logs}) == 1


@pytest.mark.parametrize("lost, number", [(0, signal.SIGKILL), (0, signal.SIGSTOP), (2, signal.SIGSTOP)])
def test_a_member_that_dies_or_goes_silent_is_named_by_all_others(job, lost, number):
    members = job.members(3, *FOREVER, "--silence_secs", 5)
    members[0].await_line("^step ")
    members.pop(lost).process.send_signal(number)
    assert all(f"worker-{lost}" in member.end(LOST).splitlines()[-1] for member in members)


def test_a_chief_that_is_busy_for_longer_than_the_silence_is_not_lost(job):
    """Nobody reads its log for a while, so it stands still as it would in a long test or on a slow disk."""
    members = job.members(2, *FOREVER, "--silence_secs", 3, chief=("--save_checkpoint_steps", 1))
    members[0].await_line("^step ")
    with open(f"/proc/{members[0].process.pid}/fd/1", "wb", buffering=0) as pipe:
        os.set_blocking(pipe.fileno(), False)
        while pipe.write(b"\n"):
            continue
    time.sleep(4.5)
    members[1].process.terminate()
    assert "as asked by a signal to worker-1" in [member.end() for member in members][0]


def test_members_that_differ_are_refused_by_name_on_all(job):
    other = job.folder / "other"
    other.mkdir()
    Job(other)
    write_split(other / "train-x", other / "train-y", *stripes(3))
    for flags, words in [(("--hidden_units", 5), "the layer dense1 is `dense units=5"),
                         (("--learning_rate", 0.5), "learning_rate is `0.5` there and `0.02` on the chief"),
                         (("--epochs", 3), "epochs is `3` there and `12` on the chief"),
                         (("--data", other), "the training data is `90 samples")]:
        job.book(3)
        for member in [job.member(0), job.member(1), job.member(2, *flags)]:
            assert f"worker-2 differs from worker-0: {words}" in member.end(1)
    assert not list(job.out.glob("*"))


def test_a_member_that_cannot_start_is_named_as_the_cause(job):
    job.book(2)
    chief, other = job.member(0), job.member(1, "--data", job.folder / "nowhere")
    assert "nowhere" in other.end(1) and re.search("worker-1.*nowhere", chief.end(LOST))


def test_a_member_that_never_comes_is_named(job):
    job.book(2)
    assert re.search("worker-1", job.member(0, "--join_secs", 1).end(LOST).splitlines()[-1])
    assert re.search("worker-0", job.member(1, "--join_secs", 1).end(LOST).splitlines()[-1])


def test_members_wait_for_names_that_do_not_resolve_yet(job):
    """In a network and with a file of hosts that are their own."""
    hosts, order = job.folder / "hosts", job.folder / "nsswitch.conf"
    hosts.touch()
    order.write_text("hosts: files\n")
    script = (f"mount --bind {hosts} /etc/hosts && mount --bind {order} /etc/nsswitch.conf && ip link set lo up && "
              '{ "$@" --task_index 1 & "$@" --task_index 0 && wait $!; }')
    prefix = *OWN_NETWORK, script, "-"
    both = job.adopt(job.start("--worker_hosts", "first.job:2222,second.job:2223", prefix=prefix))
    for line, name in ("waiting for worker-0", "first.job"), ("to reach worker-1 at second.job:2223", "second.job"):
        both.await_line(line)
        with hosts.open("a") as file:
            print("127.0.0.1", name, file=file)
    assert "done after step 36" in both.end()


def test_a_way_between_workers_that_goes_dead_ends_the_run_though_both_live(job):
    """The chief's own port stays open, so each still hears the other's signs of life."""
    cue = job.folder / "cue"
    os.mkfifo(cue)
    script = ("ip link set lo up && ip rule add pref 9 lookup local && ip rule del pref 0 && "
              f'{{ "$@" --task_index 1 & other=$!; "$@" --task_index 0 & chief=$!; cat {cue}; '
              "ip rule add pref 1 dport 2223 blackhole; ip rule add pref 2 sport 2223 blackhole; "
              'wait $chief; echo "exit $?"; wait $other; }')
    both = job.adopt(job.start("--worker_hosts", "127.0.0.1:2222,127.0.0.1:2223", *FOREVER, "--silence_secs", 5,
                               "--threads", 1, prefix=(*OWN_NETWORK, script, "-")))
    both.await_line("^step ")
    cue.write_text("")
    assert re.search(f"lost worker-., with which gradients are exchanged: .*timed out\n(.*\n)*exit {LOST}",
                     both.end(LOST))


@pytest.mark.parametrize("config, words", [
    ("{'cluster': {}}", "TF_CONFIG is not JSON (line 1, column 2"),
    ('{"cluster": {"worker": ["localhost:1", "localhost:2"]}, "task": {"type": "worker", "index": 2}}',
     "TF_CONFIG's task.index is 2, but TF_CONFIG's cluster.worker names only 2"),
    ('{"cluster": {"worker": ["localhost:1"]}, "task": {"type": "evaluator"}}', "this task is an evaluator"),
])
def test_a_wrong_tf_config_is_refused_before_anything_starts(job, config, words):
    assert words in job.refusal(TF_CONFIG=config)


def pester(job, address):
    """Leaves idle sockets open, more than a member would hold, and sends what scanners and browsers do."""
    noise = random.Random(1).randbytes(5000)
    for payload in [b""] * 70 + [b"\0", b"\1" + bytes(32), noise, b"GET / HTTP/1.1\r\n\r\n", b"\xff" * 64]:
        stray = job.held.enter_context(socket.create_connection(address))
        with suppress(ConnectionError):
            stray.sendall(payload)
    socket.create_connection(address).close()


def await_listener(address):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with suppress(ConnectionRefusedError), socket.create_connection(address):
            return
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_strays_on_every_port_change_nothing(job):
    job.together(3)
    expected = job.saved()
    job.book(3)
    chief, first = job.member(0), job.member(1)
    await_listener(job.addresses[0])
    pester(job, job.addresses[0])
    assert "key" in job.member(2, FFDL_CLUSTER_KEY="theirs").end(1).lower()

    # The last worker stands still at the start of its data, while worker-1 listens for its neighbours.
    slow = job.folder / "slow"
    slow.mkdir()
    Job(slow)
    with open(slow / "train-x", "r+b") as leased:
        previous = signal.signal(signal.SIGIO, signal.SIG_IGN)
        job.held.callback(signal.signal, signal.SIGIO, previous)
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        last = job.member(2, "--data", slow)
        for address in job.addresses[1:]:
            await_listener(address)
            pester(job, address)
        assert "worker-1" in job.member(1).end(1)
        pester(job, job.addresses[0])
    for member in chief, first, last:
        member.end()
    assert job.saved() == expected


def test_one_command_runs_a_local_cluster_with_labelled_lines(job):
    job.together(3)
    expected = job.saved()
    log = job.launch("--num_workers", 3, "--threads", 1).end()
    assert {line.split()[0] for line in log.splitlines()} == {"[worker-0]", "[worker-1]", "[worker-2]"}
    assert job.saved() == expected


def test_a_local_cluster_stops_when_asked_and_leaves_no_process_however_it_ends(job):
    launcher = job.launch(*FOREVER, prefix=["nohup"])
    launcher.await_line(r"^\[worker-0\] step ")
    for pid in launcher.process.pid, *children_of(launcher):  # as a shell does when its user leaves
        os.kill(pid, signal.SIGHUP)
    launcher.process.terminate()
    assert "as asked by a signal" in launcher.end() and job.summary()["stopped"]

    launcher = job.launch(*FOREVER)
    launcher.await_line(r"^\[worker-0\] step ")
    os.kill(children_of(launcher)[1], signal.SIGKILL)
    assert launcher.end(1).endswith("ffdl-learner: worker-1 was ended by signal 9 (Killed)\n")

    launcher = job.launch(*FOREVER)
    launcher.await_line(r"^\[worker-0\] step ")
    children = children_of(launcher)
    launcher.process.kill()
    deadline = time.monotonic() + 60
    while not all(map(has_ended, children)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
