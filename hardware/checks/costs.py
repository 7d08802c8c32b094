"""What watching costs. These only measure: the figures are medians of runs that take turns."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping
from functools import partial

from checks.check import JOBS, PROGRAMS, Bench, Check, Job
from checks.questions import figures, with_cupti


def medians(ways: Mapping[str, Callable[[], Job]], rounds: int) -> dict[str, dict[str, float]]:
    """By figure, and then by way."""
    runs = [(way, figures(start())) for _ in range(rounds) for way, start in ways.items()]
    return {
        figure: {
            way: statistics.median(seen[figure] for each, seen in runs if each == way)
            for way in ways
        }
        for figure in runs[0][1]
    }


def launch(bench: Bench) -> str:
    command = (PROGRAMS / "questions", "launches")
    ways = {
        "bare": partial(bench.working, *command),
        "watched": partial(bench.watched, *command),
        "with --cupti": partial(bench.watched, *command, options=("--cupti",), env=with_cupti()),
    }
    costs = medians(ways, rounds=5)["nanoseconds"]
    return "a launch takes " + ", ".join(f"{cost:.0f} ns {way}" for way, cost in costs.items())


def training(bench: Bench) -> str:
    command = (bench.python_with("torch"), JOBS / "step_times.py")
    ways = {"bare": partial(bench.working, *command), "watched": partial(bench.watched, *command)}
    return "; ".join(
        f"a {loop.replace('_', '-')} step takes {times['bare']:.2f} ms bare, "
        f"and {times['watched'] / times['bare']:.3f} times that watched"
        for loop, times in medians(ways, rounds=3).items()
    )


CHECKS = [
    Check(
        "cost.launch",
        "the time of a launch: bare, watched and with --cupti",
        launch,
        60,
        alone=True,
    ),
    Check(
        "cost.training",
        "the time of a transformer's step, and of a launch-bound one",
        training,
        120,
        alone=True,
    ),
]
