"""--hang-timeout fires when nothing makes progress, and only then."""

import contextlib
import os
import signal
import textwrap
import time
from pathlib import Path

import pytest

from harness.hangs import TIMEOUT, script, watch, watched_for_hang
from harness.processes import supervising
from harness.product import (
    CUDASIM,
    PROGRAMS,
    SAMPLES,
    analyze,
    assert_one_line,
    cutriage,
    execute,
    flat,
)

CUDA = f"import ctypes; cuda = ctypes.CDLL('{CUDASIM}/13/libcudart.so.13')"


WORK = {
    "output": "print('.', end='', flush=True); time.sleep(0.05)",
    "writing": "open('checkpoint', 'a').write('x'); time.sleep(0.05)",
    "reading": "data.read(1); time.sleep(0.05)",
    "computing": "sum(range(100_000))",
    "a_child": "os.system('true'); time.sleep(0.05)",
    "cuda_calls": "cuda.cudaStreamSynchronize(None); time.sleep(0.05)",
}


def test_each_kind_of_progress_alone_keeps_a_job_alive():
    with contextlib.ExitStack() as stack:
        jobs = {}
        for name, work in WORK.items():
            source = f"""
                import os, time; {CUDA}
                data, end = open(__file__, "rb", buffering=0), time.monotonic() + 3
                while time.monotonic() < end: {work}
            """
            command = [*watch(timeout=1), *script(source, f"{name}.py")]
            jobs[name] = stack.enter_context(supervising(*command))
        assert {
            name: (job.wait(60), job.stderr.read()) for name, job in jobs.items()
        } == dict.fromkeys(WORK, (0, ""))


@pytest.mark.slow
def test_a_job_that_begins_to_compute_during_the_snapshots_goes_on():
    # The timeout has passed by 5.5 s, and the snapshots take a second more.
    source = """
        import signal, time
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.setitimer(signal.ITIMER_REAL, 5.6); signal.pause()
        end = time.monotonic() + 3
        while time.monotonic() < end: sum(range(100_000))
    """
    done = cutriage(*watch(timeout=5), *script(source))
    assert (done.returncode, done.stderr) == (0, "")


def test_one_long_call_that_stores_a_checkpoint_is_no_hang_but_a_stuck_read_is():
    storage = PROGRAMS / "slow_storage"
    if execute(storage, "fsync", 0).returncode == 77:
        pytest.skip("this kernel cannot hold a system call: it has no seccomp listeners")
    with contextlib.ExitStack() as stack:
        jobs = {
            call: stack.enter_context(supervising(*watch(), storage, call, round(1000 * seconds)))
            for call, seconds in [("fsync", 2), ("write", 2), ("close", 2), ("read", 600)]
        }
        endings = {call: job.wait(60) for call, job in jobs.items()}
    assert endings == {"fsync": 0, "write": 0, "close": 0, "read": 124}


IDLING = {
    "writing_to_a_full_pipe": """
        os.mkfifo("log"); log = os.open("log", os.O_RDWR)
        while True: os.write(log, bytes(4096))""",
    "polling_the_gpu": "while True: cuda.cudaSetDevice(0); cuda.cudaStreamQuery(None)",
    "polling_slowly": "while True: cuda.cudaStreamQuery(None); time.sleep(0.1)",
    "heartbeats": """
        ours, theirs = socket.socketpair()
        def serve():
            loop = select.epoll(); loop.register(theirs, select.EPOLLIN)
            while loop.poll(): os.read(theirs.fileno(), 100)
        threading.Thread(target=serve, daemon=True).start()
        while True: ours.send(b"alive"); time.sleep(0.1)""",
}


@pytest.mark.parametrize("idling", IDLING)
def test_what_a_stuck_job_keeps_doing_is_no_progress(idling):
    prelude = f"import os, select, socket, threading, time; {CUDA}\n"
    assert watched_for_hang(*script(prelude + textwrap.dedent(IDLING[idling]))).returncode == 124


def test_a_kernel_that_never_ends_is_a_hang_with_its_call_in_flight():
    env = {"CUDASIM_FAULT": "cuStreamSynchronize:2:hang"}
    assert watched_for_hang(SAMPLES / "training_loop", 5, env=env).returncode == 124
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "job.hang"
    assert "waiting in cudaStreamSynchronize" in best["summary"]
    assert best["in_flight"].startswith("cudaStreamSynchronize(stream")


def test_a_deadlock_shows_both_threads():
    source = """
        import threading
        a, b, both = threading.Lock(), threading.Lock(), threading.Barrier(2)
        def save():
            with b: both.wait(); a.acquire()
        def train():
            with a: both.wait(); b.acquire()
        threading.Thread(target=save).start()
        train()
    """
    done = watched_for_hang(*script(source))
    assert "waiting for a lock or another thread, in train (job.py:6)" in flat(done.stderr)
    assert "save (job.py:4)" in done.stderr


@pytest.mark.parametrize("whole_group", [True, False])
def test_time_in_which_the_job_is_suspended_does_not_count(whole_group):
    source = """
        import os, select, sys
        while not select.select([sys.stdin], [], [], 0.02)[0]: print(os.getpid(), flush=True)
    """
    with supervising(*watch(), *script(source)) as job:
        pid = int(job.stdout.readline())
        target = -job.pid if whole_group else pid
        os.kill(target, signal.SIGSTOP)
        # The passing of time is what is tested: the job stays stopped beyond the hang timeout.
        time.sleep(2.5 * TIMEOUT)
        os.kill(target, signal.SIGCONT)
        assert job.communicate("done\n", timeout=60)[1] == ""
    assert job.returncode == 0


@pytest.mark.parametrize("time", ["soon", "-5", "5 lightyears", "nan", "1,5"])
def test_a_bad_timeout_is_refused_before_the_job_starts(time):
    done = cutriage("run", f"--hang-timeout={time}", "--", "touch", "ran")
    assert_one_line(done, 125, "--hang-timeout", time)
    assert not Path("ran").exists()


def test_an_action_needs_a_timeout():
    assert_one_line(cutriage("run", "--hang-action", "report", "--", "true"), 125, "--hang-timeout")
