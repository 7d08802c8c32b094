"""How often `cutriage analyze` names exactly the ranks that stopped in generated jobs, and whether
it names every rank that the dumps single out.

    python3 bench/stopped_ranks.py [JOBS [FIRST_SEED]]   # 300 of each kind of stop, from seed 0

A stopped rank is not singled out if it has a twin: a job in which that rank does not stop, and
which writes the same dumps, times apart. Twins are found by simulating them.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from many_ranks import CUTRIAGE
from parallel_jobs import Job, Rank, Step, random_style

TIMEOUT = "Watchdog caught collective operation timeout: NCCL operation timed out\n"
Change = Callable[[Job], None]

# How a twin differs, and the places in the report that the rank may then have.
SAME = "it would have waited there anyway"
PROGRAM = "the program may wait there"
NETWORK = "the network may have failed"
DUTY = "ranks with its duties may synchronize there"
ALONE = "no twin"
ALLOWED = {
    SAME: {"suspect", "unnamed"},
    NETWORK: {"suspect"},
    PROGRAM: {"odd", "suspect", "unnamed"},
    DUTY: {"odd", "suspect"},
    ALONE: {"odd"},
}


def hung_job(seed: int, hows: list[str], most: int = 3, **settings: Any) -> tuple[Job, set[int]]:
    """The job, and the ranks that got as far as their faults."""
    chance = random.Random(seed)
    job = Job(replace(random_style(chance), **settings))
    chosen = chance.sample(job.ranks, chance.randint(1, most))
    for rank in chosen:
        job.stop(rank.number, chance.choice(hows), chance)
    job.run()
    return job, {rank.number for rank in chosen if rank.has_stopped}


def calls_of(rank: Rank) -> list[int]:
    """The places of the steps that a dump lists. The ranks of a stage make the same calls."""
    return [place for place, step in enumerate(rank.program) if step.group]


def calls_before(rank: Rank, place: int) -> int:
    return sum(each < place for each in calls_of(rank))


def calls_passed(rank: Rank) -> int:
    """Up to the last that the rank is seen to have finished."""
    steps = list(enumerate(rank.program[: rank.seen]))
    last = max(place for place, step in steps if step.group and step not in rank.unfinished)
    return calls_before(rank, last + 1)


def inserting(names: list[str], call: int, numbers: list[int]) -> Change:
    def change(job: Job) -> None:
        for number in numbers:
            rank = job.ranks[number]
            place = calls_of(rank)[call]
            rank.program[place:place] = [Step(name) for name in names]
            for stop in ("cpu_stop", "gpu_stop", "seen_until"):
                if getattr(rank, stop) >= place:
                    setattr(rank, stop, getattr(rank, stop) + len(names))

    return change


def blocking(call: int, number: int, is_cut: bool) -> Change:
    """A dump does not say whether a call was asynchronous."""

    def change(job: Job) -> None:
        own = job.ranks[number].program[calls_of(job.ranks[number])[call]]
        own.is_cut = is_cut
        own.is_async = False
        for member in own.group.ranks if own.group and not own.exchanges else []:
            rank = job.ranks[member]
            if own.group is rank.groups["DATA"]:
                rank.program[calls_of(rank)[call]].is_async = False

    return change


def changes_for(job: Job, rank: Rank) -> Iterator[tuple[str, Change]]:
    yield SAME, lambda _: None
    style, number = job.style, rank.number
    if rank.cpu != rank.cpu_stop:
        call = calls_before(rank, rank.seen)
        yield PROGRAM, inserting(["wait"], call, [number])
        yield PROGRAM, blocking(call, number, is_cut=False)
        yield PROGRAM, lambda twin: setattr(twin.ranks[number].groups["TENSOR"], "last", number)
        # Where all the others have finished, the rank is the one to look at either way.
        step = rank.program[calls_of(rank)[call]]
        if step.name != "broadcast" or number != rank.groups["TENSOR"].ranks[-1]:
            yield NETWORK, blocking(call, number, is_cut=True)
        return
    call, size = calls_before(rank, rank.cpu), style.tensor * style.data
    # A rank whose GPU is further may have queued more before CUDA's queue was full.
    stage = job.ranks[number - number % size :][:size]
    peers = [each.number for each in stage if calls_passed(each) <= calls_passed(rank)]
    yield PROGRAM, inserting(["sync"], call, peers)
    yield PROGRAM, inserting(["wait", "sync"], call, peers)
    # The first rank of a group, a node or the job; the other ranks of a tensor group; the last.
    blocks = {style.tensor, style.tensor * style.experts, 4, 8, style.size}
    duties = [[each for each in peers if each % block == 0] for block in sorted(blocks)]
    for duty in [*duties, [each for each in peers if each % style.tensor], [style.size - 1]]:
        if number in duty:
            yield DUTY, inserting(["sync"], call, duty)
            yield DUTY, inserting(["wait", "sync"], call, duty)


def timeless_dump(job: Job, number: int) -> dict[str, Any]:
    dump = job.dump(job.ranks[number])
    for entry in dump["entries"]:
        del entry["time_created_ns"]
    return dump


def twin_of(job: Job, stopped: set[int], number: int) -> str:
    for kind, change in changes_for(job, job.ranks[number]):
        twin = Job(job.style)
        for other in stopped - {number}:
            ours, theirs = job.ranks[other], twin.ranks[other]
            theirs.cpu_stop, theirs.gpu_stop = ours.cpu_stop, ours.gpu_stop
            theirs.seen_until = ours.seen_until
        change(twin)
        twin.run()
        everyone = [number, *range(job.style.size)]
        if all(timeless_dump(job, each) == timeless_dump(twin, each) for each in everyone):
            return kind
    return ALONE


def outcomes(job: Job, stopped: set[int], report: dict[str, Any]) -> dict[int, tuple[str, str]]:
    """For each stopped rank, its twin and its place in the report."""
    places = dict.fromkeys(report["suspect_ranks"], "suspect")
    places |= dict.fromkeys(report["odd_ranks"], "odd")
    return {each: (twin_of(job, stopped, each), places.get(each, "unnamed")) for each in stopped}


def analyze(job: Job) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        job.write(Path(scratch))
        Path(scratch, "job.log").write_text(TIMEOUT)
        command = [str(CUTRIAGE), "analyze", "--format", "json", scratch]
        return dict(json.loads(subprocess.run(command, capture_output=True, check=False).stdout))


def main() -> int:
    parser = argparse.ArgumentParser(description="Scores the odd ranks of generated jobs.")
    parser.add_argument("jobs", type=int, nargs="?", default=300)
    parser.add_argument("first", type=int, nargs="?", default=0, help="the first seed")
    options = parser.parse_args()
    count = options.jobs
    faults = 0
    for how in ("cpu", "error", "gpu"):
        exact, table = 0, Counter[tuple[str, str]]()
        for seed in range(options.first, options.first + count):
            job, stopped = hung_job(seed, [how])
            report = analyze(job)
            exact += set(report["odd_ranks"]) == stopped
            found = outcomes(job, stopped, report)
            table.update(found.values())
            wrong = {rank: each for rank, each in found.items() if each[1] not in ALLOWED[each[0]]}
            wrong |= dict.fromkeys(set(report["odd_ranks"]) - stopped, ("innocent", "odd"))
            if wrong:
                faults += 1
                print(f"{how}, seed {seed}: {wrong}", flush=True)
        print(f"{how}: exact in {exact} of {count} jobs")
        for (twin, place), ranks in sorted(table.items()):
            print(f"{ranks:6} {place:8} {twin}", flush=True)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
