"""Lets long jobs that are alive together work in short turns, so that the machine's drift cancels.

A job calls `work_in_turns`, and the benchmark calls `take_turns`.
"""

import ctypes
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial

from side_by_side import Command, family_of, in_turn


def work_in_turns(work: Callable[[], object], repeats: int) -> None:
    """Works for a turn at each line of stdin. The first turn, to warm up, is not asked for."""
    while True:
        for _ in range(repeats):
            work()
        print(repeats, flush=True)
        if not sys.stdin.readline():
            return


def processor_clock(pid: int) -> int:
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return clock.value


def one_turn(job: subprocess.Popen[str], clocks: list[int]) -> float:
    assert job.stdin is not None
    assert job.stdout is not None
    before = sum(map(time.clock_gettime, clocks))
    print(file=job.stdin, flush=True)
    repeats = int(job.stdout.readline())
    return (sum(map(time.clock_gettime, clocks)) - before) / repeats


def take_turns(sets: int, turns: int, ways: Mapping[str, Command]) -> dict[str, list[float]]:
    """The processor time of one piece of work, in all of a command's processes, for each set.

    A process's speed depends on where its memory lies, so each set starts the commands anew.
    """
    figures: dict[str, list[float]] = {name: [] for name in ways}
    start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    for _ in range(sets):
        with ExitStack() as running:
            jobs = {name: running.enter_context(start(each)) for name, each in ways.items()}
            timers = {}
            for name, job in jobs.items():
                if job.stdout is None or not job.stdout.readline():
                    raise RuntimeError(f"{ways[name]} ended before its first turn")
                clocks = [processor_clock(pid) for pid in family_of(job.pid)]
                timers[name] = partial(one_turn, job, clocks)
            for name, times in in_turn(turns, timers).items():
                figures[name].append(statistics.mean(times))
    return figures
