"""Small training jobs whose loss goes bad, each in its own way. Usage: first_nan.py NAME DEVICE

A comment that names a job marks the line that the probe must blame.
"""

import sys

import torch
from torch import nn


class Attention(nn.Module):
    def __init__(self, hides_a_row: bool = False) -> None:
        super().__init__()
        self.project = nn.Linear(16, 16)
        self.mask = torch.full((8, 8), float("-inf")).triu(0 if hides_a_row else 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q = self.project(x)
        scores = q @ q.transpose(1, 2)  # attention
        weights = (scores + self.mask.to(scores)).softmax(-1)  # masked_row
        return weights @ q


def batch(name: str, step: int) -> torch.Tensor:
    x = torch.randn(4, 8, 16).numpy()
    if name == "attention" and step >= 3:
        x *= 300
    if (name == "data" and step == 3) or (name == "skipped" and step == 1):
        x[1, 2, 3] = float("nan")
    return torch.from_numpy(x)


def loss_of(name: str, step: int, out: torch.Tensor) -> torch.Tensor:
    gap = (out - out.detach()).abs() if step == 3 else out.abs() + 1
    if name in ("root", "scaled_root"):
        gap = (out - out.detach()).square() if step >= 3 else gap
        return gap.sqrt().mean()  # root scaled_root
    if name in ("log", "raised"):
        return (gap * gap.log()).mean()  # log raised
    return out.square().mean()


def train(name: str, device: str) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 16), Attention(name == "masked_row"), nn.Linear(16, 1))
    dtype = torch.float16 if name == "adam" else torch.float32
    uses_scaler = name in ("healthy", "scaled_root")
    model.to(device, dtype)
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, foreach=name == "adam")
    scaler = torch.amp.GradScaler(device, init_scale=2.0**24, enabled=uses_scaler)
    for step in range(40 if uses_scaler else 8):
        x = batch(name, step).to(device, dtype)  # data on a GPU
        with torch.autocast(device, torch.float16, enabled=uses_scaler or name == "attention"):
            out = model(x)  # data
        loss = loss_of(name, step, out.float())
        if name == "raised" and not torch.isfinite(loss):
            raise FloatingPointError("loss is nan")
        if name == "skipped" and loss.isnan():
            continue
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        float(nn.utils.clip_grad_norm_(model.parameters(), 1e4))
        scaler.step(optimizer)  # adam
        scaler.update()
        print(f"step {step} loss {loss.item():.4f}", flush=True)
    assert name != "healthy" or 1 < scaler.get_scale() < 2.0**24


if __name__ == "__main__":
    train(*sys.argv[1:])
