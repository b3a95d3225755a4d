"""The example models in PyTorch, tuned for the CPU. Prints one number: samples per second, or test accuracy."""
import argparse
import gzip
import time
from collections import OrderedDict

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.numpy import load_file
from torch import nn

WARM_UP_SECONDS = 0.5


def fashion_mlp():
    return OrderedDict(dense1=nn.Linear(784, 100), relu1=nn.ReLU(True), dense2=nn.Linear(100, 10))


def fashion_cnn():
    return OrderedDict(
        conv1=nn.Conv2d(1, 32, 5, padding=2), relu1=nn.ReLU(True), max_pool1=nn.MaxPool2d(2),
        conv2=nn.Conv2d(32, 64, 5, padding=2), relu2=nn.ReLU(True), max_pool2=nn.MaxPool2d(2), flatten=nn.Flatten(),
        dense1=nn.Linear(3136, 1024), relu3=nn.ReLU(True), dropout1=nn.Dropout(0.5), dense2=nn.Linear(1024, 10))


MODELS = {"fashion-mlp": (fashion_mlp, (784,)), "fashion-cnn": (fashion_cnn, (1, 28, 28))}


def load_split(folder, split, shape):
    def read(name, header):
        with gzip.open(f"{folder}/{split}-{name}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    images = torch.from_numpy(read("images-idx3", 16).astype(np.float32)).div_(255)
    return images.view(-1, *shape), torch.from_numpy(read("labels-idx1", 8).astype(np.int64))


def training_steps(model, images, labels, batch_size):
    """Trains for ever, and yields the size of each batch."""
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=True)
    while True:
        for rows in torch.randperm(len(images)).split(batch_size):
            loss = F.cross_entropy(model(images.index_select(0, rows)), labels.index_select(0, rows))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            yield len(rows)


def samples_per_second(steps, seconds):
    began, samples = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        samples += next(steps)
    return samples / (time.perf_counter() - began)


@torch.no_grad()
def accuracy(model, images, labels):
    guesses = torch.cat([model.eval()(batch).argmax(1) for batch in images.split(250)])
    return (guesses == labels).double().mean().item()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--data", required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batch_size", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--channels_last", action="store_true")
    parser.add_argument("--test", metavar="FILE", help="test these saved weights, in place of training")
    args = parser.parse_args()

    torch.set_flush_denormal(True)  # before the pool starts, so that its threads inherit it
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    layers, shape = MODELS[args.model]
    model = nn.Sequential(layers())
    if args.test:
        model.load_state_dict({name: torch.from_numpy(array) for name, array in load_file(args.test).items()})
        print(accuracy(model, *load_split(args.data, "t10k", shape)))
        return
    if args.channels_last:
        model.to(memory_format=torch.channels_last)
    steps = training_steps(model, *load_split(args.data, "train", shape), args.batch_size)
    next(steps)  # the first step sets up lazily, and may outlast the whole warm-up
    samples_per_second(steps, WARM_UP_SECONDS)
    print(samples_per_second(steps, args.seconds))


if __name__ == "__main__":
    main()
