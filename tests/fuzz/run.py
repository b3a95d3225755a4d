"""Runs each fuzz target until it has had its time of a processor, or has found something.

What a target has learnt stays in BUILD/corpus for the next run, and a finding is saved in BUILD/findings.
"""
import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS

FLAGS = ["-max_len=4096", "-timeout=60", "-close_fd_mask=1"]


def cpu_seconds(process):
    """libFuzzer's own limit is by the clock, which would give it less on a busy machine."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def fuzz(build, name, seconds):
    """Whether it found nothing."""
    corpus, findings = build / "corpus" / name, build / "findings"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[name]):
        (corpus / f"seed-{number}").write_bytes(seed)
    log = findings / f"{name}.log"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, log.open("w") as output:
        process = subprocess.Popen([build / "bin" / f"fuzz-{name}", *FLAGS, f"-artifact_prefix={findings}/{name}-",
                                    corpus], stderr=output, env={**os.environ, "TMPDIR": scratch})
        while (lives := process.poll() is None) and cpu_seconds(process) < seconds:
            time.sleep(0.5)
        process.kill()
        process.wait()
    report = log.read_text(errors="replace")
    inputs, edges = [(0, 0), *re.findall(r"^#(\d+)\s.* cov: (\d+)", report, re.M)][-1]
    clean = lives and "SUMMARY:" not in report
    outcome = "nothing found" if clean else f"FOUND SOMETHING: see {log}"
    print(f"{name:10} {int(inputs):>11,} inputs or more, {int(edges):>6,} edges, {outcome}", flush=True)
    return clean


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", nargs="+", choices=SEEDS, default=list(SEEDS))
    parser.add_argument("--seconds", type=int, default=600)
    args = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(args.build.resolve(), name, args.seconds), args.only))) else 1


if __name__ == "__main__":
    sys.exit(main())
