"""Runs jobs under --hang-timeout, and reads the stack tree of a hang."""

import sys
import textwrap
from pathlib import Path

from harness.processes import wait_until
from harness.product import cutriage, functions

TIMEOUT = 0.5
SLEEPER = """
    import os, time
    def load_batch():
        time.sleep(600)
    print(os.getpid(), flush=True)
    load_batch()
"""


def script(source, name="job.py"):
    """Writes a Python job and returns its command. The first line with text becomes line 1."""
    Path(name).write_text(textwrap.dedent(source).strip() + "\n")
    return [sys.executable, name]


def watch(*options, timeout=TIMEOUT):
    return ["run", "--out", "out", "--hang-timeout", timeout, *options, "--"]


def watched_for_hang(*command, **options):
    return cutriage(*watch(), *command, **options)


def as_ranks(count, *command):
    """One command that starts `count` ranks, as a launcher does."""
    loop = f'for r in $(seq 0 {count - 1}); do RANK=$r WORLD_SIZE={count} "$@" & done; wait'
    return ["sh", "-c", loop, "launcher", *command]


def first_line_of_report(job):
    return next(line for line in job.stderr if line.startswith("cutriage:"))


def wait_for_another_judgement(snapshots):
    first = snapshots.read_text()
    wait_until(lambda: snapshots.read_text() != first)


def leaves(report):
    """Maps the ranks at each leaf of the stack tree to (state, is the odd one out, functions)."""
    return {
        tuple(branch["ranks"]): (branch["state"], branch["odd"], functions(branch["frames"]))
        for branch in report["stack_tree"]
        if branch["state"] and branch["ranks"]
    }
