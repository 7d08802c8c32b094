"""Prints the median milliseconds of a training step, and of a step that is all launches."""

import statistics
import time
from collections.abc import Callable

import torch
from torch import nn


def time_steps(name: str, step: "Callable[[], object]") -> None:
    times: list[float] = []
    end = float("inf")
    while time.perf_counter() < end:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        if len(times) == 3:  # the libraries have loaded their kernels
            end = time.perf_counter() + 1
    print(name, f"{1000 * statistics.median(times[3:]):.4f}")


def main() -> None:
    layer = nn.TransformerEncoderLayer(512, nhead=8, batch_first=True)
    model = nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(8, 512, 512).cuda()
    counter = torch.zeros(16).cuda()

    def train() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    time_steps("training", train)
    time_steps("launch_bound", lambda: [counter + 1 for _ in range(1000)])


if __name__ == "__main__":
    main()
