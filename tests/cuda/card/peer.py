"""One model in PyTorch on the GPU, with TF32 as we have it. Once it is warm it prints a line; then for each
line of its input, a number of seconds, it trains for that long and prints samples per second.

Usage: peer.py MODEL MODE DATA
"""
import itertools
import sys
import time
from functools import partial
from pathlib import Path

import torch

from peers.twins import TWINS

WARM_UP_STEPS, WARM_UP_SECONDS = 10, 0.1
WRAPS = {"eager": lambda function: function, "compiled": torch.compile,
         "compiled-graphs": partial(torch.compile, mode="reduce-overhead")}


def captured_steps(twin, model, data):
    """The whole step, optimizer and all, recorded by hand as one CUDA graph."""
    tables = [torch.from_numpy(table).cuda() for table in (data.labels, *data.inputs.values())]
    optimizer = twin.optimizer(model.parameters())
    for group in optimizer.param_groups:
        group["capturable"] = True
    rows = torch.arange(twin.batch_size, device="cuda")

    def step():
        labels, *inputs = (table.index_select(0, rows) for table in tables)
        optimizer.zero_grad()
        twin.loss(model(*inputs), labels).backward()
        optimizer.step()

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(WARM_UP_STEPS):
            step()
    with torch.cuda.graph(graph, stream=stream):
        step()
    while True:
        for batch in torch.randperm(len(data.labels), device="cuda").split(twin.batch_size):
            rows.copy_(batch)
            graph.replay()
            yield len(batch), None


def samples_per_second(steps, seconds):
    began, samples = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        samples += next(steps)[0]
    torch.cuda.synchronize()
    return samples / (time.perf_counter() - began)


def main(name, mode, folder):
    torch.set_float32_matmul_precision("high")
    torch.backends.cudnn.benchmark = True
    twin = TWINS[name]
    data = twin.load(Path(folder))
    whole = len(data.labels) // twin.batch_size * twin.batch_size  # a short batch would be compiled while it is timed
    data = data._replace(inputs={key: x[:whole] for key, x in data.inputs.items()}, labels=data.labels[:whole])
    model = twin.model(data, "cuda")
    steps = captured_steps(twin, model, data) if mode == "captured" else twin.steps(model, data, wrap=WRAPS[mode])
    for _ in itertools.islice(steps, WARM_UP_STEPS):
        torch.cuda.synchronize()
    print("ready", flush=True)
    for line in sys.stdin:
        samples_per_second(steps, WARM_UP_SECONDS)
        print(samples_per_second(steps, float(line)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
