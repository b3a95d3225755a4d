"""Looking at the machine from outside the platform."""
import random
from pathlib import Path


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


def runners(stack):
    return processes(f"--work {stack.state}/work/")


def work_folders(stack):
    return [path for pattern in ("[0-9]*", "runc/*", "trash/*") for path in (stack.state / "work").glob(pattern)]


def status_number(pid, name):
    """A figure of /proc/PID/status, such as Threads, or VmHWM in KiB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
