"""Writes the log of a training job of eight ranks, with a failure in the middle."""

import random
import string
from collections.abc import Callable
from pathlib import Path

Tail = Callable[[random.Random], str]

FAILURE = """\
[rank3]: Traceback (most recent call last):
[rank3]:   File "/srv/train.py", line 88, in <module>
[rank3]:     loss.backward()
[rank3]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 3 has a total \
capacity of 79.15 GiB of which 1.12 GiB is free. Of the allocated memory 76.10 GiB is allocated by \
PyTorch, and 310.00 MiB is reserved by PyTorch but unallocated.
"""


def no_tail(_chance: random.Random) -> str:
    return ""


def an_id(chance: random.Random) -> str:
    return f" sample={chance.getrandbits(64):016x}"


def a_name(chance: random.Random) -> str:
    """With it, no line is like another but for its digits."""
    return f" sample={''.join(chance.choices(string.ascii_lowercase, k=16))}"


def lines_of(step: int, chance: random.Random, tail: Tail) -> str:
    clock = (
        f"2025-03-01 {step // 3600 % 24:02}:{step // 60 % 60:02}:{step % 60:02},{step % 1000:03}"
    )
    lines = [
        f"[rank{rank}]: {clock} INFO step {step} loss={chance.uniform(0, 12):.4f} "
        f"lr={chance.uniform(0, 3e-4):.2e} grad_norm={round(chance.uniform(0, 20), 3)} "
        f"{chance.randrange(900, 12000)} tokens/s mem={chance.uniform(61, 62):.1f}GiB"
        + tail(chance)
        for rank in range(8)
    ]
    if step % 500 == 0:
        lines.append(f"[rank0]: {clock} INFO saved /srv/checkpoints/step-{step}/model.safetensors")
    return "\n".join(lines) + "\n"


def write(path: Path, size: int, tail: Tail = no_tail) -> None:
    chance = random.Random(1)
    has_failed = False
    with path.open("w") as log:
        step = written = 0
        while written < size:
            step += 1
            written += log.write(lines_of(step, chance, tail))
            if written >= size // 2 and not has_failed:
                has_failed = log.write(FAILURE) > 0
