"""A convolutional net with batch normalization, which runs on cuDNN."""

import torch
from options import parse_options
from torch import nn

CHANNELS, SIDE, CLASSES = 64, 32, 10


def block(inputs: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, CHANNELS, kernel_size=3, padding=1)
    return nn.Sequential(convolution, nn.BatchNorm2d(CHANNELS), nn.ReLU())


def build_model() -> nn.Module:
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(CHANNELS, CLASSES)]
    return nn.Sequential(block(3), *(block(CHANNELS) for _ in range(5)), *head)


def main() -> None:
    options = parse_options(batch_size=32)
    torch.manual_seed(0)
    model = build_model().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for step in range(1, options.steps + 1):
        images = torch.randn(options.batch_size, 3, SIDE, SIDE).cuda()
        labels = torch.randint(CLASSES, (options.batch_size,)).cuda()
        loss = nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.2f}", flush=True)


if __name__ == "__main__":
    main()
