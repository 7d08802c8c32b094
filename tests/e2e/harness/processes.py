"""Starts processes, reads their state from /proc, and waits for conditions."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

from harness.product import CUTRIAGE, environment_with

# A group to which this process may give its files.
GROUP = 4711 if os.geteuid() == 0 else [os.getgid(), *os.getgroups()][-1]


def wait_until(condition, within=60):
    """Polls until `condition()` is true. Fails the test after `within` seconds."""
    deadline = time.monotonic() + within
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {within} s"
        time.sleep(0.005)


def wait_until_asleep(pid):
    wait_until(lambda: "nanosleep" in Path(f"/proc/{pid}/wchan").read_text())


def kill_group(job):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(job.pid, signal.SIGKILL)


@contextlib.contextmanager
def started(*command, env=None, **options):
    """Starts a process in a new session, with pipes. Kills its group if the block fails, or if
    the process is still running at the end of the block."""
    options = {**dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE), **options}
    words = [str(word) for word in command]
    with subprocess.Popen(
        words, env=environment_with(env), text=True, start_new_session=True, **options
    ) as job:
        try:
            yield job
        except BaseException:
            kill_group(job)
            raise
        if job.poll() is None:
            kill_group(job)


def supervising(*arguments, **options):
    return started(CUTRIAGE, *arguments, **options)


def stat_fields(task):
    """The fields of /proc/TASK/stat that follow the name. The first is the state."""
    return Path(f"/proc/{task}/stat").read_text().rpartition(")")[2].split()


def state_of(pid):
    """The letter that ps shows for the state, or None if the process has been reaped."""
    try:
        return stat_fields(pid)[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def has_ended(pid):
    return state_of(pid) in ("Z", None)


def name_of(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text().strip()
    except OSError:
        return None


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
