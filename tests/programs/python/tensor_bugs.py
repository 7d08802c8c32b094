"""An image classifier with one bug of GPU memory. Usage: tensor_bugs.py BUG [--batch-size N]"""

import argparse
import ctypes
import itertools
import os
import signal
import sys

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("bug")
parser.add_argument("--batch-size", type=int, default=512)
options = parser.parse_args()


def build_model(width=512, depth=4, classes=4000):
    layers = [each for _ in range(depth) for each in (nn.Linear(width, width), nn.GELU())]
    return nn.Sequential(nn.Linear(64, width), *layers, nn.Linear(width, classes)).cuda()


def train_step(model, optimizer, size=options.batch_size):
    images, labels = torch.empty(size, 64).cuda(), torch.zeros(size, dtype=torch.long).cuda()
    scores = model(images)  # forward
    loss = nn.functional.cross_entropy(scores, labels)  # loss
    loss.backward()  # backward
    optimizer.step()
    optimizer.zero_grad()
    return scores


def confusions(model, optimizer):
    seen = []
    while True:
        scores = train_step(model, optimizer)
        seen.append(scores[:, :2000].detach().softmax(1))  # confusions


def penalty(model, optimizer):
    total = 0
    while True:
        train_step(model, optimizer)
        total += model(torch.empty(128, 64).cuda()).square().mean()  # penalty


def validate(model, optimizer):
    for _ in range(5):
        train_step(model, optimizer)
    # Nothing is allocated between the calls.
    return [model(part) for part in torch.empty(100_000, 64).cuda().split(256)]  # validate


def gathered(model, optimizer):
    train_step(model, optimizer)
    outputs = torch.empty(0, 4000).cuda()
    with torch.no_grad():
        while True:
            outputs = torch.cat([outputs, model(torch.empty(512, 64).cuda())])  # gathered


def no_model(*_):
    spectra = []
    while True:
        samples = torch.ones(1 << 20, device="cuda")
        spectra.append(samples * 2)  # no_model


def longer(model, optimizer):
    for size in itertools.chain([500, 700, 600, 800, 650] * 4, [9000]):
        train_step(model, optimizer, size)


def steady(model, optimizer):
    for _ in range(4):
        train_step(model, optimizer)


def scored(model, optimizer):
    steady(model, optimizer)
    return model.eval()(torch.empty(20_000, 64).cuda())  # scored


class Unreadable(nn.Module):
    """Allocates while the pointer to its own code's file name is bad."""

    def forward(self, values):
        code = self.forward.__code__
        words = (ctypes.c_uint64.from_address(id(code) + 8 * i) for i in range(22))
        word = next(each for each in words if each.value == id(code.co_filename))
        original, word.value = word.value, 8
        values = values * 2
        word.value = original
        return values


def unreadable(model, optimizer):
    model.insert(2, Unreadable())
    scored(model, optimizer)


def killed(model, optimizer):
    steady(model, optimizer)
    scores = model(torch.empty(512, 64).cuda())  # killed
    scores.sum().backward()
    os.kill(os.getpid(), signal.SIGKILL)


def graphs(model, optimizer):
    captured = []
    with torch.no_grad():
        model(torch.empty(8, 64).cuda())
        for size in range(4000, 4004):  # the first is deleted, and so is its pool
            captured.append(torch.cuda.CUDAGraph())
            images = torch.empty(size, 64).cuda()
            with torch.cuda.graph(captured[-1]):
                model(images).max()
            del captured[: size == 4000]
    pools = [each for each in torch.cuda.memory_snapshot() if any(each["segment_pool_id"])]
    print(
        "idle", sum(each["total_size"] - each["allocated_size"] for each in pools), file=sys.stderr
    )
    train_step(model, optimizer, 2000)


def large_model(*_):
    model = build_model(width=2048, depth=4, classes=10)
    train_step(model, torch.optim.Adam(model.parameters()), 8)


def main():
    model = build_model(depth=0 if options.bug == "large_model" else 4)
    globals()[options.bug](model, torch.optim.AdamW(model.parameters()))


main()
