"""The pid that the caller holds behaves as the command's, and the job's processes as they would."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness.hangs import script, watch
from harness.processes import children_of, has_ended, started, supervising, wait_until
from harness.product import (
    CRASHER,
    CUTRIAGE,
    PROGRAMS,
    analyze,
    cause,
    execute,
    functions,
    summary,
    supervised,
)

RUN = ["run", "--out", "out", "--"]


@pytest.mark.parametrize("keeps_signal", [True, False])
def test_killing_the_wrapper_kills_the_command_and_leaves_its_children(keeps_signal):
    # A change of user clears the parent-death signal too.
    source = f"""
        import ctypes, os, subprocess, time
        if not {keeps_signal}: ctypes.CDLL(None).prctl(1, 0)
        child = subprocess.Popen(["sh", "-c", "read -r _; echo late"])
        print(os.getpid(), flush=True); time.sleep(600)
    """
    with supervising(*RUN, *script(source)) as run:
        pid = int(run.stdout.readline())
        run.kill()
        wait_until(lambda: has_ended(pid))
        assert run.communicate("\n", timeout=60) == ("late\n", "")
    assert "end was not recorded" in analyze()["notes"][0]


def test_the_job_and_its_output_survive_every_watcher_being_killed_again_and_again():
    job = ["sh", "-c", 'echo $$; while read -r line; do echo "$line"; done; exit 3']
    with supervising(*watch(timeout=600), *job) as run:
        pid = int(run.stdout.readline())
        for round_ in range(3):
            watchers = [child for child in children_of(run.pid) if child != pid]
            assert len(watchers) >= 2
            for watcher in watchers:
                with suppress(ProcessLookupError):  # it ended when another watcher did
                    os.kill(watcher, signal.SIGKILL)
            wait_until(lambda gone=watchers: not {*gone} & {*children_of(run.pid)})
            print(round_, file=run.stdin, flush=True)
            assert run.stdout.readline() == f"{round_}\n"
        run.communicate(timeout=60)
    assert run.returncode == 3
    assert next(Path("out").glob("*/stdout.log")).read_text() == f"{pid}\n0\n1\n2\n"


ORPHAN = """
    import os, sys, time
    first = os.getpid()
    if os.fork() != 0: sys.exit()
    while os.getppid() == first: time.sleep(0.01)
"""


def until_orphan_ends(source):
    """`cat` ends when the orphan has closed its output."""
    return ["sh", "-c", '"$@" | cat', "sh", *script(ORPHAN + source)]


def test_an_orphan_is_adopted_by_whoever_would_have_adopted_it():
    command = until_orphan_ends("    print(os.getppid())")
    assert supervised(*command).stdout == execute(*command).stdout != ""


def test_an_orphans_memory_and_crash_are_the_jobs():
    source = f"""
    held = b"x" * (100 << 20); time.sleep(0.5)
    os.execv("{CRASHER}", ["crasher", "null_write"])
    """
    supervised("sh", "-c", '"$@"; exit 1', "sh", *until_orphan_ends(source))
    report = analyze()
    assert report["host_memory"]["peak"] > 100 << 20
    assert cause(report) == "crash.native"


@pytest.mark.slow
def test_an_orphan_at_work_is_progress_and_one_that_hangs_is_ended_with_the_job():
    source = """
    end = time.monotonic() + 2
    while time.monotonic() < end: pass
    print(os.getpid(), file=sys.stderr, flush=True); time.sleep(600)
    """
    done = execute(CUTRIAGE, *watch(), *until_orphan_ends(source))
    assert done.returncode == 124
    assert has_ended(int(done.stderr.split()[0]))


def test_a_process_that_only_shares_the_jobs_variables_is_not_ended_with_it():
    job = ["sh", "-c", "echo $CUTRIAGE_SOCKET; exec sleep 600"]
    with supervising(*watch(timeout=2), *job) as run:
        submitted = ["sh", "-c", "CUTRIAGE_SOCKET=$0 sleep 600; :", run.stdout.readline().strip()]
        with started(*submitted) as scheduler:
            assert run.wait(60) == 124
            assert scheduler.poll() is None


@pytest.mark.parametrize("number", [signal.SIGABRT, signal.SIGSEGV, signal.SIGUSR1, signal.SIGTERM])
@pytest.mark.parametrize(
    "how",
    ["", "thread", "onstack", "onstack thread nested", "alternate", "nested jump", "onstack jump"],
)
def test_a_handler_has_the_stack_that_it_would_have_had(number, how):
    command = [PROGRAMS / "handler_stacks", int(number), *how.split()]
    bare, watched = execute(*command), supervised(*command)
    assert "on its own stack" in bare.stdout
    assert (watched.returncode, watched.stdout, watched.stderr) == (0, bare.stdout, "")


def test_after_sigterm_it_ends_within_a_second_of_a_job_with_128_workers():
    source = """
        import os, time
        def train(): print(os.getpid(), flush=True); time.sleep(600)
        for _ in range(128): os.fork() or time.sleep(600)
        held = b"x" * (20 << 20)
        train()
    """
    with supervising(*RUN, *script(source), stderr=subprocess.DEVNULL) as run:
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGTERM)
        assert run.wait(60) == -signal.SIGTERM
        ended = time.time_ns()
    assert ended - json.loads(next(Path("out").glob("*/run.json")).read_text())["ended_ns"] < 1e9
    assert "train (job.py:2)" in summary(analyze())


def test_stacks_that_had_no_time_to_be_named_are_named_by_analyze():
    """The file is stored twice, and a link keeps the first."""
    source = "import signal; signal.signal(15, signal.SIG_IGN); print(flush=True); input(); exit(1)"
    with supervising(*RUN, sys.executable, "-c", source) as run:
        run.stdout.readline()
        (folder,) = Path("out").iterdir()
        run.terminate()
        # Spins without sleeping, to link the first version before the second replaces it.
        while not (folder / "stop.json").exists():
            assert run.poll() is None
        os.link(folder / "stop.json", "first.json")
        run.communicate("\n", timeout=60)
    named = functions(analyze()["diagnoses"][0]["stack"])
    if "unnamed" not in json.loads(Path("first.json").read_text()):
        pytest.skip("the stacks were named before the file could be taken")
    Path("first.json").replace(folder / "stop.json")
    assert "read" in " ".join(named)
    assert functions(analyze()["diagnoses"][0]["stack"]) == named
