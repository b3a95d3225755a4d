"""Writes net.onnx beside this script, for ffdl-learner to train. Given that run's results, it loads them back instead.

Usage: python export.py [RESULTS]
"""
import sys
from pathlib import Path

import torch
from torch import nn


def block(channels: int, filters: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(channels, filters, 3, padding=1, bias=False), nn.BatchNorm2d(filters), nn.ReLU(),
                         nn.MaxPool2d(2))


def new_model() -> nn.Module:
    return nn.Sequential(block(1, 16), block(16, 32), nn.Flatten(), nn.Dropout(0.25), nn.Linear(32 * 7 * 7, 10))


def export(model: nn.Module, path: Path) -> None:
    """As for training, or the exporter would drop the dropout, and fold each batch norm into its convolution."""
    torch.onnx.export(model.train(), (torch.rand(2, 1, 28, 28),), path, dynamo=False, do_constant_folding=False,
                      training=torch.onnx.TrainingMode.TRAINING, input_names=["images"], output_names=["scores"],
                      dynamic_axes={"images": {0: "batch"}, "scores": {0: "batch"}})


def load_back(model: nn.Module, results: Path) -> None:
    from safetensors.torch import load_file
    print(model.load_state_dict(load_file(results / "model.safetensors"), strict=True))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        load_back(new_model(), Path(sys.argv[1]))
    else:
        export(new_model(), Path(__file__).with_name("net.onnx"))
