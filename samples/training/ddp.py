"""Data-parallel training over NCCL. Usage: torchrun --nproc-per-node 2 ddp.py"""

import os

import torch
from options import parse_options
from regression import build_model, load_batch
from torch import distributed


def main() -> None:
    options = parse_options(batch_size=256)
    gpu = int(os.environ["LOCAL_RANK"])
    torch.cuda.set_device(gpu)
    distributed.init_process_group("nccl", device_id=torch.device("cuda", gpu))
    model = torch.nn.parallel.DistributedDataParallel(build_model(), device_ids=[gpu])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    torch.manual_seed(distributed.get_rank())
    for step in range(1, options.steps + 1):
        batch = load_batch(options.batch_size)
        loss = torch.nn.functional.mse_loss(model(batch), batch)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        distributed.all_reduce(loss.detach_(), distributed.ReduceOp.AVG)
        mean = loss.item()
        if distributed.get_rank() == 0:
            print(f"step {step} loss {mean:.2f}", flush=True)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
