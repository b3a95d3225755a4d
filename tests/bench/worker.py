"""Trains in PyTorch or TensorFlow when asked to. Each line of its input names a method of Worker and its arguments, as
JSON, and each line of its output is an answer. peer.py is the other end.

Usage: worker.py pytorch|ddp|tensorflow THREADS DATA
"""
import functools
import json
import os
import sys
import time
from pathlib import Path

WARM_UP_SECONDS, WARM_UP_STEPS = 0.1, 2


def samples_per_second(steps, seconds):
    began, samples = time.perf_counter(), 0
    while not samples or time.perf_counter() - began < seconds:
        samples += next(steps)[0]
    return samples / (time.perf_counter() - began)


class Worker:
    def __init__(self, twins, folder):
        self.twins, self.runs = twins, {}
        self.load = functools.cache(lambda load: load(folder))

    def train(self, seconds, **mode):
        """Gives samples per second. The first step of a mode, which sets up lazily or compiles, is not counted."""
        key = json.dumps(mode, sort_keys=True)
        if key not in self.runs:
            twin = self.twins[mode.pop("name")]
            self.runs[key] = self.steps(twin, self.load(twin.load), **mode)
            next(self.runs[key])
        if not seconds:
            return 0
        samples_per_second(self.runs[key], WARM_UP_SECONDS)
        return samples_per_second(self.runs[key], seconds)

    def forget(self):
        self.runs.clear()


class PyTorch(Worker):
    def __init__(self, threads, folder):
        import torch
        from peers.imported import IMPORTED
        from peers.twins import TWINS
        torch.set_flush_denormal(True)  # before the pool starts, so that its threads inherit it
        torch.set_num_threads(threads)
        torch.manual_seed(0)
        self.torch, self.version = torch, torch.__version__
        self.folder = Path(folder)
        super().__init__(TWINS | IMPORTED, folder)

    def steps(self, twin, data, batch_size, channels_last=True, compiled=False):
        model = twin.model(data, channels_last=channels_last)
        if not compiled:
            return twin.steps(model, data, batch_size)
        self.torch.compiler.reset()  # or the earlier models would count against its limit of recompilations
        whole = len(data.labels) // batch_size * batch_size  # a short batch would be compiled while it is timed
        data = data._replace(inputs={name: x[:whole] for name, x in data.inputs.items()}, labels=data.labels[:whole])
        return twin.steps(model, data, batch_size, self.torch.compile)

    def describe(self, name):
        from peers.imported import IMPORTED, lay_out
        from torch.nn.attention import SDPBackend, sdpa_kernel
        from torch.utils.flop_counter import FlopCounterMode
        twin = self.twins[name]
        data = self.load(twin.load)
        model = twin.model(data)
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:  # it cannot count the fused one
            samples, _ = next(twin.steps(model, data, 2))
        file = lay_out(twin, twin.build(data), self.folder / name) if name in IMPORTED else twin.file
        return {"file": str(file), "batch_size": twin.batch_size, "flops": counter.get_total_flops() / samples,
                "convolves": any(parameter.dim() == 4 for parameter in model.parameters())}


class Ddp(PyTorch):
    """One rank of several, which all get the same requests."""

    def join(self, rank, ranks, file):
        self.torch.distributed.init_process_group("gloo", init_method=f"file://{file}", rank=rank, world_size=ranks)
        self.torch.manual_seed(rank)

    def take_steps(self, name, bucket_mb, steps):
        """Gives this rank's samples per second. DDP rearranges its buckets in the steps that are not counted."""
        if (name, bucket_mb) not in self.runs:
            twin = self.twins[name]
            data = self.load(twin.load)
            model = self.torch.nn.parallel.DistributedDataParallel(
                twin.model(data), bucket_cap_mb=bucket_mb, gradient_as_bucket_view=True, static_graph=True)
            self.runs[name, bucket_mb] = twin.steps(model, data)
        run = self.runs[name, bucket_mb]
        for _ in range(WARM_UP_STEPS):
            next(run)
        began = time.perf_counter()
        rate = sum(next(run)[0] for _ in range(steps)) / (time.perf_counter() - began)
        self.torch.distributed.barrier()  # a rank is stopped once it answers
        return rate


class TensorFlow(Worker):
    def __init__(self, threads, folder):
        import tensorflow as tf
        from peers.keras_twins import TWINS
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(threads)
        self.version = tf.__version__
        super().__init__(TWINS, folder)

    def steps(self, twin, data, batch_size, compiled=False):
        return twin.steps(data, batch_size, xla=compiled)


def main(framework, threads, folder):
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Gloo prints there
    worker = {"pytorch": PyTorch, "ddp": Ddp, "tensorflow": TensorFlow}[framework](int(threads), folder)
    print(json.dumps({"result": worker.version}), file=answers, flush=True)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            answer = {"result": getattr(worker, method)(**arguments)}
        except Exception as error:  # compiling fails in many ways, and the other modes are still worth timing
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
