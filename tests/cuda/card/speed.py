"""Samples per second beside PyTorch, in turns on the same card. docs/performance.md explains the method."""
import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from statistics import median

from learner import EXAMPLES, ROOT

TARGETS = {"fashion-mlp": 3, "census-wide-deep": 3, "fashion-mlp-wide": 1, "fashion-cnn": 1, "fashion-resnet": 1,
           "char-gpt": 1, "other-vgg": 1, "other-gpt": 1}
RIVALS = "eager", "compiled", "compiled-graphs"
MODES = *RIVALS, "captured"  # few scripts go to that length, so it is shown but sets no target
TRIAL_STEPS = 300


def start_peer(stack, name, mode, data):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "TORCHINDUCTOR_COMPILE_THREADS": "1",
                                "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-B", Path(__file__).with_name("peer.py"), name, mode, data]
    peer = subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    return stack.enter_context(peer)


def ready(peers):
    """Waits for them, and gives those that have not failed, which they will have explained."""
    return {mode: peer for mode, peer in peers.items() if peer.stdout.readline()}


def measure(learner, args, name, peers):
    """Gives the rates of each round, by side."""
    def ours(steps):
        model = EXAMPLES.get(name, ROOT / f"tests/bench/{name}.yml")
        return learner.train(model, args.data, "--device", "cuda", "--train_steps", steps)

    trial = ours(TRIAL_STEPS)
    steps = round(args.seconds * trial["samples_per_second"] / trial["batch_size"])
    rates = {side: [] for side in ("ours", *MODES)}
    for _ in range(args.rounds):
        summary = ours(steps)
        steps = round(args.seconds * summary["samples_per_second"] / summary["batch_size"])
        rates["ours"].append(summary["samples_per_second"])
        for mode, peer in peers.items():
            print(args.seconds, file=peer.stdin, flush=True)
            rates[mode].append(float(peer.stdout.readline()))
    return rates


def report(name, rates):
    cells = [f"{median(each):,.0f}" if each else "FAILED" for each in rates.values()]
    best = max((rates[mode] for mode in RIVALS if rates[mode]), key=median, default=None)
    ratios = [ours / theirs for ours, theirs in zip(rates["ours"], best)] if best else [0]
    met = median(ratios) >= TARGETS[name]
    print(f"| `{name}` | {' | '.join(cells)} | {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}) | "
          f"{TARGETS[name]}{'' if met else ', MISSED'} |", flush=True)
    return met and all(rates.values())


def compare(learner, args):
    """As many models as there are cores for are compiled at once, and nothing is timed meanwhile."""
    print(f"Samples per second, as medians of {args.rounds} rounds, beside PyTorch {version('torch')}:\n"
          f"| Model | ffdl-learner | {' | '.join(MODES)} | Ratio to the best but `captured` | Target |\n"
          + "|---" * (len(MODES) + 4) + "|", flush=True)
    names, at_once, results = list(args.models), max(1, len(os.sched_getaffinity(0)) // 2), []
    for first in range(0, len(names), at_once):
        with ExitStack() as stack:
            peers = {name: {mode: start_peer(stack, name, mode, args.data) for mode in MODES}
                     for name in names[first:first + at_once]}
            peers = {name: ready(each) for name, each in peers.items()}
            results += [report(name, measure(learner, args, name, each)) for name, each in peers.items()]
    return results
