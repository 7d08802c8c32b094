"""A whole training step, captured once as a CUDA graph and then replayed."""

import torch
from options import parse_options
from regression import build_model, load_batch


def main() -> None:
    options = parse_options(batch_size=256)
    model = build_model()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = load_batch(options.batch_size)

    def train_step() -> torch.Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(model(batch), batch)
        loss.backward()
        optimizer.step()
        return loss.detach()

    # Libraries set themselves up in a first step, which a capture would not allow.
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        train_step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        loss = train_step()

    for step in range(1, options.steps + 1):
        batch.copy_(load_batch(options.batch_size))
        graph.replay()
        print(f"step {step} loss {loss.item():.2f}", flush=True)


if __name__ == "__main__":
    main()
