"""Keeps the inputs of ReLU away from zero, where the gradient jumps and rounding would decide which side it is on.

A batch of fashion-resnet has millions of them, and a single one on the other side moves its gradients by more than
1e-3: PyTorch then differs by that much from itself in 64 bits.
"""
import torch
from torch import nn

REACH = 0.01  # the most that a bias moves


def middle_of_widest_gap(values):
    near = torch.cat([values[values.abs() < REACH], torch.tensor([-REACH, REACH])]).sort().values
    widest = near.diff().argmax()
    return near[widest:widest + 2].mean()


@torch.no_grad()
def step_aside(model, inputs):
    """Moves the biases before each nn.ReLU a little, for this batch. The batch also enters the running statistics."""
    biases = []

    def before(module, arguments):
        if getattr(module, "bias", None) is not None:
            biases.append(module.bias)
        elif isinstance(module, nn.ReLU):
            channels = arguments[0].movedim(1, -1)
            shifts = torch.stack([middle_of_widest_gap(channel) for channel in channels.unbind(-1)])
            channels -= shifts
            biases[-1] -= shifts

    with nn.modules.module.register_module_forward_pre_hook(before):
        model(*inputs)
