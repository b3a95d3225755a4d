"""One epoch of fashion-mlp in PyTorch, as a process of its own: LEARNING_RATE HIDDEN_UNITS FOLDER.

It does what a trial of ours does, as quickly as plain PyTorch can: no DataLoader, a fused optimizer, and no clean-up.
"""
import os
import sys

import torch
from torch import nn

from peers.data import FASHION, read_idx

BATCH = 100


def load(prefix):
    images, labels = (torch.from_numpy(read_idx(FASHION / f"{prefix}-{name}-ubyte").copy())
                      for name in ("images-idx3", "labels-idx1"))
    return images.flatten(1), labels.long()


def main(learning_rate, hidden_units, folder):
    (images, labels), (test_images, test_labels) = load("train"), load("t10k")
    model = nn.Sequential(nn.Linear(784, int(hidden_units)), nn.ReLU(), nn.Linear(int(hidden_units), 10))
    optimizer = torch.optim.Adam(model.parameters(), float(learning_rate), fused=True)
    for batch in torch.randperm(len(images)).split(BATCH):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images.index_select(0, batch) / 255), labels[batch]).backward()
        optimizer.step()
    with torch.inference_mode():
        print((model(test_images / 255).argmax(1) == test_labels).float().mean().item(), flush=True)
    torch.save(model.state_dict(), f"{folder}/{os.getpid()}.pt")
    os._exit(0)


if __name__ == "__main__":
    torch.set_flush_denormal(True)
    main(*sys.argv[1:])
