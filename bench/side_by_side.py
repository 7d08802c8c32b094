"""Measures several commands in turn, again and again, and takes the median of each."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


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


def medians(rounds: int, ways: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    """Each round begins with another of them, so that none always follows the same one."""
    names = list(ways)
    figures: dict[str, list[float]] = {name: [] for name in names}
    for number in range(rounds):
        shift = number % len(names)
        for name in names[shift:] + names[:shift]:
            figures[name].append(ways[name]())
    return {name: statistics.median(each) for name, each in figures.items()}


def show(work: str, ours: str, against: str, ratio: float, most: float | None = None) -> None:
    verdict = "" if most is None else f"at most {most:g}: {'met' if ratio <= most else 'MISSED'}"
    print(f"| {work} | {ours} | {against} | {ratio:.3g} | {verdict} |", flush=True)
