"""How the time and memory of `cutriage analyze` grow with the Flight Recorder dumps of a hung job.

    python3 bench/flight_dumps.py [COUNT...]   # 1,024, 4,096 and 16,384 ranks unless given

A dump lists every rank of the default group, so real dumps grow with the square of the ranks. These
leave that list empty, as older releases of PyTorch do, unless --whole-world is given.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from multiprocessing import Process
from pathlib import Path

from many_ranks import CUTRIAGE
from parallel_jobs import Job, Style

TENSOR, STAGES = 4, 4
MOST_GROWTH = 2  # of the time for one rank, from the smallest job to the largest


def stopped_in(count: int) -> list[int]:
    """Three ranks of one stage, in different expert groups."""
    return [9, count // 8 + 2, count // 4 - 3]


def generate(folder: Path, count: int, lists_world: bool) -> None:
    style = Style(
        tensor=TENSOR,
        data=count // (TENSOR * STAGES),
        stages=STAGES,
        experts=4,
        interleaves=True,
        overlaps=True,
        syncs_after_recv=False,
        leader_syncs=True,
        new_backend=False,
        timing=False,
        only_active=False,
        hashed_names=False,
        ring=100,
        lists_world=lists_world,
    )
    job = Job(style)
    for rank in stopped_in(count):
        job.stop(rank, "cpu", random.Random(1))
    job.run()
    job.write(folder)


def main() -> int:
    parser = argparse.ArgumentParser(description="Analyzes generated Flight Recorder dumps.")
    parser.add_argument("--whole-world", action="store_true")
    parser.add_argument("counts", type=int, nargs="*", default=[1024, 4096, 16384])
    options = parser.parse_args()
    is_met, rates = True, []
    print(f"{'ranks':>6}{'input MiB':>11}{'CPU s':>7}{'ms a rank':>11}{'MiB':>6}  odd ranks")
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            # In a process of its own, since a child's peak memory starts from its parent's.
            writer = Process(target=generate, args=(Path(scratch), count, options.whole_world))
            writer.start()
            writer.join()
            size = sum(file.stat().st_size for file in Path(scratch).iterdir()) / 2**20
            command = [str(CUTRIAGE), "analyze", "--format", "json", scratch]
            with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
                odd = json.load(child.stdout)["odd_ranks"] if child.stdout else []
                usage = os.wait4(child.pid, 0)[2]
        seconds = usage.ru_utime + usage.ru_stime
        rates.append(1000 * seconds / count)
        mib = usage.ru_maxrss / 1024
        print(f"{count:6}{size:11.0f}{seconds:7.2f}{rates[-1]:11.2f}{mib:6.0f}  {odd}", flush=True)
        is_met &= odd == stopped_in(count)
    return 0 if is_met and rates[-1] < MOST_GROWTH * rates[0] else 1


if __name__ == "__main__":
    sys.exit(main())
