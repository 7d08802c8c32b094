"""One step through cuBLASLt, cuDNN, NCCL and Triton, for torchrun. Unless it is given `wait`, it
ends without waiting for the step, which leaves its kernels listed in the recording."""

import os
import shutil
import sys

import torch
from torch import distributed
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def scale(values: torch.Tensor) -> torch.Tensor:
    return values.sin() * 2


def main() -> None:
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl")
    values = torch.zeros(4, 8, 128, 64, dtype=torch.float16, device="cuda")
    weights, bias = values.new_zeros(64, 64), values.new_zeros(64)
    filters = values.new_zeros(8, 8, 3, 3)
    # Triton needs a C compiler.
    fused = torch.compile(scale) if shutil.which("gcc") or shutil.which("clang") else scale
    for _ in range(2):
        torch.cuda.synchronize()
        distributed.all_reduce(values)
        hidden = functional.linear(fused(values), weights, bias)
        with sdpa_kernel([SDPBackend.CUDNN_ATTENTION, SDPBackend.MATH], set_priority=True):
            hidden = functional.scaled_dot_product_attention(hidden, hidden, hidden)
        functional.conv2d(hidden, filters, padding=1)
    if sys.argv[1:] != ["wait"]:
        os._exit(0)
    torch.cuda.synchronize()
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
