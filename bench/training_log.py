"""Writes logs of training: a regular one of eight ranks, and many varied jobs in a row."""

import random
import string
from collections.abc import Callable, Iterator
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
    return f" sample={word(chance, 16)}"


def word(chance: random.Random, letters: int = 0) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=letters or chance.randint(2, 9)))


def words(chance: random.Random, most: int, between: str = " ") -> str:
    return between.join(word(chance) for _ in range(chance.randint(1, most)))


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
    """The regular log, with a failure in the middle."""
    chance = random.Random(1)
    has_failed = False
    with path.open("w") as log:
        step = written = 0
        while written < size:
            step += 1
            written += log.write(lines_of(step, chance, tail))
            if written >= size // 2 and not has_failed:
                has_failed = log.write(FAILURE) > 0


def source_file(chance: random.Random) -> str:
    return f"/opt/venv/lib/python3.11/site-packages/{words(chance, 4, '/')}.py"


def configuration(chance: random.Random) -> str:
    values = ["true", "null", "0.0001", "4096", f'"{words(chance, 4, "/")}"', "[0.9, 0.95]"]
    rows = (f'  "{words(chance, 3, "_")}": {chance.choice(values)},\n' for _ in range(40))
    return "Model config {\n" + "".join(rows) + "}\n"


def warning(chance: random.Random) -> str:
    place = f"{source_file(chance)}:{chance.randrange(2000)}"
    return f"{place}: UserWarning: {words(chance, 30)} is deprecated.\n  warnings.warn(\n"


def traceback(chance: random.Random) -> str:
    frames = "".join(
        f'  File "{source_file(chance)}", line {chance.randrange(2000)}, in {word(chance)}\n'
        f"    return self.{words(chance, 2, '_')}({words(chance, 3, ', ')})\n"
        for _ in range(chance.randint(4, 20))
    )
    error = chance.choice(
        [
            FAILURE.rpartition("[rank3]: ")[2],
            "RuntimeError: CUDA error: an illegal memory access was encountered\n",
            "RuntimeError: DataLoader worker (pid 4242) is killed by signal: Killed.\n",
            f"KeyError: '{word(chance)}'\n",
        ]
    )
    return f"Traceback (most recent call last):\n{frames}{error}"


def progress_bar(title: str, step: int, steps: int, loss: float) -> str:
    eighths = 80 * step // steps
    bar = ("█" * (eighths // 8) + " ▏▎▍▌▋▊▉"[eighths % 8])[:10].ljust(10)
    times = "<".join(f"{each // 60:02}:{each % 60:02}" for each in (step, steps - step))
    return (
        f"\r{title}{100 * step // steps:3}%|{bar}| {step}/{steps} [{times}, 1.00it/s, {loss=:.3}]"
    )


def varied_job(chance: random.Random) -> Iterator[str]:
    module, metric = words(chance, 3, "."), word(chance)
    prefix = chance.choice(
        [
            "",
            "[rank0]: ",
            "\x1b[36m(Trainer pid=4242)\x1b[0m ",
            f"\x1b[32m2025-03-01 {{0}}\x1b[0m | \x1b[1mINFO\x1b[0m | \x1b[36m{module}\x1b[0m - ",
            f"[2025-03-01 {{0}},123] [INFO] [{module}.py:96] ",
        ]
    )
    yield configuration(chance)
    yield from (warning(chance) for _ in range(chance.randint(1, 10)))
    steps = chance.randint(100, 1200)
    for epoch in range(3):
        for step in range(1, steps + 1):
            loss = chance.uniform(0, 12)
            yield progress_bar(f"Epoch {epoch}: ", step, steps, loss)
            if step % 5 != 0:
                continue
            start = "\n" + prefix.format(f"{epoch:02}:{step // 60:02}:{step % 60:02}")
            yield f"{start}step {step} loss={loss:.4f} {metric}={chance.random():.3f}"
            if step % 10 == 0:
                yield f"{start}GPU memory: {chance.uniform(61, 62):.1f} GiB"
            if step % 20 == 0:
                yield f"{start}sample: {words(chance, 80)}"
            yield "\n" + (warning(chance) if step % 200 == 0 else "")
        yield f"\nSaving model checkpoint to {module}/checkpoint-{epoch}\n"
    yield traceback(chance) if chance.random() < 0.7 else "Training complete.\n"


def write_varied(path: Path, size: int) -> None:
    """Whole jobs, with bars, colour, warnings, configurations, free text and tracebacks."""
    chance = random.Random(1)
    with path.open("wb") as log:
        while log.tell() < size:
            log.write("".join(varied_job(chance)).encode())
