"""A data-parallel job in which one rank fails, and the others complain.

Usage: torchrun --nproc-per-node 3 ranks.py NAME
"""

import atexit
import ctypes
import os
import signal
import sys

import torch
import torch.distributed as dist

FAULTY_RANK = 1


def segfault() -> None:
    ctypes.string_at(0)


def exception() -> None:
    batch = {"image": torch.zeros(8)}
    print(batch["label"])


def kill() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def device_oom() -> None:
    activations = [torch.empty(200 << 20, dtype=torch.uint8, device="cuda") for _ in range(1000)]
    print(len(activations))


def crash_and_then_exception() -> None:
    """For --max-restarts 1."""
    (segfault if os.environ["TORCHELASTIC_RESTART_COUNT"] == "0" else exception)()


def main() -> None:
    # Keys of an earlier attempt may still be in the store.
    store, rank, size = next(dist.rendezvous("env://"))
    attempt = dist.PrefixStore(os.environ.get("TORCHELASTIC_RESTART_COUNT", ""), store)
    dist.init_process_group("gloo", store=attempt, rank=rank, world_size=size)
    # Gloo's threads take the GIL, which they cannot get once the interpreter is shutting down.
    atexit.register(dist.destroy_process_group)
    gradients = torch.ones(1024)
    for step in range(5):
        if step == 3 and rank == FAULTY_RANK:
            globals()[sys.argv[1]]()
        dist.all_reduce(gradients)


if __name__ == "__main__":
    main()
