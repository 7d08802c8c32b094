"""What an armed job leaves when it is killed, and that being armed changes nothing else."""

import os
import shutil
import signal
import subprocess
import sys
import tarfile
import textwrap
import time
from pathlib import Path

import pytest

from harness.processes import has_ended, stat_fields, state_of, wait_until
from harness.product import (
    CUTRIAGE,
    PROGRAMS,
    analyze,
    cause,
    crashed_frames,
    execute,
    flat,
    functions,
    threads,
)
from harness.python_frames import MANY_STACKS, assert_all_threads_are_right, places

ARMED = [CUTRIAGE, "run", "--trace", "always", "--out", "out", "--"]

PRELUDE = """
import ctypes, os, signal, sys, threading, time
def tracer(task="self"):
    return int(open(f"/proc/{task}/status").read().split("TracerPid:")[1].split()[0])
def await_tracer():
    while not tracer():
        time.sleep(0.005)
await_tracer()
"""


def job(source):
    """The command of a Python job that starts once it is armed. Its lines count from 1."""
    Path("armed.py").write_text(PRELUDE)
    Path("job.py").write_text("from armed import *;" + textwrap.dedent(source).strip() + "\n")
    return [sys.executable, "job.py"]


def job_with_blocks(source):
    return job("pass\n" + textwrap.dedent(source).strip())


@pytest.fixture
def start():
    """Starts an armed job in a group of its own, and returns once it has printed some pids."""
    started = []

    def start_job(command):
        process = subprocess.Popen(
            [*ARMED, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=os.setpgrp,
        )
        started.append(process)
        return process, *map(int, process.stdout.readline().split())

    yield start_job
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def first_place(report):
    name, _, line = places(threads(report)[0]["frames"])[0]
    return name, line


def start_busy_worker(start):
    source = """
        def train():
            print(os.getpid(), threading.get_native_id(), tracer(), flush=True) or sum(iter(int, 1))
        worker = threading.Thread(target=train)
        worker.start()
        worker.join()
        """
    supervisor, pid, worker, tracer = start(job_with_blocks(source))
    user_ticks = 11
    wait_until(lambda: int(stat_fields(f"{pid}/task/{worker}")[user_ticks]) >= 3, within=30)
    return supervisor, pid, tracer


def test_a_killed_job_gives_up_the_stacks_of_all_threads():
    done = execute(*ARMED, sys.executable, MANY_STACKS, "kill")
    assert done.returncode == -signal.SIGKILL
    assert_all_threads_are_right()


def test_hundreds_of_threads_that_start_while_armed_all_have_stacks():
    source = """
        for _ in range(300):
            threading.Thread(target=time.sleep, args=[60]).start()
        os.kill(os.getpid(), signal.SIGKILL)
        """
    execute(*ARMED, *job_with_blocks(source))
    stacks = [thread["frames"] for thread in threads(analyze())]
    assert len(stacks) == 301
    assert all(places(frames) and frames[0]["language"] == "native" for frames in stacks)


def test_the_report_shows_the_line_that_was_running_at_the_kill(start):
    supervisor, pid, _ = start_busy_worker(start)
    os.kill(pid, signal.SIGKILL)
    report = flat(supervisor.communicate()[1])
    assert supervisor.returncode == -signal.SIGKILL
    assert "killed with SIGKILL in train (job.py:3)" in report
    assert "as SIGKILL ended it" in report

    with tarfile.open("out.tar.gz", "w:gz") as archive:
        archive.add("out")
    assert first_place(analyze("out.tar.gz")) == ("train", 3)


def test_the_stacks_outlive_a_kill_of_the_whole_process_group(start):
    supervisor, _, tracer = start_busy_worker(start)
    os.killpg(supervisor.pid, signal.SIGKILL)
    wait_until(lambda: list(Path("out").glob("*/*-kill.seen")) and has_ended(tracer), within=30)
    assert first_place(analyze()) == ("train", 3)


def test_a_native_program_is_followed_through_exec_and_named(start):
    command = job('os.execv("/bin/sh", ["sh", "-c", "echo $$; exec cat"])')
    supervisor, pid = start(command)
    status = Path(f"/proc/{pid}/status")
    wait_until(
        lambda: "cat\n" in status.read_text() and "TracerPid:\t0" not in status.read_text(),
        within=30,
    )
    wait_until(lambda: state_of(pid) == "S", within=30)
    os.kill(pid, signal.SIGKILL)
    supervisor.wait()
    (thread,) = threads(analyze())
    assert thread["name"] == "cat"
    assert any("libc_start_main" in name for name in functions(thread["frames"]))
    assert any(
        frame["module"] == os.path.realpath(shutil.which("cat")) for frame in thread["frames"]
    )


def test_a_killed_worker_is_seen_and_its_parent_learns_of_the_kill():
    source = """
        def fetch():
            await_tracer()
            os.kill(os.getpid(), signal.SIGKILL)
        sys.exit(os.WTERMSIG(os.wait()[1]) if os.fork() else fetch())
        """
    assert execute(*ARMED, *job_with_blocks(source)).returncode == signal.SIGKILL
    assert first_place(analyze()) == ("fetch", 4)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("sys.exit(0)", 0),
        ("sys.exit(9)", 9),
        ("os.kill(os.getpid(), signal.SIGTERM)", -signal.SIGTERM),
        ("os.kill(os.getpid(), signal.SIGTRAP)", -signal.SIGTRAP),
        ("threading.Thread(target=os._exit, args=[3]).start(); time.sleep(60)", 3),
        (
            "threading.Thread(target=os.execv, args=['/bin/sh', ['sh', '-c', 'exit 4']]).start();"
            "time.sleep(60)",
            4,
        ),
        ("sys.exit(os.system('exit 5') >> 8)", 5),
        (
            "threading.Timer(0.1, os._exit, [6]).start(); ctypes.CDLL(None).pthread_exit(None)",
            6,
        ),
    ],
)
def test_an_armed_job_ends_as_it_would_have(source, status):
    assert execute(*ARMED, *job(source)).returncode == status
    assert not list(Path("out").glob("*/*.seen"))


def test_an_armed_job_gets_each_signal_once_with_its_sender_while_threads_come_and_go():
    source = """
        seen = []
        signal.signal(signal.SIGUSR1, lambda *_: seen.append(1))
        for count in range(1, 301):
            thread = threading.Thread(target=os.kill, args=[os.getpid(), signal.SIGUSR1])
            thread.start()
            thread.join()
            while len(seen) < count:
                time.sleep(0)
        print(len(seen), bool(tracer()))
        """
    done = execute(*ARMED, *job_with_blocks(source))
    assert (done.returncode, done.stdout, done.stderr) == (0, "300 True\n", "")


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGSTOP])
def test_an_armed_job_stops_and_continues(start, stop):
    source = "print(os.getpid(), flush=True); print(input(), bool(tracer()))"
    supervisor, pid = start(job(source))
    os.killpg(supervisor.pid, stop)
    assert os.WIFSTOPPED(os.waitpid(supervisor.pid, os.WUNTRACED)[1])
    wait_until(lambda: state_of(pid) == "t", within=30)
    supervisor.stdin.write("on\n")
    supervisor.stdin.flush()
    # The test is that nothing happens: a job that was not really stopped would answer by now.
    time.sleep(0.3)
    assert (state_of(supervisor.pid), state_of(pid)) == ("T", "t")
    os.killpg(supervisor.pid, signal.SIGCONT)
    assert supervisor.communicate() == ("on True\n", "")


def test_the_job_goes_on_untraced_when_its_tracer_is_killed(start):
    source = """
        print(tracer(), flush=True)
        while tracer():
            time.sleep(0.005)
        print("free")
        """
    supervisor, tracer = start(job_with_blocks(source))
    os.kill(tracer, signal.SIGKILL)
    assert supervisor.stdout.readline() == "free\n"


def test_a_crash_while_armed_has_every_thread():
    source = """
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        ctypes.string_at(0)
        """
    assert execute(*ARMED, *job_with_blocks(source)).returncode == -signal.SIGSEGV
    report = analyze()
    assert (cause(report), report["notes"]) == ("crash.native", [])
    assert "SIGSEGV at 0x0" in report["diagnoses"][0]["summary"]
    assert places(crashed_frames(report))[1][2] == 3
    assert [thread["frames"][0]["language"] for thread in threads(report)] == ["native"] * 2


def test_a_leak_checker_can_still_trace_its_own_process():
    Path("app.cc").write_text("#include <unistd.h>\nint main() { usleep(500000); }")
    built = execute("g++", "-fsanitize=address", "app.cc", "-o", "app")
    if built.returncode or execute("./app").returncode:
        pytest.skip("AddressSanitizer does not work here")
    done = execute(*ARMED, *job("os.execv('./app', ['app'])"))
    assert (done.returncode, done.stderr) == (0, "")


def test_where_ptrace_is_refused_the_report_says_so():
    waiting = "until ls $CUTRIAGE_JOB_FOLDER/$$-*.seen; do sleep 0.1; done 2>&-; kill -9 $$"
    done = execute(PROGRAMS / "without_ptrace", *ARMED, "sh", "-c", waiting)
    assert done.returncode == -signal.SIGKILL
    assert "ptrace was refused" in flat(done.stderr)
