"""PyTorch twins of the examples and of the benchmark's own models, written for PyTorch's best speed on any device.

It needs only torch and numpy, with tests/ on the import path. A twin's parameters have the names and layouts of our
model.safetensors, so that loads strictly.

    twin = TWINS["fashion-cnn"]
    data = twin.load(folder)
    model = twin.model(data, "cuda")
    for samples, loss in twin.steps(model, data): ...
"""
from functools import partial
from pathlib import Path
from typing import Callable, NamedTuple

import torch
import torch.nn.functional as F
from torch import nn

from peers.census import load_census
from peers.data import load_fashion, load_text
from peers.layers import Attention, Net, Positions, Residual

ROOT = Path(__file__).resolve().parents[2]


def relu():
    return nn.ReLU(inplace=True)


def fashion_mlp(data):
    return Net(nn.Flatten(), nn.Linear(784, 100), relu(), nn.Linear(100, data.classes))


def fashion_mlp_wide(data):
    return Net(nn.Flatten(), nn.Linear(784, 1024), relu(), nn.Linear(1024, 1024), relu(), nn.Linear(1024, data.classes))


def fashion_cnn(data):
    return Net(nn.Conv2d(1, 32, 5, padding=2), relu(), nn.MaxPool2d(2),
               nn.Conv2d(32, 64, 5, padding=2), relu(), nn.MaxPool2d(2),
               nn.Flatten(), nn.Linear(3136, 1024), relu(), nn.Dropout(0.5), nn.Linear(1024, data.classes))


def conv_norm(channels, filters, size, stride=1):
    return nn.Conv2d(channels, filters, size, stride, size // 2, bias=False), nn.BatchNorm2d(filters)


def stage(channels, filters, stride):
    skip = conv_norm(channels, filters, 1, stride) if stride > 1 else ()
    layers = *conv_norm(channels, filters, 3, stride), relu(), *conv_norm(filters, filters, 3)
    return Residual(*layers, skip=skip, inplace=True), relu()


def fashion_resnet(data):
    return Net(*conv_norm(1, 16, 3), relu(), *stage(16, 16, 1), *stage(16, 32, 2), *stage(32, 64, 2),
               nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, data.classes))


def other_vgg(data):
    def block(channels, filters):
        return (nn.Conv2d(channels, filters, 3, padding=1), relu(), nn.Conv2d(filters, filters, 3, padding=1), relu(),
                nn.AvgPool2d(2))

    return Net(*block(1, 48), *block(48, 96), nn.Flatten(), nn.Linear(4704, 200), relu(), nn.Linear(200, data.classes))


def embedding(ids, size):
    layer = nn.Embedding(ids, size)
    nn.init.normal_(layer.weight, std=0.02)
    return layer


def gpt(data, width, heads, depth):
    def block():
        return (Residual(nn.LayerNorm(width), Attention(width, heads)),
                Residual(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)))

    return Net(embedding(data.classes, width), Positions(data.labels.shape[1], width),
               *(half for _ in range(depth) for half in block()), nn.LayerNorm(width), nn.Linear(width, data.classes))


class WideDeep(nn.Module):
    def __init__(self, data):
        super().__init__()
        width = {name: table.shape[1] for name, table in data.inputs.items()}
        self.embedding1 = embedding(data.ids["wide"], 1)
        self.wide_score = nn.Linear(width["wide"], 1)
        self.embedding2 = embedding(data.ids["categories"], 8)
        self.dense2 = nn.Linear(8 * width["categories"] + width["amounts"], 100)
        self.dense3 = nn.Linear(100, 50)
        self.dense4 = nn.Linear(50, 1)

    def forward(self, wide, categories, amounts):
        deep = torch.cat([self.embedding2(categories).flatten(1), amounts], 1)
        deep = self.dense4(self.dense3(self.dense2(deep).relu_()).relu_())
        return deep + self.wide_score(self.embedding1(wide).flatten(1))


def sequence_cross_entropy(scores, labels):
    return F.cross_entropy(scores.flatten(0, 1), labels.flatten())


class Twin(NamedTuple):
    file: Path  # the model file of which it is the twin
    build: Callable  # Data -> module
    optimizer: Callable  # parameters -> optimizer
    load: Callable  # the folder that ffdl-learner gets as --data -> Data
    loss: Callable  # outputs, labels -> the mean loss
    batch_size: int

    def model(self, data, device="cpu", channels_last=True):
        model = self.build(data).to(device)
        return model.to(memory_format=torch.channels_last) if channels_last else model

    def steps(self, model, data, batch_size=None, wrap=lambda function: function):
        """Trains for ever on shuffled batches, which it picks on the model's device. Yields each one's size and loss,
        without waiting for the device. `wrap` may be torch.compile."""
        device = next(model.parameters()).device
        tables = [torch.from_numpy(table).to(device) for table in (data.labels, *data.inputs.values())]
        optimizer = self.optimizer(model.parameters())
        loss_of = wrap(lambda labels, *inputs: self.loss(model(*inputs), labels))
        while True:
            for rows in torch.randperm(len(data.labels), device=device).split(batch_size or self.batch_size):
                loss = loss_of(*[table.index_select(0, rows) for table in tables])
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                yield len(rows), loss


def example(name):
    return ROOT / "examples" / name / "model.yml"


ADAM = partial(torch.optim.Adam, lr=1e-3, fused=True)
ADAMW = partial(torch.optim.AdamW, lr=1e-3, fused=True)
MOMENTUM = partial(torch.optim.SGD, momentum=0.9, fused=True)

TWINS = {
    "fashion-mlp": Twin(example("fashion-mlp"), fashion_mlp, ADAM, load_fashion, F.cross_entropy, 100),
    "fashion-mlp-wide": Twin(example("fashion-mlp-wide"), fashion_mlp_wide, ADAM, load_fashion, F.cross_entropy, 256),
    "fashion-cnn": Twin(example("fashion-cnn"), fashion_cnn, ADAM, load_fashion, F.cross_entropy, 128),
    "fashion-resnet": Twin(example("fashion-resnet"), fashion_resnet, partial(MOMENTUM, lr=0.05), load_fashion,
                           F.cross_entropy, 128),
    "char-gpt": Twin(example("char-gpt"), partial(gpt, width=128, heads=4, depth=4), ADAMW,
                     partial(load_text, context=64), sequence_cross_entropy, 12),
    "census-wide-deep": Twin(example("census-wide-deep"), WideDeep, partial(ADAM, lr=3e-3), load_census,
                             F.binary_cross_entropy_with_logits, 128),
    "other-vgg": Twin(ROOT / "tests/bench/other-vgg.yml", other_vgg, partial(MOMENTUM, lr=0.01, weight_decay=5e-4),
                      load_fashion, F.cross_entropy, 50),
    "other-gpt": Twin(ROOT / "tests/bench/other-gpt.yml", partial(gpt, width=320, heads=5, depth=2), ADAMW,
                      partial(load_text, context=150), sequence_cross_entropy, 7),
}
