"""Trains a small transformer, and keeps each step's predictions until the GPU is full."""

import torch
from torch import nn


def main() -> None:
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True), 4)
    model = nn.Sequential(nn.Embedding(2000, 256), encoder, nn.Linear(256, 2000)).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    predictions = []
    for _ in range(1000):
        tokens = torch.randint(2000, (16, 128)).cuda()
        logits = model(tokens)
        nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()
        predictions.append(logits.detach().softmax(-1))


if __name__ == "__main__":
    main()
