"""The model server beside onnxruntime: whole requests, inference alone, and memory over a million requests.

Servers have one core and the load has another. docs/benchmarks.md explains the method.
"""
import argparse
import contextlib
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import median

import numpy
import onnxruntime

import peer
from model_server import Server, field, until
from ports import free_port
from test_learner import EXAMPLES, LEARNER

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "bench"))
import figures  # noqa: E402

TARGETS = {"fashion-mlp": 3, "fashion-cnn": 1.5}
GROWTH_KIB_TARGET = 512  # which a leak of one byte for each request would pass
INFER, PIXELS, IMAGES = "/v2/models/model/infer", 28 * 28, 256
SERVER_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
ON_ITS_CORE = ["taskset", "-c", str(SERVER_CORE)]
PEERS = {
    "uvicorn": "--loop uvloop --http httptools --lifespan off --no-access-log --no-server-header --no-date-header "
               "--no-proxy-headers --log-level critical peer:asgi",
    "granian": "--interface rsgi --loop uvloop --http 1 --no-ws --no-log peer:rsgi",
}


def request_for(pixels):
    tensor = {"name": "images", "datatype": "UINT8", "shape": [len(pixels) // PIXELS, 28, 28, 1], "data": list(pixels)}
    return json.dumps({"inputs": [tensor]}, separators=(",", ":"))


def ours(results, *flags):
    return Server(results, "--threads", 1, "--device", "cpu", *flags, prefix=ON_ITS_CORE, PATH=os.environ["PATH"])


def scores_from(port, body):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(f"http://127.0.0.1:{port}{INFER}", body.encode()) as reply:
        return json.load(reply)["outputs"][-1]["data"]


@contextlib.contextmanager
def python_server(results, name, batch):
    port = free_port()
    command = [*ON_ITS_CORE, sys.executable, "-B", "-m", name, "--port", str(port), *PEERS[name].split()]
    variables = {**os.environ, "MODEL": results / "model.onnx", "BATCH": str(batch), "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, cwd=HERE, env=variables) as process:
        try:
            yield port, process.pid
        finally:
            process.terminate()


def cpu_seconds(pid):
    """Of its threads and its children."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    return sum(int((task / "schedstat").read_text().split()[0]) / 1e9
               + sum(map(cpu_seconds, (task / "children").read_text().split())) for task in tasks)


def load(args, port, pid, seconds):
    before, loaders = cpu_seconds(pid), sum(os.times()[2:4])
    output = subprocess.check_output(["wrk", "-t1", f"-c{args.connections}", f"-d{seconds}", "--timeout", "30", "-s",
                                      HERE / "load.lua", f"http://127.0.0.1:{port}{INFER}", "--", args.bodies])
    result = json.loads(output.splitlines()[-1])
    assert result["errors"] == 0, result
    return {**result, "rate": result["requests"] / result["seconds"],
            "cpu_us": 1e6 * (cpu_seconds(pid) - before) / result["requests"],
            "load_us": 1e6 * (sum(os.times()[2:4]) - loaders) / result["requests"]}


def compare_requests(report, args, name, results):
    body = request_for(args.pixels[:PIXELS])
    with contextlib.ExitStack() as stack:
        own = stack.enter_context(ours(results))
        sides = {"ffdl-learner": (own.ports["REST"], own.process.pid)}
        for server in PEERS:
            for batch, manner in (1, "one at a time"), (64, "batching"):
                sides[f"{server}, {manner}"] = stack.enter_context(python_server(results, server, batch))
        for port, _ in sides.values():
            until(lambda: scores_from(port, body))
            assert numpy.allclose(scores_from(port, body), scores_from(own.ports["REST"], body), atol=1e-3)
        turns = [{side: load(args, *sides[side], args.seconds) for side in sides} for _ in range(args.turns)]
    rates, p99s, costs, loads = ({side: median(turn[side][key] for turn in turns) for side in sides}
                                 for key in ("rate", "p99_ms", "cpu_us", "load_us"))
    rows = [[side, f"{rates[side]:,.0f}", f"{p99s[side]:.1f}", f"{costs[side]:.1f}", f"{loads[side]:.1f}"]
            for side in sides]
    rate, p99 = rates.pop("ffdl-learner"), p99s.pop("ffdl-learner")
    ratio, best_p99 = rate / max(rates.values()), min(p99s.values())
    report.table([f"`{name}`, median of {args.turns}", "Requests a second", "p99, ms", "CPU for each, µs", "wrk's, µs"],
                 [*rows, ["Ours over the best peer", f"{ratio:.2f}", f"{p99 / best_p99:.2f}", "", ""],
                  ["Target", report.at_least(f"requests of {name}", ratio, TARGETS[name]),
                   report.target(f"p99 of {name}", p99 < best_p99, "Under 1"), "", ""]])
    return f"{ratio:.2f} (`{name}`)"


def time_onnxruntime(model, name, batches, seconds):
    """Of one run, with its input and output bound beforehand."""
    session, bindings = peer.open_session(model), []
    for batch in batches:
        bindings.append(binding := session.io_binding())
        binding.bind_cpu_input(name, batch)
        binding.bind_output(session.get_outputs()[0].name)
        session.run_with_iobinding(binding)
    began, runs = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        for binding in bindings:
            session.run_with_iobinding(binding)
        runs += len(bindings)
    return (time.perf_counter() - began) / runs


def identity_model():
    def value(number, name):
        return field(number, field(1, name) + field(2, field(1, b"\x08\x01")))

    node = field(1, field(1, b"x") + field(2, b"y") + field(4, b"Identity"))
    return b"\x08\x08" + field(7, node + field(2, b"g") + value(11, b"x") + value(12, b"y")) + field(8, b"\x10\x11")


def time_ours(server, body, seconds):
    """Of one run, by the server's own clock."""
    def totals():
        return numpy.array([server.metric(f"ffdl_model_{name}_total") for name in ("run_seconds", "batches")])

    began, before = time.perf_counter(), totals()
    while time.perf_counter() - began < seconds:
        server.call(INFER, body)
    spent, runs = totals() - before
    return spent / runs


def time_inference(args, results, batch, pixels):
    """Gives the ratio, and the cells of a row."""
    batches = list(peer.as_input(pixels).reshape(-1, batch, 1, 28, 28))
    body, nothing, seconds = request_for(pixels).encode(), [numpy.zeros(1, numpy.float32)] * 256, args.seconds / 4
    os.sched_setaffinity(0, {SERVER_CORE})
    with ours(results, "--batch_size", batch) as server:
        turns = [(time_ours(server, body, seconds),
                  time_onnxruntime(results / "model.onnx", "images", batches, seconds),
                  time_onnxruntime(identity_model(), "x", nothing, seconds / 4)) for _ in range(2 * args.turns + 1)]
    os.sched_setaffinity(0, {LOAD_CORE})
    own, theirs, call = (1e6 * median(times) for times in zip(*turns))
    ratio = (theirs - call) / own
    return ratio, [batch, f"{own:,.1f}", f"{theirs - call:,.1f}", f"{call:.1f}", f"{ratio:.2f}"]


def compare_inference(report, args, models):
    rows = []
    for name, results in models.items():
        for batch in 1, 64:
            ratio, cells = time_inference(args, results, batch, args.pixels)
            rows.append([f"`{name}`", *cells, report.at_least(f"inference of {name} at batch {batch}", ratio, 1)])
        if name == "fashion-mlp":
            _, cells = time_inference(args, results, 64, args.pixels.replace(b"\0", b"\1"))
            rows.append([f"`{name}`, with every zero pixel made 1", *cells, ""])
    report.table(["Inference alone", "Batch", "Ours, µs", "onnxruntime, µs", "Taken off for its call, µs", "Ratio",
                  "Target"], rows)


def watch_memory(report, args, results):
    with ours(results) as server:
        served, sizes = 0, []
        while served < args.requests or len(sizes) < 3:
            served += load(args, server.ports["REST"], server.process.pid, 2)["requests"]
            sizes.append(server.metric("process_resident_memory_bytes") / 1024)
    growth = max(sizes) - sizes[0]
    report.table(["Memory, KiB", "At the first reading", "At most", "Growth", "Target"],
                 [[f"`fashion-mlp`, through {served:,} requests", f"{sizes[0]:,.0f}", f"{max(sizes):,.0f}",
                   f"{growth:,.0f}", report.at_most("flat memory", growth, GROWTH_KIB_TARGET)]])


def main(report):
    parts = ["requests", "inference", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--models", nargs="+", default=list(TARGETS), choices=TARGETS)
    parser.add_argument("--results", type=Path, help="a folder in which trained models are kept from run to run")
    numbers = {"connections": 128, "seconds": 3, "turns": 3, "train_steps": 200, "requests": 1100000}
    for flag, default in numbers.items():
        parser.add_argument(f"--{flag}", type=int, default=default)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, gzip.open(Path(args.data, "t10k-images-idx3-ubyte.gz")) as test:
        args.pixels, args.bodies = test.read(16 + IMAGES * PIXELS)[16:], Path(scratch, "bodies")
        args.bodies.write_text("".join(request_for(args.pixels[i * PIXELS:][:PIXELS]) + "\n" for i in range(IMAGES)))
        models = {name: (args.results or Path(scratch)) / name for name in args.models}
        for name, results in models.items():
            if not results.exists():
                subprocess.run([LEARNER, "train", EXAMPLES / name / "model.yml", "--data", args.data, "--out", results,
                                "--train_steps", str(args.train_steps)], check=True, stdout=subprocess.DEVNULL)
        os.sched_setaffinity(0, {LOAD_CORE})
        report.say(f"Beside onnxruntime {onnxruntime.__version__}, with {args.connections} connections.")
        if "requests" in args.parts:
            leads = " and ".join(compare_requests(report, args, *model) for model in models.items())
            report.headline.append(f"{leads} times the requests of onnxruntime behind a tuned Python server")
        if "inference" in args.parts:
            compare_inference(report, args, models)
        if "memory" in args.parts and "fashion-mlp" in models:
            watch_memory(report, args, models["fashion-mlp"])


if __name__ == "__main__":
    figures.run(main)
