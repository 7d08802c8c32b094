"""A small language model, trained under fp16 autocast with a GradScaler."""

import torch
from options import parse_options
from torch import nn

VOCABULARY, WIDTH, LENGTH = 2000, 256, 128


def build_model() -> nn.Module:
    layer = nn.TransformerEncoderLayer(WIDTH, nhead=4, dim_feedforward=1024, batch_first=True)
    encoder = nn.TransformerEncoder(layer, num_layers=4)
    return nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), encoder, nn.Linear(WIDTH, VOCABULARY))


def main() -> None:
    options = parse_options(batch_size=16)
    torch.manual_seed(0)
    model = build_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    scaler = torch.amp.GradScaler()
    for step in range(1, options.steps + 1):
        tokens = torch.randint(VOCABULARY, (options.batch_size, LENGTH)).cuda()
        with torch.autocast("cuda", torch.float16):
            logits = model(tokens)
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        print(f"step {step} loss {loss.item():.2f}", flush=True)


if __name__ == "__main__":
    main()
