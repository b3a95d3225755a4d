"""Small models with awkward shapes, which between them have every layer, loss, optimizer and schedule.

Each is a model file without its `data`, a twin, and what to make of a random generator as its inputs and labels, in
PyTorch's layouts. Their 45 samples leave a short last batch in each epoch.
"""
from collections import namedtuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from peers.layers import Attention, Net, Positions, Residual

SAMPLES = 45
Small = namedtuple("Small", "file twin inputs labels")


def numbers(draw, *shape):
    return draw.normal(size=(SAMPLES, *shape)).astype(np.float32)


def ids(draw, count, *shape):
    return draw.permutation(np.arange(SAMPLES * np.prod(shape, dtype=int)) % count).reshape(SAMPLES, *shape)


class Convolutions(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 6, 4, bias=False)
        self.batch_norm1 = nn.BatchNorm2d(6, eps=1e-3, momentum=0.3)
        self.conv2 = nn.Conv2d(6, 10, 3, stride=2, padding=1, groups=2)
        self.conv3 = nn.Conv2d(6, 18, 5, padding=2, groups=6)
        self.conv4 = nn.Conv2d(18, 10, 1, stride=2)
        self.layer_norm1 = nn.LayerNorm(20, eps=1e-2)
        self.dense1 = nn.Linear(20 + 20 * 2 * 3 + 6 * 3 * 4, 5)

    def forward(self, images):
        base = self.batch_norm1(self.stem(images)).relu()
        left, right = self.conv2(base).tanh(), self.conv4(self.conv3(base).sigmoid())
        joined = self.layer_norm1(torch.cat([right + left, left], 1).movedim(1, -1)).movedim(-1, 1)
        return self.dense1(torch.cat([F.max_pool2d(base, 3).flatten(1), F.avg_pool2d(joined, 2).flatten(1),
                                      joined.mean((2, 3))], 1))


CONVOLUTIONS = """
layers:
  - random_flip
  - random_crop: 2
  - conv: {filters: 6, size: 4, padding: valid, bias: false, name: stem}
  - batch_norm: {momentum: 0.3, epsilon: 0.001}
  - relu: {name: base}
  - conv: {filters: 10, size: 3, stride: 2, groups: 2}
  - tanh: {name: left}
  - conv: {filters: 18, size: 5, groups: 6, input: base}
  - sigmoid
  - conv: {filters: 10, size: 1, stride: 2}
  - add: left
  - concatenate: left
  - layer_norm: {epsilon: 0.01}
  - global_pool: {name: means}
  - avg_pool: {size: 2, input: layer_norm1}
  - flatten: {name: pooled}
  - max_pool: {size: 3, input: base}
  - flatten
  - concatenate: [pooled, means]
  - dropout: 0.3
  - dense: classes
optimizer: {sgd: {momentum: 0.8, weight_decay: 0.1}}
learning_rate: 0.02
clip_norm: 5
batch_size: 8
"""


class Sequences(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding1, self.positions1 = nn.Embedding(11, 15), Positions(7, 15)
        self.attention1, self.attention2 = Attention(15, 3, causal=False), Attention(15, 5)
        self.batch_norm1 = nn.BatchNorm1d(15)
        self.dense1, self.dense2 = nn.Linear(15, 4), nn.Linear(7 * 19 + 19, 3)

    def forward(self, tokens):
        x = self.positions1(self.embedding1(tokens))
        x = F.gelu(x + self.attention1(x))
        x = self.attention2(self.batch_norm1(x.transpose(1, 2)).transpose(1, 2))
        x = torch.cat([self.dense1(x), x], 2)
        return self.dense2(torch.cat([x.flatten(1), x.sum(1)], 1))


SEQUENCES = """
layers:
  - embedding: 15
  - positions
  - residual: [attention: {heads: 3, causal: false}]
  - gelu
  - batch_norm
  - attention: 5
  - dense: 4
  - concatenate: attention2
  - global_pool: sum
  - flatten: {input: concatenate1}
  - concatenate: global_pool1
  - dense: classes
optimizer: {adamw: {weight_decay: 0.5, epsilon: 0.0001}}
learning_rate: 0.01
schedule: {cosine: {floor: 0.1, steps: 20}}
warmup_steps: 4
clip_norm: 1
batch_size: 7
"""


class TwoInputs(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding1, self.conv1 = nn.Embedding(9, 3), nn.Conv2d(3, 4, 3, padding=1)
        self.dense1, self.batch_norm1, self.dense2 = nn.Linear(4 * 4 * 5, 6), nn.BatchNorm1d(8), nn.Linear(8, 3)

    def forward(self, grid, amounts):
        x = self.dense1(self.conv1(self.embedding1(grid).movedim(-1, 1)).flatten(1)).tanh()
        return self.dense2(self.batch_norm1(torch.cat([x, amounts], 1)))


TWO_INPUTS = """
layers:
  - embedding: {size: 3, input: grid}
  - conv: {filters: 4, size: 3}
  - dense: 6
  - tanh
  - concatenate: amounts
  - batch_norm
  - dense: classes
loss: squared_error
optimizer: {adam: {beta1: 0.7, beta2: 0.9, epsilon: 0.001, weight_decay: 0.2}}
learning_rate: 0.02
schedule: {step: {every: 2, factor: 0.5}}
batch_size: 10
"""


def tags():
    rounds = (Residual(nn.Linear(9, 9), nn.GELU(), skip=[nn.Linear(9, 9)]) for _ in range(2))
    return Net(nn.Linear(13, 9), *rounds, nn.Linear(9, 4))


TAGS = """
layers:
  - dense: 9
  - repeat: {times: 2, layers: [residual: {skip: [dense: 9], layers: [dense: 9, gelu]}]}
  - dense: classes
loss: binary_cross_entropy
optimizer: sgd
learning_rate: 0.5
schedule: {step: {every: 7, factor: 0.3, unit: steps}}
batch_size: 11
"""

SMALL_MODELS = {
    "convolutions": Small(CONVOLUTIONS, Convolutions, lambda draw: {"images": numbers(draw, 3, 13, 16)},
                          lambda draw: ids(draw, 5)),
    "sequences": Small(SEQUENCES, Sequences, lambda draw: {"tokens": ids(draw, 11, 7)}, lambda draw: ids(draw, 3)),
    "two-inputs": Small(TWO_INPUTS, TwoInputs, lambda draw: {"grid": ids(draw, 9, 4, 5), "amounts": numbers(draw, 2)},
                        lambda draw: numbers(draw, 3)),
    "tags": Small(TAGS, tags, lambda draw: {"features": numbers(draw, 13)},
                  lambda draw: draw.random((SAMPLES, 4), np.float32)),
}
