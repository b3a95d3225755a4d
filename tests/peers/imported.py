"""Models as PyTorch's users write them, which reach ffdl-learner as ONNX files. It needs torch, and onnx to export;
the dynamo exporter also needs onnxscript."""
import copy
import shutil
import warnings
from pathlib import Path
from typing import Callable

import torch
import torch.nn.functional as F
from torch import nn

from peers.data import load_fashion
from peers.twins import ADAM, Twin, example

# What docs/onnx.md advises for each exporter, and then what each does when it is told nothing.
EXPORTERS = {
    "dynamo": {"dynamo": True, "optimize": False},
    "torchscript": {"dynamo": False, "training": torch.onnx.TrainingMode.TRAINING, "do_constant_folding": False},
    "torchscript-14": {"dynamo": False, "training": torch.onnx.TrainingMode.TRAINING, "do_constant_folding": False,
                       "opset_version": 14},  # which has no operator for layer norm or GELU
    "dynamo-defaults": {"dynamo": True},
    "torchscript-defaults": {"dynamo": False},
}


def export(model: nn.Module, inputs: tuple[torch.Tensor, ...], path: Path, exporter: str,
           dynamic: bool = False) -> None:
    settings = dict(EXPORTERS[exporter])
    if dynamic and settings["dynamo"]:
        settings["dynamic_shapes"] = [{0: "batch"} for _ in inputs]
    elif dynamic:
        settings["input_names"] = [f"input{i}" for i in range(len(inputs))]
        settings["dynamic_axes"] = {name: {0: "batch"} for name in settings["input_names"]}
    model = copy.deepcopy(model).train()  # tracing moves its running statistics
    for module in model.modules():
        if settings["dynamo"] and isinstance(module, (nn.BatchNorm1d, nn.BatchNorm2d)):
            module.eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, inputs, path, verbose=False, **settings)


def mlp(classes: int) -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(784, 256), nn.ReLU(inplace=True), nn.Dropout(0.2),
                         nn.Linear(256, 128), nn.ReLU(inplace=True), nn.Linear(128, classes))


class Block(nn.Module):
    def __init__(self, channels: int, filters: int, stride: int):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(channels, filters, 3, stride, 1, bias=False), nn.BatchNorm2d(filters)
        self.conv2, self.bn2 = nn.Conv2d(filters, filters, 3, 1, 1, bias=False), nn.BatchNorm2d(filters)
        self.relu = nn.ReLU(inplace=True)
        self.downsample = nn.Identity() if stride == 1 else nn.Sequential(
            nn.Conv2d(channels, filters, 1, stride, bias=False), nn.BatchNorm2d(filters))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        y += self.downsample(x)
        return self.relu(y)


class ResNet18(nn.Module):
    """With torchvision's shapes and names, but for the first layer's channels."""

    def __init__(self, classes: int, channels: int = 1):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(channels, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.relu, self.maxpool = nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
        for number, (before, filters) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
            stage = nn.Sequential(Block(before, filters, filters // before), Block(filters, filters, 1))
            self.add_module(f"layer{number}", stage)
        self.avgpool, self.flatten, self.fc = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for layer in self.children():
            x = layer(x)
        return x


class Transformer(nn.Module):
    """Sorts images by their patches of 4x4, with nn.TransformerEncoder and its usual dropout."""

    def __init__(self, classes: int, width: int = 64, heads: int = 4, depth: int = 2, dropout: float = 0.1):
        super().__init__()
        self.patches = nn.Conv2d(1, width, 4, 4)
        self.token = nn.Parameter(0.02 * torch.randn(1, 1, width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, 50, width))
        layer = nn.TransformerEncoderLayer(width, heads, 4 * width, dropout, "gelu", batch_first=True, norm_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth, nn.LayerNorm(width), enable_nested_tensor=False)
        self.head = nn.Linear(width, classes)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        x = self.patches(images).flatten(2).transpose(1, 2)
        x = torch.cat([self.token.expand(x.shape[0], -1, -1), x], 1) + self.positions
        return self.head(self.encoder(x)[:, 0])


def on_fashion(build: Callable[[int], nn.Module]) -> Twin:
    return Twin(example("fashion-onnx"), lambda data: build(data.classes), ADAM, load_fashion, F.cross_entropy, 128)


# For the benchmark. PyTorch's dropout is slow on a CPU, so the transformer also runs without.
IMPORTED = {
    "onnx-mlp": on_fashion(mlp),
    "onnx-resnet18": on_fashion(ResNet18),
    "onnx-transformer": on_fashion(Transformer),
    "onnx-transformer-no-dropout": on_fashion(lambda classes: Transformer(classes, dropout=0)),
}


def lay_out(twin: Twin, model: nn.Module, folder: Path) -> Path:
    """Gives a copy of the twin's model file, with the model beside it."""
    folder.mkdir(exist_ok=True)
    export(model, (torch.rand(2, 1, 28, 28),), folder / "net.onnx", "torchscript")
    return Path(shutil.copy(twin.file, folder))
