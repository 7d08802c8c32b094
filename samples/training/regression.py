"""A model and its data, for the samples that are about how a step is run."""

import torch
from torch import nn

FEATURES, WIDTH = 16, 1024


def build_model() -> nn.Module:
    torch.manual_seed(0)
    hidden = [part for _ in range(4) for part in (nn.Linear(WIDTH, WIDTH), nn.GELU())]
    return nn.Sequential(nn.Linear(FEATURES, WIDTH), *hidden, nn.Linear(WIDTH, FEATURES)).cuda()


def load_batch(size: int) -> torch.Tensor:
    return torch.randn(size, FEATURES).cuda()
