"""PyTorch jobs that use a GPU badly, each in its own way. Usage: gpu_memory.py NAME"""

import sys
from collections.abc import Callable

import torch


def share_of_gpu(share: float) -> torch.Tensor:
    total = torch.cuda.get_device_properties(0).total_memory
    return torch.empty(int(share * total), dtype=torch.uint8, device="cuda")


def capacity() -> None:
    """Each layer keeps its activations for the backward pass."""
    activations = [share_of_gpu(0.15) for _layer in range(12)]
    print(len(activations))


def huge_request() -> None:
    """Every point against every other, at once."""
    points = torch.empty(2_000_000, 1, device="cuda")
    print((points - points.T).shape)


def fragmentation() -> None:
    """Small tensors stay in each of the large blocks that the pool has cached."""
    kept = []
    for _batch in range(6):
        share_of_gpu(0.15)
        kept.append(share_of_gpu(0.08))
    print(share_of_gpu(0.25).shape)


def leak() -> None:
    """Each step's output is kept, with all that it refers to."""
    history = []
    while True:
        batch = torch.ones(8).to("cuda")
        history.append((share_of_gpu(0.01), batch * 2 + 1))
        torch.cuda.synchronize()


def cap() -> None:
    torch.cuda.set_per_process_memory_fraction(0.25)
    capacity()


def hold() -> None:
    """Keeps most of the GPU until its input ends, as an open notebook does."""
    model = share_of_gpu(0.8)
    print("holding", model.numel(), flush=True)
    sys.stdin.read()


def modest() -> None:
    """Fits an empty GPU."""
    print(len([share_of_gpu(0.1) for _layer in range(4)]))


def recover() -> None:
    """Halves the batch until it fits."""
    share = 1.6
    while True:
        try:
            print("fits:", share_of_gpu(share).numel())
            return
        except torch.OutOfMemoryError:
            share /= 2


def bad_index() -> None:
    """An index is past the end of its tensor."""
    values = torch.ones(8).cuda()
    print(values.take(torch.tensor([3, 800]).cuda()).sum().item())


def half_precision() -> None:
    """Has no bug of its own."""
    weights = torch.ones(1024, device="cuda")
    torch.cuda.synchronize()
    activations = (weights * 2).half() + 1
    torch.cuda.synchronize()
    print(activations.dtype)


def profile() -> None:
    """Nor has this. It prints what the profiler saw on the GPU."""
    half_precision()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        half_precision()
    on_gpu = [event for event in profiler.events() if event.device_type.name == "CUDA"]
    print("GPU events:", len(on_gpu))
    spans = [event.time_range for event in on_gpu]
    print("Their times are sane:", all(0 <= each.start <= each.end < 60e6 for each in spans))


JOBS: list[Callable[[], None]] = [
    capacity,
    huge_request,
    fragmentation,
    leak,
    cap,
    hold,
    modest,
    recover,
    bad_index,
    half_precision,
    profile,
]

if __name__ == "__main__":
    {job.__name__: job for job in JOBS}[sys.argv[1]]()
