"""Stages data through a real job's runner, with a cold cache and a warm one, in turns with Debian's `aws s3 sync`.

Run it with FFDL_BIN naming the folder of an optimised build's programs. It fails if a target is missed.
docs/staging.md explains the method.
"""
import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from contextlib import ExitStack
from pathlib import Path
from statistics import median

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / "e2e"), str(TESTS / "stores")]
from conftest import new_stack, reachable_folder  # noqa: E402
from machine import runners, status_number, work_folders  # noqa: E402
from stack import wait_until  # noqa: E402
from store_servers import Minio  # noqa: E402
from user import FINAL, User  # noqa: E402

MIB = 1 << 20
CPU_SHARE_TARGET, MEMORY_TARGET = 0.5, 64 * MIB

Case = namedtuple("Case", "files bytes pairs")
CASES = {"large": Case(1, 1024 * MIB, 3), "small": Case(5000, 5000 * 4096, 2), "medium": Case(256, 1024 * MIB, 3)}
Cost = namedtuple("Cost", "wall cpu memory")


class Bench:
    def __init__(self, user, folder, url, secret, region):
        self.user, self.stack, self.folder = user, user.stack, folder
        self.connection = {"auth_url": url, "user_name": "test", "password": secret, "region": region}

    def aws(self, *words):
        url, key, secret, region = self.connection.values()
        env = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_DEFAULT_REGION": region,
               "HOME": str(self.folder), "AWS_EC2_METADATA_DISABLED": "true"}
        subprocess.run(["/usr/bin/aws", "--endpoint-url", url, "s3", *words], env=env, check=True)

    def submit(self, command, role, container):
        store = {"type": "s3_datastore", "connection": self.connection, role: {"container": container}}
        return self.user.submit(command, data_stores=[store], cpus=2)

    def fill(self, case):
        """By a job, which is quicker than `aws`. Gives the container. A file of over 64 MiB is stored in parts."""
        job = self.submit(f"mkdir $RESULT_DIR/set; head -c {case.bytes} /dev/urandom | "
                          f"split -a 4 -b {case.bytes // case.files} - $RESULT_DIR/set/", "training_results", "bench")
        while self.user.status(job)["status"] not in FINAL:
            time.sleep(0.5)
        self.user.finish(job)
        return f"bench/{job}/set"

    def sync(self, case, container):
        target = self.folder / "synced"
        cpu, began = children_cpu(), time.monotonic()
        self.aws("sync", "--quiet", f"s3://{container}", target)
        cost = Cost(time.monotonic() - began, children_cpu() - cpu, None)
        check(target, case)
        shutil.rmtree(target)
        return cost

    def stage(self, case, container, warm=False):
        """From the submit until the command has begun; and all that the runner has used by then."""
        for path in [] if warm else list((self.stack.state / "cache").iterdir()):
            (shutil.rmtree if path.is_dir() else os.remove)(path)
        began = time.monotonic()
        job = self.submit("echo on; sleep 600", "training_data", container)
        with self.user.get(f"/v1/models/{job}/logs?follow=true", stream=True, timeout=None) as log:
            assert b"on" in log.iter_lines(chunk_size=None), self.user.status(job)
        wall = time.monotonic() - began
        runner, = runners(self.stack)
        ticks = Path(f"/proc/{runner}/stat").read_text().rpartition(")")[2].split()[11:13]
        cost = Cost(wall, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), status_number(runner, "VmHWM") << 10)
        check(*self.stack.state.glob(f"work/*/root/job/{container}"), case)
        data, = self.user.get(f"/v1/models/{job}/provenance").json()["attempts"][0]["data"]
        assert data["cached"] == (case.files if warm else 0), data
        self.user.call("DELETE", f"/v1/models/{job}")
        wait_until(lambda: not work_folders(self.stack), 120, "the work folder to go")
        return cost

    def measure(self, case):
        """Who goes first alternates. The warm cache has no target of time, and so is run once."""
        container, aws, cold = self.fill(case), [], []
        turns = [(aws, self.sync), (cold, self.stage)]
        for pair in range(case.pairs):
            for costs, turn in reversed(turns) if pair % 2 else turns:
                costs.append(turn(case, container))
        return {"aws s3 sync": aws, "runner, cold": cold, "runner, warm": [self.stage(case, container, warm=True)]}


def check(folder, case):
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    assert (len(sizes), sum(sizes)) == (case.files, case.bytes), f"{folder} lacks some of the data"


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def spread(values):
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def report(case, costs):
    """Gives the targets that were missed. The noise is the range of aws's own times."""
    print(f"\n{case.files:,} files, {case.bytes / MIB:,.0f} MiB, {case.pairs} pairs")
    print(f"{'':14}{'wall, s':26}{'CPU, s':26}peak MiB")
    for name, runs in costs.items():
        memory = f"{max(run.memory for run in runs) / MIB:.0f}" if runs[0].memory else ""
        print(f"{name:14}{spread([run.wall for run in runs]):26}{spread([run.cpu for run in runs]):26}{memory}")
    aws, cold, warm = costs.values()
    wall, cpu = ([getattr(ours, what) / getattr(theirs, what) for ours, theirs in zip(cold, aws)]
                 for what in ("wall", "cpu"))
    print(f"{'cold / aws':14}{spread(wall):26}{spread(cpu)}", flush=True)
    met = {"wall time": median(run.wall for run in cold) <= max(run.wall for run in aws),
           "CPU time": median(cpu) <= CPU_SHARE_TARGET,
           "memory": max(run.memory for run in cold + warm) <= MEMORY_TARGET}
    return [f"{target} with {case.files:,} files" for target in met if not met[target]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default the first two")
    parser.add_argument("--pairs", type=int, help="in place of each case's own number")
    parser.add_argument("--minio", type=Path, metavar="PROGRAM", help="as the store, in place of the platform's own")
    options = parser.parse_args()
    if set(options.cases) - set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    print(f"Medians and ranges, on {os.cpu_count()} CPUs at load {os.getloadavg()[0]:.1f}, "
          f"with {'MinIO' if options.minio else 'the local store'}")
    missed = []
    with ExitStack() as held:
        folder = held.enter_context(reachable_folder())
        user = held.enter_context(User(held.enter_context(new_stack(folder))))
        store = user.stack.env["AWS_ENDPOINT_URL"], "test", user.stack.env["AWS_DEFAULT_REGION"]
        if options.minio:
            store = held.enter_context(Minio(options.minio, folder)).url, Minio.options["secret"], Minio.REGION
        for name in options.cases or ["large", "small"]:
            case = CASES[name]._replace(pairs=options.pairs or CASES[name].pairs)
            missed += report(case, Bench(user, folder, *store).measure(case))
    sys.exit(f"\nMissed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
