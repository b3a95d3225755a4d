"""Trains with ffdl-learner, tuned PyTorch and tuned TensorFlow, in turns on the same cores.

Run it with a Python that has pytorch and numpy, and with FFDL_BIN naming the folder of an optimised build's programs.
It fails if a target is missed. docs/performance.md explains the method.
"""
import argparse
import os
import re
import signal
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path
from statistics import median

import ours
from peer import Peer, Process, words

Workload = namedtuple("Workload", "twin target batch_size in_keras", defaults=[None, True])
WORKLOADS = {
    "fashion-mlp-20": Workload("fashion-mlp", 5, batch_size=20),
    "fashion-mlp": Workload("fashion-mlp", 2.2),
    "fashion-mlp-wide": Workload("fashion-mlp-wide", 1.2),
    "fashion-cnn": Workload("fashion-cnn", 1.5),
    "fashion-resnet": Workload("fashion-resnet", 1.4),
    "char-gpt": Workload("char-gpt", 1.4),
    "other-vgg": Workload("other-vgg", 1),
    "other-gpt": Workload("other-gpt", 1),
    **{name: Workload(name, 1, in_keras=False)
       for name in ("onnx-mlp", "onnx-resnet18", "onnx-transformer", "onnx-transformer-no-dropout")},
}
START_MODEL, START_SECONDS, START_TIME_TARGET, START_MEMORY_TARGET = "fashion-cnn", 0.3, 5, 3
PAIRS_PER_EXTRA = 3  # TensorFlow and the start take a turn for each three pairs

Result = namedtuple("Result", "name target ours pytorch tensorflow flops")


def spread(values, digits):
    if not values:
        return "not run"
    return "{:,.{d}f} ({:,.{d}f} to {:,.{d}f})".format(median(values), min(values), max(values), d=digits)


def verdict(numerators, denominators, target):
    """Gives whether the median of the pairs' ratios meets the target, and two cells that say so."""
    ratios = [a / b for a, b in zip(numerators, denominators)]
    met = median(ratios) >= target
    return met, f"{spread(ratios, 2)} | {target}{'' if met else ', MISSED'}"


def tune(title, peer, mode, changes):
    mode, notes = peer.best_mode(mode, changes)
    print(f"  {title} {peer.process(mode['threads']).version} with {words(mode)}; tried {', '.join(notes)}", flush=True)
    return mode


def measure(args, name, data, pytorch, tensorflow):
    workload = WORKLOADS[name]
    tensorflow = workload.in_keras and tensorflow
    twin = pytorch.process(args.threads).ask("describe", name=workload.twin)
    batch_size = workload.batch_size or twin["batch_size"]
    print(f"{name}: batches of {batch_size}, and {twin['flops'] / 1e6:,.2f} MFLOP for each sample", flush=True)
    usual = {"name": workload.twin, "batch_size": batch_size, "threads": args.threads}
    changes = [{"threads": 1}] + [{"compiled": True}] * args.compile
    mode = tune("PyTorch", pytorch, usual, [{"channels_last": False}] * twin["convolves"] + changes)
    tensorflow_mode = tensorflow and tune("TensorFlow", tensorflow, usual, changes)

    def run_ours(samples):
        return ours.train(args, twin["file"], data, max(1, round(samples / batch_size)), "--batch_size", batch_size)

    trial = run_ours(pytorch.train(0.2, **mode) * workload.target * 0.4)
    result = Result(name, workload.target, [], [], [], twin["flops"])
    turns = [lambda: result.ours.append(run_ours(args.seconds * trial["samples_per_second"])["samples_per_second"]),
             lambda: result.pytorch.append(pytorch.train(args.seconds, **mode))]
    for pair in range(args.pairs):
        for turn in turns[::-1] if pair % 2 else turns:
            turn()
        if tensorflow and pair % PAIRS_PER_EXTRA == 0:
            result.tensorflow.append(tensorflow.train(args.seconds, **tensorflow_mode))
    print(f"  ours on {trial['device']}; ratio | target: {verdict(result.ours, result.pytorch, result.target)[1]}",
          flush=True)
    return result


def report_speed(results, peak):
    print(f"\nSamples per second, and the shares of an FMA peak of {peak:.0f} GFLOP/s:\n\n"
          "| Model | ffdl-learner | PyTorch | Ratio | Target | TensorFlow | Our share | PyTorch's |")
    print("|---" * 8 + "|")
    all_met = True
    for result in results:
        met, cells = verdict(result.ours, result.pytorch, result.target)
        shares = (f"{median(rates) * result.flops / 1e9 / peak:.0%}" for rates in (result.ours, result.pytorch))
        print(f"| `{result.name}` | {spread(result.ours, 0)} | {spread(result.pytorch, 0)} | {cells} | "
              f"{spread(result.tensorflow, 0)} | {' | '.join(shares)} |")
        all_met &= met
    return all_met


def start_pytorch(args, mode):
    """Gives the seconds to the first step of a new process, and its peak memory after a few more."""
    began = time.perf_counter()
    with Process(sys.executable, "pytorch", args.threads, args.data, settings={}) as worker:
        worker.ask("train", seconds=0, **mode)
        seconds = time.perf_counter() - began
        worker.ask("train", seconds=START_SECONDS, **mode)
        status = Path(f"/proc/{worker.process.pid}/status").read_text()
    return seconds, int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) / 1024


def measure_start(args, pytorch):
    """Prints a report, and gives whether the targets are met. Both sides read the data as it comes, gzipped."""
    twin = pytorch.process(args.threads).ask("describe", name=START_MODEL)
    rounds = []
    for _ in range(0, args.pairs, PAIRS_PER_EXTRA):
        summary = ours.train(args, twin["file"], args.data, 10)
        rounds.append((summary["first_step"], summary["peak_memory_bytes"] / 2**20,
                       *start_pytorch(args, {"name": START_MODEL, "batch_size": twin["batch_size"]})))
    our_time, our_memory, their_time, their_memory = zip(*rounds)
    quick, time_cells = verdict(their_time, our_time, START_TIME_TARGET)
    light, memory_cells = verdict(their_memory, our_memory, START_MEMORY_TARGET)
    print(f"\n| `{START_MODEL}` | ffdl-learner | PyTorch | Ratio | Target |\n" + "|---" * 5 + "|\n"
          f"| Seconds to the first step | {spread(our_time, 2)} | {spread(their_time, 2)} | {time_cells} |\n"
          f"| Peak memory in MiB | {spread(our_memory, 0)} | {spread(their_memory, 0)} | {memory_cells} |")
    return quick and light


def argument_parser(description, parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART", help="any of %(choices)s")
    parser.add_argument("--pairs", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=1.5, help="of training in each turn")
    parser.add_argument("--simd", help="narrow our instruction set, though not the others'")
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    return parser


def parse_arguments(parser):
    args = parser.parse_args()
    if "FFDL_BIN" not in os.environ:
        parser.error("set FFDL_BIN to the folder that holds ffdl-learner")
    if args.pairs < 1 or args.seconds <= 0:
        parser.error("--pairs and --seconds must be above 0")
    return args


def run(args, data, pytorch, tensorflow):
    ours.write_data(args.data, data)
    results, peaks = [], []
    for name in filter(WORKLOADS.get, args.only):
        results.append(measure(args, name, data, pytorch, tensorflow))
        peaks.append(ours.fma_peak(args, data))
    fast = report_speed(results, max(peaks)) if results else True
    return ("start" not in args.only or measure_start(args, pytorch)) and fast


def main():
    parser = argument_parser(__doc__, [*WORKLOADS, "start"])
    parser.add_argument("--threads", type=int, default=min(2, len(os.sched_getaffinity(0))))
    parser.add_argument("--no_compile", dest="compile", action="store_false", help="try neither torch.compile nor XLA")
    parser.add_argument("--tensorflow", metavar="PYTHON", help="one that has TensorFlow, which is otherwise left out")
    args = parse_arguments(parser)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no stopped worker is left behind
    cores = sorted(os.sched_getaffinity(0))[:args.threads]
    os.sched_setaffinity(0, cores)
    print(f"cores {cores}, load {os.getloadavg()[0]:.2f}; medians of {args.pairs} pairs, with their range", flush=True)
    with tempfile.TemporaryDirectory() as data, Peer(sys.executable, "pytorch", data) as pytorch, \
            Peer(args.tensorflow, "tensorflow", data) as tensorflow:
        return 0 if run(args, Path(data), pytorch, tensorflow if args.tensorflow else None) else 1


if __name__ == "__main__":
    sys.exit(main())
