"""Chooses the checks, runs them within the time that there is, and prints the table."""

from __future__ import annotations

import argparse
import fnmatch
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from checks import costs, frameworks, kernels, questions, tools
from checks.check import Bench, Check, Failed, Skipped
from checks.findings import pack_findings
from checks.machine import Machine, NoGpu, find_machine

# Those that tell the most come first, since the time may not last for all.
CHECKS = [
    *kernels.CHECKS,
    *questions.CHECKS,
    *frameworks.HEALTHY,
    *costs.CHECKS,
    *tools.CHECKS,
    *frameworks.FAILING,
    frameworks.FIRST_NAN,
]
NAME_WIDTH = max(len(check.name) for check in CHECKS)
# With ending the last job and packing, a run stays under 8 minutes.
SECONDS_FOR_CHECKS = 430


@dataclass(frozen=True)
class Result:
    name: str
    outcome: str  # pass, FAIL or skip
    seconds: float
    text: str

    def __str__(self) -> str:
        head = f"{self.name:{NAME_WIDTH}}  {self.outcome}  {self.seconds:3.0f} s  "
        return textwrap.fill(head + self.text, 120, subsequent_indent=" " * len(head))


def run_check(check: Check, machine: Machine, folder: Path, deadline: float) -> Result:
    start = time.monotonic()
    is_cut_short = start + check.seconds > deadline
    bench = Bench(machine, folder / check.name, min(start + check.seconds, deadline))
    bench.folder.mkdir()
    out_of_time = "skip", "the time of this run is over; choose this check by name"
    try:
        outcome, text = ("pass", check.function(bench)) if start < deadline else out_of_time
    except Skipped as reason:
        outcome, text = "skip", str(reason)
    except Failed as reason:
        outcome, text = "FAIL", str(reason)
    except subprocess.TimeoutExpired:
        outcome, text = out_of_time if is_cut_short else ("FAIL", f"not done in {check.seconds} s")
    except Exception as error:
        (bench.folder / "traceback.txt").write_text(traceback.format_exc())
        outcome, text = "FAIL", f"the check itself raised {error!r}"
    result = Result(check.name, outcome, time.monotonic() - start, text)
    sys.stdout.write(f"{result}\n")
    sys.stdout.flush()
    return result


def run_checks(checks: list[Check], machine: Machine, folder: Path, end: float) -> list[Result]:
    """Neighbours that can share the GPU run side by side."""
    results: list[Result] = []
    with ThreadPoolExecutor(min(4, len(os.sched_getaffinity(0)))) as pool:
        while checks:
            count = next((i for i, check in enumerate(checks) if check.alone), len(checks)) or 1
            results += pool.map(lambda each: run_check(each, machine, folder, end), checks[:count])
            checks = checks[count:]
    return results


def parse_options() -> tuple[argparse.Namespace, list[Check]]:
    parser = argparse.ArgumentParser("hardware-check", description="Checks cutriage on a GPU.")
    parser.add_argument("names", nargs="*", metavar="CHECK", help="a name, or a pattern with *")
    parser.add_argument("--list", action="store_true", help="only say what the checks are")
    parser.add_argument("--python", action="append", default=[], help="a Python with frameworks")
    parser.add_argument("--out", type=Path, default=Path("hardware-check-results"), metavar="DIR")
    parser.add_argument(
        "--seconds", type=int, default=SECONDS_FOR_CHECKS, help="for all the checks together"
    )
    options = parser.parse_intermixed_args()
    names = [check.name for check in CHECKS]
    chosen: set[str] = set()
    for pattern in options.names or ["*"]:
        if not fnmatch.filter(names, pattern):
            parser.error(f"there is no check {pattern}; --list names them")
        chosen.update(fnmatch.filter(names, pattern))
    for python in options.python:
        if not shutil.which(python):
            parser.error(f"--python {python} is not a program")
    return options, [check for check in CHECKS if check.name in chosen]


def check_and_pack(checks: list[Check], options: argparse.Namespace, scratch: Path) -> int:
    deadline = time.monotonic() + options.seconds
    machine = find_machine(options.python, scratch / "caches")
    options.out.mkdir(parents=True, exist_ok=True)
    table = options.out / "results.txt"
    table.touch()
    findings = scratch / "findings"
    findings.mkdir()
    print(machine.describe(), end="\n\n", flush=True)
    results = run_checks(checks, machine, findings, deadline)
    count = Counter(result.outcome for result in results)
    ending = f"{count['pass']} passed, {count['FAIL']} failed, {count['skip']} skipped."
    ending += "".join(
        f"\nLeft out, for its size: {n}" for n in pack_findings(findings, options.out)
    )
    table.write_text("\n".join([machine.describe(), "", *map(str, results), "", ending, ""]))
    print(f"\n{ending}\nThe table and all that was seen are in {options.out}.")
    return 1 if count["FAIL"] else 0


def main() -> int:
    options, checks = parse_options()
    if options.list:
        print(*(f"{check.name:{NAME_WIDTH}}  {check.about}" for check in checks), sep="\n")
        return 0
    # Several jobs are meant to crash, and their host cores would be gigabytes.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    try:
        with tempfile.TemporaryDirectory(prefix="hardware-check-") as scratch:
            return check_and_pack(checks, options, Path(scratch))
    except NoGpu as reason:
        print(f"hardware-check: no GPU works here: {reason}", file=sys.stderr)
    except OSError as error:
        print(f"hardware-check: {error}", file=sys.stderr)
    return 2
