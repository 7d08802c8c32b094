"""A kernel gets a bad index twenty kernels before the job waits for the GPU."""

import torch

values, rows = torch.ones(8).cuda(), torch.tensor([3, 800]).cuda()
# Loading a kernel may wait for the GPU, so each is loaded first.
values.sin().sum().item()
values = values.take(rows)  # the bad launch
for _ in range(20):
    values = values.sin()
print(values.sum().item())
