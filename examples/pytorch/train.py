"""Trains with PyTorch, and adds a line to LOG_DIR/evaluation-metrics.txt for each record of `ffdl emetrics`."""
import gzip
import itertools
import json
import os
from pathlib import Path

import torch
from torch import nn

DATA, LOGS, RESULTS = (Path(os.environ[name]) for name in ("DATA_DIR", "LOG_DIR", "RESULT_DIR"))
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INT, FLOAT = 2, 3
record_numbers = itertools.count(1)


def read(name: str, header: int) -> torch.Tensor:
    content = bytearray(gzip.decompress((DATA / f"{name}-ubyte.gz").read_bytes()))
    return torch.frombuffer(content, dtype=torch.uint8, offset=header).to(DEVICE)


def load(part: str) -> tuple[torch.Tensor, torch.Tensor]:
    return read(f"{part}-images-idx3", 16).view(-1, 784) / 255, read(f"{part}-labels-idx1", 8).long()


def record(group: str, step: int, **values: float) -> None:
    line = {"meta": {"training_id": os.environ["TRAINING_ID"], "rindex": next(record_numbers)}, "grouplabel": group,
            "etimes": {"iteration": {"type": INT, "value": str(step)}},
            "values": {name: {"type": FLOAT, "value": str(value)} for name, value in values.items()}}
    with open(LOGS / "evaluation-metrics.txt", "a") as file:
        print(json.dumps(line), file=file)
    print(group, step, values)


(images, labels), (test_images, test_labels) = load("train"), load("t10k")
model = nn.Sequential(nn.Linear(784, 128), nn.ReLU(), nn.Linear(128, 10)).to(DEVICE)
optimizer = torch.optim.Adam(model.parameters())
step = 0
for _ in range(int(os.environ["EPOCHS"])):
    for batch in torch.randperm(len(images)).split(100):
        loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        step += 1
        if step % 100 == 0:
            record("train", step, loss=loss.item())
    with torch.no_grad():
        record("test", step, accuracy=(model(test_images).argmax(1) == test_labels).float().mean().item())
torch.save(model.state_dict(), RESULTS / "model.pt")
