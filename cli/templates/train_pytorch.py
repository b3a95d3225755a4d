"""Learns which arm of a spiral a point lies on. Whatever is written to RESULT_DIR is kept."""
import csv
import os

import torch
from torch import nn

with open("spiral.csv") as table:
    rows = list(csv.DictReader(table))
points = torch.tensor([[float(row["x"]), float(row["y"])] for row in rows])
arms = torch.tensor([int(row["arm"]) for row in rows])

model = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 3))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
for epoch in range(1, 11):
    for batch in torch.randperm(len(rows)).split(32):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(points[batch]), arms[batch]).backward()
        optimizer.step()
    accuracy = (model(points).argmax(1) == arms).float().mean().item()
    print(f"epoch {epoch}: accuracy {accuracy:.3f}", flush=True)
torch.save(model.state_dict(), os.path.join(os.environ.get("RESULT_DIR", "."), "model.pt"))
