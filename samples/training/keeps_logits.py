"""Keeps each step's predictions, until the GPU is full."""

import torch
from torch import nn
from transformer import LENGTH, VOCABULARY, build_model


def main() -> None:
    model = build_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    predictions = []
    for _ in range(1000):
        tokens = torch.randint(VOCABULARY, (16, LENGTH)).cuda()
        logits = model(tokens)
        nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        predictions.append(logits.detach().softmax(-1))


if __name__ == "__main__":
    main()
