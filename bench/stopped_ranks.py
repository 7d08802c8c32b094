"""How often `cutriage analyze` names exactly the ranks that stopped in generated jobs, and whether
it names every rank that the dumps single out.

    python3 bench/stopped_ranks.py [JOBS [FIRST_SEED]]   # 300 of each kind of stop, from seed 0

A stopped rank is not singled out if it has a twin (see twin_jobs.py).
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from many_ranks import CUTRIAGE
from parallel_jobs import Job, random_style
from twin_jobs import ALONE, DUTY, NETWORK, OTHER, PROGRAM, SAME, twin_of

TIMEOUT = "Watchdog caught collective operation timeout: NCCL operation timed out\n"

# The places in the report that a rank with such a twin may have.
ALLOWED = {
    SAME: {"suspect", "unnamed"},
    OTHER: {"suspect"},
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
