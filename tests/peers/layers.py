"""What PyTorch lacks to write a model as a model file does, with the same names for its parameters."""
from collections import Counter

import torch
import torch.nn.functional as F
from torch import nn


class Attention(nn.Module):
    def __init__(self, width, heads, causal=True):
        super().__init__()
        self.heads, self.causal = heads, causal
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x):
        q, k, v = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in self.qkv(x).chunk(3, 2))
        return self.out(F.scaled_dot_product_attention(q, k, v, is_causal=self.causal).transpose(1, 2).flatten(2))


class Positions(nn.Module):
    def __init__(self, length, width):
        super().__init__()
        self.weight = nn.Parameter(0.02 * torch.randn(length, width))

    def forward(self, x):
        return x + self.weight


def apply(layers, x):
    for layer in layers:
        x = layer(x)
    return x


class Residual:
    """Not a module, so that its layers are named by the Net that holds it."""

    def __init__(self, *layers, skip=(), inplace=False):
        self.layers, self.skip, self.inplace = layers, tuple(skip), inplace

    def __call__(self, x):
        skipped, y = apply(self.skip, x), apply(self.layers, x)
        return y.add_(skipped) if self.inplace else y + skipped


KINDS = {nn.Linear: "dense", nn.Conv2d: "conv", nn.BatchNorm1d: "batch_norm", nn.BatchNorm2d: "batch_norm",
         nn.LayerNorm: "layer_norm"}


def modules_of(layers):
    for layer in layers:
        yield from modules_of(layer.skip + layer.layers) if isinstance(layer, Residual) else [layer]


class Net(nn.Module):
    """Like nn.Sequential, but its layers are called conv1, conv2, dense1 and so on."""

    def __init__(self, *layers):
        super().__init__()
        self.layers = layers
        counts = Counter()
        for module in modules_of(layers):
            kind = KINDS.get(type(module), type(module).__name__.lower())
            counts[kind] += 1
            self.add_module(f"{kind}{counts[kind]}", module)

    def forward(self, x):
        return apply(self.layers, x)
