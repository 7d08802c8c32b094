"""Prints the least time, in microseconds, that a tensor and a training step took."""

import os
import time
from collections.abc import Callable

import torch
from torch import nn


def least_time(work: Callable[[], object], repeats: int, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times) / repeats


def tensor_time(depth: int) -> float:
    if depth > 0:
        return tensor_time(depth - 1)
    values = torch.empty(8, device="cuda")
    return least_time(lambda: torch.empty_like(values), 200, 2000)


def step_time() -> float:
    layer = nn.TransformerEncoderLayer(64, nhead=2, dim_feedforward=128, batch_first=True)
    model = nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.empty(2, 8, 64, device="cuda")

    def step() -> None:
        model(batch).sum().backward()
        optimizer.step()
        optimizer.zero_grad()

    return least_time(step, 1, 400)


# On one core, the time does not depend on where Linux puts autograd's thread.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
print("tensor takes", tensor_time(26))
print("step takes", step_time())
