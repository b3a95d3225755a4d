"""Small modules that between them use what else the import of ONNX covers, each in a way that people write it."""
import math

import torch
import torch.nn.functional as F
from torch import nn

IDS, LENGTH, WIDTH, HEADS = 11, 6, 8, 2


class Branches(nn.Module):
    """Groups, concatenation, every kind of pooling, gates, padding, and a flattened image."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.tensor([0.1, 0.2, 0.3]).view(1, 3, 1, 1))
        self.first, self.norm = nn.Conv2d(3, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8, momentum=0.3)
        self.grouped, self.depthwise = nn.Conv2d(8, 6, 3, padding=1, groups=2), nn.Conv2d(8, 8, 3, padding=1, groups=8)
        self.gate, self.last = nn.Conv2d(22, 22, 1), nn.Conv2d(22, 5, 2)
        self.hidden, self.norm1d, self.head = nn.Linear(45, 12, bias=False), nn.BatchNorm1d(12), nn.Linear(12, 4)

    def forward(self, images):
        x = F.silu(self.norm(self.first((images - self.centre) / 0.5)))
        x = torch.cat([F.leaky_relu(self.grouped(x)), F.relu6(self.depthwise(x)), F.avg_pool2d(x, 3, 1, 1)], 1)
        x = F.max_pool2d(x * F.hardsigmoid(self.gate(x.mean((2, 3), keepdim=True))), 3, 2, ceil_mode=True)
        x = F.avg_pool2d(F.hardswish(self.last(F.pad(x, (0, 1, 1, 0)))), 2)
        return F.log_softmax(self.head(F.elu(self.norm1d(self.hidden(x.reshape(x.size(0), -1))))), 1)


class HandBlock(nn.Module):
    def __init__(self, fused):
        super().__init__()
        self.fused = fused
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH, bias=False), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 16), nn.Linear(16, WIDTH)
        if not fused:
            self.register_buffer("mask", torch.ones(9, 9).tril().view(1, 1, 9, 9))

    def forward(self, x):
        batch, length, width = x.shape
        q, k, v = (part.view(batch, length, HEADS, -1).transpose(1, 2)
                   for part in self.qkv(self.norm1(x)).split(width, 2))
        if self.fused:
            y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            scores = q @ k.transpose(-2, -1) * (1 / math.sqrt(k.size(-1)))
            y = scores.masked_fill(self.mask[:, :, :length, :length] == 0, -math.inf).softmax(-1) @ v
        x = x + self.out(y.transpose(1, 2).contiguous().view(batch, length, width))
        return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="none" if self.fused else "tanh"))


class Gpt(nn.Module):
    """Causal attention, fused and by hand; a table of positions that is longer than the text; and tied weights."""

    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(IDS, WIDTH), nn.Embedding(9, WIDTH)
        self.blocks = nn.Sequential(HandBlock(True), HandBlock(False))
        self.head = nn.Linear(WIDTH, IDS, bias=False)
        self.head.weight = self.words.weight

    def forward(self, tokens):
        return self.head(self.blocks(self.words(tokens) + self.places(torch.arange(tokens.size(1)))))


class Attender(nn.Module):
    """nn.MultiheadAttention with its length first, masked and across two sequences; separate projections with another
    scale; and norms by hand."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(IDS, WIDTH)
        self.register_buffer("waves", torch.arange(9. * WIDTH).view(9, 1, WIDTH).sin())
        self.register_buffer("mask", torch.full((LENGTH, LENGTH), -math.inf).triu(1))
        self.own, self.cross = (nn.MultiheadAttention(WIDTH, HEADS, bias=False) for _ in range(2))
        self.q, self.k, self.v = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(3))
        self.gain, self.shift = nn.Parameter(torch.rand(WIDTH) + 0.5), nn.Parameter(torch.rand(WIDTH))
        self.head = nn.Linear(WIDTH, 4)

    def forward(self, tokens):
        x = self.words(tokens).transpose(0, 1) * math.sqrt(2) + self.waves[:LENGTH]
        x = x + self.own(x, x, x, attn_mask=self.mask)[0]
        x = self.cross(x[:2], x, x, need_weights=False)[0].transpose(0, 1) + x[2:4].transpose(0, 1)
        centred = x - x.mean(-1, keepdim=True)
        x = centred / (centred.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt() * self.gain + self.shift
        x = x + (self.q(x) @ self.k(x).transpose(1, 2) / 4).softmax(-1) @ self.v(x)
        return self.head((x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)).mean(1))
