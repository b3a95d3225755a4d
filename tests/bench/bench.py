"""Trains the examples with ffdl-learner and with tuned PyTorch, in turns on the same cores.

Run it with a Python that has pytorch, numpy and safetensors, and with FFDL_BIN naming the folder of an optimised
build's programs. It fails if a ratio misses its target. docs/performance.md explains the method.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent.parent / "examples"

Workload = namedtuple("Workload", "target trial_steps peer_flags")
WORKLOADS = {
    "fashion-mlp": Workload(target=1.5, trial_steps=2000, peer_flags=[]),
    "fashion-cnn": Workload(target=1.0, trial_steps=30, peer_flags=["--channels_last"]),
}
# Otherwise glibc returns PyTorch's large tensors to the system after each step, and faults them in again.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
MODE_TRIALS = 3  # with one, a moment of load could pick a slow mode, and flatter us
ACCURACY_GAP_MAX = 0.0005  # five of the test images may be near ties


def output_of(*command, threads):
    environment = dict(os.environ, OMP_NUM_THREADS=str(threads), MKL_NUM_THREADS=str(threads), **KEEP_MEMORY)
    command = [str(word) for word in (*command, "--threads", threads)]
    return subprocess.run(command, env=environment, check=True, text=True, stdout=subprocess.PIPE).stdout


def run_ours(args, name, steps, out):
    """Gives summary.json."""
    output_of(Path(os.environ["FFDL_BIN"], "ffdl-learner"), "train", EXAMPLES / name / "model.yml", "--data", args.data,
              "--out", out, "--train_steps", steps, *(["--simd", args.simd] if args.simd else []), threads=args.threads)
    return json.loads(Path(out, "summary.json").read_text())


def run_peer(args, name, threads, *flags):
    return float(output_of(sys.executable, HERE / "peer.py", name, "--data", args.data, *flags, threads=threads))


def best_peer_mode(args, name, batch_size):
    """Gives (threads, flag...). A small model can be faster on one thread."""
    modes = [(threads, *WORKLOADS[name].peer_flags, "--batch_size", batch_size) for threads in {1, args.threads}]
    return max(modes * MODE_TRIALS, key=lambda mode: run_peer(args, name, *mode))


def spread(values, digits):
    return "{:,.{d}f} ({:,.{d}f} to {:,.{d}f})".format(statistics.median(values), min(values), max(values), d=digits)


def measure(args, name, out):
    """Prints a report, and gives whether all is well."""
    workload = WORKLOADS[name]
    summary = run_ours(args, name, workload.trial_steps, out)
    steps = max(1, round(args.seconds * summary["samples_per_second"] / summary["batch_size"]))
    mode = best_peer_mode(args, name, summary["batch_size"])
    print(f"{name}: ours on {summary['device']}; PyTorch with --threads {' '.join(map(str, mode))}", flush=True)

    ours, theirs = [], []
    turns = [lambda: ours.append(run_ours(args, name, steps, out)["samples_per_second"]),
             lambda: theirs.append(run_peer(args, name, *mode, "--seconds", args.seconds))]
    for pair in range(args.pairs):
        for turn in turns[::-1] if pair % 2 else turns:
            turn()
    ratios = [a / b for a, b in zip(ours, theirs)]
    fast = statistics.median(ratios) >= workload.target

    accuracy = json.loads(Path(out, "summary.json").read_text())["test_accuracy"]
    loaded = run_peer(args, name, args.threads, "--test", Path(out, "model.safetensors"))
    alike = abs(loaded - accuracy) <= ACCURACY_GAP_MAX
    print(f"  ffdl-learner  {spread(ours, 0)} samples/s\n"
          f"  PyTorch       {spread(theirs, 0)} samples/s\n"
          f"  ratio         {spread(ratios, 2)}; the target of {workload.target} is {'met' if fast else 'MISSED'}\n"
          f"  our weights   score {accuracy:.4f} here and {loaded:.4f} in PyTorch{'' if alike else ': MISMATCH'}",
          flush=True)
    return fast and alike


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=WORKLOADS, help="one model")
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=3, help="of training in each run")
    parser.add_argument("--threads", type=int, default=min(2, len(os.sched_getaffinity(0))))
    parser.add_argument("--simd", help="narrow our instruction set, though not PyTorch's")
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    args = parser.parse_args()
    if "FFDL_BIN" not in os.environ:
        parser.error("set FFDL_BIN to the folder that holds ffdl-learner")

    cores = sorted(os.sched_getaffinity(0))[:args.threads]
    os.sched_setaffinity(0, cores)
    print(f"cores {cores}, load {os.getloadavg()[0]:.2f}; medians of {args.pairs} pairs, with their range", flush=True)
    with tempfile.TemporaryDirectory() as out:
        results = [measure(args, name, out) for name in ([args.only] if args.only else WORKLOADS)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
