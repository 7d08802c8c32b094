"""Trains a small network on the CPU, fed by two loader workers. Usage: training.py [crash]

It works in turns. With `crash` it takes three steps, prints the time, and has a segfault.
"""

import ctypes
import sys
import time

import torch
from turns import work_in_turns


class Noise(torch.utils.data.Dataset):  # type: ignore[misc, unused-ignore]
    def __len__(self) -> int:
        return 1 << 20

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return torch.randn(3, 32, 32), index % 10


def train(crash: bool) -> None:
    torch.set_num_threads(1)
    layers = torch.nn
    model = layers.Sequential(
        *(layers.Conv2d(3, 16, 3), layers.ReLU(), layers.MaxPool2d(2)),
        *(layers.Conv2d(16, 32, 3), layers.ReLU(), layers.Flatten()),
        layers.Linear(32 * 13 * 13, 10),
    )
    optimizer = torch.optim.Adam(model.parameters())
    loader = torch.utils.data.DataLoader(Noise(), batch_size=32, num_workers=0 if crash else 2)
    batches = iter(loader)

    def step() -> None:
        images, labels = next(batches)
        optimizer.zero_grad()
        layers.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    if crash:
        for _ in range(3):
            step()
        print("crashing at", time.time(), flush=True)
        ctypes.string_at(0)
    work_in_turns(step, 8)


if __name__ == "__main__":
    train("crash" in sys.argv)
