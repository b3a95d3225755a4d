"""Looking at the machine from outside the platform. For a cluster, tests/kubernetes/site_of_jobs.py has its own form of
each function that is dispatched on the platform's type."""
import os
import random
import signal
from functools import singledispatch
from pathlib import Path

from stack import wait_until


def processes(word):
    """The ids of the processes that have `word` in their command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in path.read_bytes().replace(b"\0", b" "):
                found.append(int(path.parent.name))
        except OSError:
            pass
    return found


def long_sleep():
    """A command that nobody else on this machine is running."""
    return f"sleep 600.{random.randrange(10**9)}"


@singledispatch
def runners(stack):
    return processes(f"--work {stack.state}/work/")


@singledispatch
def runner_of(stack, job, number=1):
    def is_it(pid):
        work = Path(f"/proc/{pid}/cmdline").read_text().partition("--work\0")[2].partition("\0")[0]
        return work.endswith(f"-{number}") and Path(work, "shared/root/job", job).exists()

    runner, = [pid for pid in runners(stack) if "ffdl-runner" in os.readlink(f"/proc/{pid}/exe") and is_it(pid)]
    return runner


@singledispatch
def job_folder(stack, job):
    """Its /job."""
    marker, = stack.state.glob(f"work/[0-9]*/root/job/{job}")
    return marker.parent


def let_go(user, job, name="go"):
    """For a command that waits until /job has a file of this name."""
    (job_folder(user.stack, job) / name).touch()


@singledispatch
def work_folders(stack):
    return [path for pattern in ("[0-9]*", "runc/*", "trash/*") for path in (stack.state / "work").glob(pattern)]


@singledispatch
def all_cpus(stack):
    """A job that asks for as many keeps every other waiting."""
    return 2


@singledispatch
def own_address(stack):
    """Where the platform can reach a server of the test's."""
    return "127.0.0.1"


@singledispatch
def kill(stack, part):
    pid = stack.pid(part)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: stack.pid(part) not in (None, pid), 60, f"{part} to be started again")


@singledispatch
def of_killed_runner(stack, name=None):
    """What a job is told of the runner of this learner, or of its only one."""
    return f"the runner of {name} was lost" if name else "its runner was lost"


@singledispatch
def of_down(stack, name):
    """What a job of several is told after `stack.down()`, if this one was the first to stop."""
    return "the platform was stopped, so it is queued again"


def one_machine(reason):
    """Marks a test of a job's life that is not for a cluster too."""
    def mark(test):
        test.one_machine = reason
        return test

    return mark


def status_number(pid, name):
    """A figure of /proc/PID/status, such as Threads, or VmHWM in KiB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
