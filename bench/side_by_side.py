"""Measures several commands in turn, again and again, and compares them round by round."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CUTRIAGE_BUILD", HERE.parent / "build"))
CUTRIAGE = BUILD / "bin/cutriage"
WATCH: Command = [CUTRIAGE, "run", "--"]
MIB = 1 << 20


@dataclass
class Run:
    seconds: float
    ended_at: float
    output: str
    peak_bytes: int
    cpu_seconds: float


def run(command: Command, status: int | None = 0) -> Run:
    """Its stdout is a pipe. With a status of None it may end in any way."""
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, ending, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ending)
    if status is not None and process.returncode != status:
        raise RuntimeError(f"{command} ended with {process.returncode}:\n{output[-2000:]}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Run(
        time.perf_counter() - start, time.time(), output, usage.ru_maxrss * 1024, cpu_seconds
    )


def printed(command: Command) -> float:
    """The number that it prints on a line of its own."""
    lines = run(command).output.splitlines()
    return next(float(line) for line in lines if line.replace(".", "", 1).isdigit())


def in_turn(rounds: int, ways: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Each round has another order, so that none always follows the same one."""
    figures: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name in random.sample(list(ways), len(ways)):
            figures[name].append(ways[name]())
    return figures


def ratios(ours: Sequence[float], others: Sequence[float]) -> list[float]:
    return [mine / other for mine, other in zip(ours, others, strict=True)]


def differences(ours: Sequence[float], others: Sequence[float]) -> list[float]:
    return [mine - other for mine, other in zip(ours, others, strict=True)]


def interval(rounds: Sequence[float]) -> tuple[float, float]:
    """Where their median lies with 95% confidence, by the bootstrap."""
    medians = [statistics.median(random.choices(rounds, k=len(rounds))) for _ in range(2000)]
    cuts = statistics.quantiles(medians, n=40)
    return cuts[0], cuts[-1]


def show(
    work: str, ours: str, against: str, rounds: Sequence[float], most: float | None = None
) -> None:
    """A row of the table, from the ratio of each round."""
    low, high = interval(rounds)
    ratio = f"{statistics.median(rounds):.4g}" + (f" ({low:.4g} to {high:.4g})" * (len(rounds) > 1))
    verdict = ""
    if most is not None:
        verdict = f"{most:g}: " + ("met" if high <= most else "MISSED" if low > most else "unsure")
    print(f"| {work} | {ours} | {against} | {ratio} | {verdict} |", flush=True)


def family_of(pid: int) -> list[int]:
    family = [pid]
    for member in family:
        for children in Path(f"/proc/{member}/task").glob("*/children"):
            family += map(int, children.read_text().split())
    return family
