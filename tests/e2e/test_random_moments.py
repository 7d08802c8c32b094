"""Crashes and kills that come at any instruction, also inside the injector's own hooks."""

import json
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness.product import CUTRIAGE, INJECTOR, PROGRAMS, SAMPLES, cutriage, execute, supervised

pytestmark = pytest.mark.slow

BATCH = 50


def processes_by_pid():
    done = cutriage("analyze", "--format", "json", "out", timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    shutil.rmtree("out")
    report = json.loads(done.stdout)
    assert not [note for note in report["notes"] if "Left out" in note or "is cut" in note]
    return {process["pid"]: process for process in report["processes"]}


def end_a_batch(how, first_seed, supervise):
    """Returns what was recorded of each child, by its seed. A hang runs into the timeout."""
    command = [PROGRAMS / "random_moment", how, first_seed, BATCH, PROGRAMS / "libplugin_200.so"]
    if supervise:
        done = supervised(*command, timeout=600)
    else:
        # With no cutriage beside it, the injector spares each crash a report of its own.
        alone = {"LD_PRELOAD": Path(shutil.copy(INJECTOR, ".")).resolve(), "CUTRIAGE_OUT": "out"}
        done = execute(*command, env=alone, timeout=600)
    children = [[int(word) for word in line.split()] for line in done.stdout.splitlines()]
    assert (done.returncode, len(children)) == (0, BATCH)
    assert [seed for seed, _, chosen, status in children if status & 0x7F != chosen] == []
    recorded = processes_by_pid()
    return {seed: recorded.get(pid) for seed, pid, _, _ in children}


@pytest.mark.parametrize("first_seed", range(0, 1000, BATCH))
def test_each_of_a_thousand_crashes_ends_with_its_signal_and_leaves_its_stack(first_seed):
    for seed, process in end_a_batch("crash", first_seed, first_seed % (4 * BATCH) == 0).items():
        assert process, f"seed {seed}"
        (crashed,) = (thread for thread in process["threads"] if thread["crashed"])
        assert crashed["frames"], f"seed {seed}"


@pytest.mark.parametrize("first_seed", range(0, 200, BATCH))
def test_each_of_two_hundred_kills_leaves_the_calls_that_were_made(first_seed):
    for seed, process in end_a_batch("kill", first_seed, first_seed % (2 * BATCH) == 0).items():
        assert process, f"seed {seed}"
        functions = {call["function"] for call in process["cuda_calls"]}
        assert functions == {"cudaMalloc", "cudaFree"}, f"seed {seed}"


@pytest.mark.parametrize("seed", range(20))
def test_a_kill_of_the_supervisor_together_with_its_job_leaves_a_readable_folder(seed):
    command = [CUTRIAGE, "run", "--out", "out", "--", SAMPLES / "training_loop", "1000000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as job:
        assert job.stdout.readline()
        # The delay picks the random moment of the kill.
        time.sleep(random.Random(seed).uniform(0, 0.2) ** 2)
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate(timeout=60)
    (process,) = processes_by_pid().values()
    assert process["cuda_calls"]
