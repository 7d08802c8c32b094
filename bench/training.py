"""Trains a small network on the CPU, fed by two loader workers. Usage: training.py STEPS [crash]

It prints the seconds that the steps took. With `crash` it prints the time, and has a segfault.
"""

import ctypes
import sys
import time

import torch


class Noise(torch.utils.data.Dataset):  # type: ignore[misc, unused-ignore]
    def __len__(self) -> int:
        return 1 << 20

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return torch.randn(3, 32, 32), index % 10


def train(steps: int, crash: bool) -> None:
    torch.set_num_threads(1)
    layers = torch.nn
    model = layers.Sequential(
        *(layers.Conv2d(3, 16, 3), layers.ReLU(), layers.MaxPool2d(2)),
        *(layers.Conv2d(16, 32, 3), layers.ReLU(), layers.Flatten()),
        layers.Linear(32 * 13 * 13, 10),
    )
    optimizer = torch.optim.Adam(model.parameters())
    loader = torch.utils.data.DataLoader(Noise(), batch_size=32, num_workers=0 if crash else 2)
    start = time.perf_counter()
    for _step, (images, labels) in zip(range(steps), loader, strict=False):
        optimizer.zero_grad()
        layers.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
    if crash:
        print("crashing at", time.time(), flush=True)
        ctypes.string_at(0)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    train(int(sys.argv[1]), "crash" in sys.argv[2:])
