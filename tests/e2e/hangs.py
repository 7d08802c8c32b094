"""Jobs that stand still, and what the tests of hangs share."""

import contextlib
import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

from product import CUTRIAGE, cutriage, functions

TIMEOUT = 0.5


def script(source, name="job.py"):
    """The command of a Python job. Its lines count from 1."""
    Path(name).write_text(textwrap.dedent(source).strip() + "\n")
    return [sys.executable, name]


def watch(*options, timeout=TIMEOUT):
    return ["run", "--out", "out", "--hang-timeout", timeout, *options, "--"]


def watched_for_hang(*command, **options):
    return cutriage(*watch(), *command, **options)


def as_ranks(count, *command):
    """One command that starts so many ranks, as a launcher does."""
    loop = f'for r in $(seq 0 {count - 1}); do RANK=$r WORLD_SIZE={count} "$@" & done; wait'
    return ["sh", "-c", loop, "launcher", *command]


@contextlib.contextmanager
def started(*command, env=None, **options):
    """A process that is gone afterwards, with its group."""
    options = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        **options,
    }
    variables = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, env=variables, text=True, start_new_session=True, **options
    ) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                os.killpg(job.pid, 9)


def supervising(*arguments, **options):
    return started(CUTRIAGE, *arguments, **options)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def wait_until_asleep(pid):
    wait_until(lambda: "nanosleep" in Path(f"/proc/{pid}/wchan").read_text())


def verdict(report):
    best = report["diagnoses"][0]
    return best["cause"], report["first_failure"]["rank"]


def summary(report):
    return report["diagnoses"][0]["summary"]


def leaves(report):
    """The ranks at each end of the tree: what they do, whether they are odd, and their frames."""
    return {
        tuple(branch["ranks"]): (branch["state"], branch["odd"], functions(branch["frames"]))
        for branch in report["stack_tree"]
        if branch["state"] and branch["ranks"]
    }
