"""A model under torch.compile, which writes Triton kernels for it."""

import torch
from options import parse_options
from regression import build_model, load_batch


def main() -> None:
    options = parse_options(batch_size=256)
    model = torch.compile(build_model())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(1, options.steps + 1):
        batch = load_batch(options.batch_size)
        loss = torch.nn.functional.mse_loss(model(batch), batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"step {step} loss {loss.item():.2f}", flush=True)


if __name__ == "__main__":
    main()
