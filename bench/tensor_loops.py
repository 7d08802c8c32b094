"""Works on the GPU in turns. Usage: tensor_loops.py tensor|step [history|profiler]

The second word turns on one of PyTorch's own recorders.
"""

import os
import sys

import torch
from torch import nn
from turns import work_in_turns


def make_tensors(depth: int) -> None:
    if depth > 0:
        make_tensors(depth - 1)
        return
    values = torch.empty(8, device="cuda")
    work_in_turns(lambda: torch.empty_like(values), 5000)


def take_steps() -> None:
    layer = nn.TransformerEncoderLayer(64, nhead=2, dim_feedforward=128, batch_first=True)
    model = nn.TransformerEncoder(layer, num_layers=4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.empty(2, 8, 64, device="cuda")

    def step() -> None:
        model(batch).sum().backward()
        optimizer.step()
        optimizer.zero_grad()

    work_in_turns(step, 10)


# On one core, the time does not depend on where Linux puts autograd's thread.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
if "history" in sys.argv:
    torch.cuda.memory._record_memory_history()
if "profiler" in sys.argv:
    activities = [torch.profiler.ProfilerActivity.CPU]  # the simulator has no activity records
    profiler = torch.profiler.profile(activities=activities, profile_memory=True)
    profiler.start()
if "tensor" in sys.argv:
    make_tensors(26)
else:
    take_steps()
os._exit(0)  # what the recorders would do at the end is not measured
