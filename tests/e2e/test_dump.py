"""Where a live job is: on demand, and when SIGTERM comes from outside."""

import os
import signal
import textwrap
from pathlib import Path

import pytest

from harness import guests
from harness.hangs import script
from harness.processes import started, state_of, supervising, wait_until, wait_until_asleep
from harness.product import (
    CUDASIM,
    CUTRIAGE,
    PROGRAMS,
    analyze,
    assert_one_line,
    cause,
    cutriage,
    dump,
    execute,
    flat,
    functions,
    summary,
    supervised,
)

RUN = ["run", "--out", "out", "--"]
HOLDER = f"""
    import os; from ctypes import *; cuda = CDLL("{CUDASIM}/13/libcudart.so.13")
    def load_shards(): return b"x" * (64 << 20)
    def load_model(): cuda.cudaMalloc(byref(c_void_p()), c_size_t(300 << 20))
    def await_order(): print(os.getpid(), flush=True); return input()
    shards = load_shards(); load_model()
    print(await_order())
"""
TRAINER = """
    import os, signal, sys, time
    def save(*_): print("saving", flush=True); input(); sys.exit(1)
    if sys.argv[1:]: signal.signal(signal.SIGTERM, save)
    def train():
        print(os.getpid(), flush=True); time.sleep(600)
    train()
"""


def assert_goes_on(job):
    assert job.communicate("still here\n", timeout=60) == ("still here\n", "")
    assert job.returncode == 0


def test_any_process_that_may_be_traced_is_dumped_and_goes_on():
    with started(*script(HOLDER)) as job:
        (process,) = dump(int(job.stdout.readline()))["processes"]
        assert_goes_on(job)
    assert "await_order" in functions(process["threads"][0]["frames"])
    assert process["resident"] > 64 << 20


def test_under_run_the_dump_has_the_lines_that_hold_memory():
    with supervising(*RUN, *script(HOLDER)) as job:
        job.stdout.readline()
        text = flat(cutriage("dump", job.pid).stdout)
        assert_goes_on(job)
    assert "await_order job.py:4" in text
    # Ahead of it may stand address space that the supervisor has not yet found to be empty.
    assert "64 MiB load_shards job.py:2" in text.split("Who holds the host memory")[1]
    assert "Who holds the GPU memory 300 MiB load_model job.py:3" in text


def test_one_who_may_not_trace_the_job_gets_it_from_the_supervisor():
    with supervising(*RUN, *script(HOLDER)) as job:
        pid = int(job.stdout.readline())
        (process,) = dump(pid, before=[PROGRAMS / "without_ptrace"])["processes"]
        assert_goes_on(job)
    assert "await_order" in functions(process["threads"][0]["frames"])


def test_a_process_that_cannot_be_traced_is_an_error_that_says_why():
    with started("sleep", 600) as job:
        done = execute(PROGRAMS / "without_ptrace", CUTRIAGE, "dump", job.pid)
    assert_one_line(done, 2, str(job.pid), "ptrace was refused")


def test_a_stopped_process_stays_stopped():
    with started("sleep", 600) as job:
        wait_until_asleep(job.pid)
        job.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, job.pid, os.WSTOPPED)
        assert dump(job.pid)["processes"][0]["doing"] == "stopped by a signal"
        wait_until(lambda: state_of(job.pid) == "T")


def test_a_job_that_is_armed_for_a_kill_is_still_armed_after_a_dump():
    with supervising("run", "--trace", "always", *RUN[1:], *script(TRAINER)) as job:
        pid = int(job.stdout.readline())

        def is_armed():
            return "TracerPid:\t0\n" not in Path(f"/proc/{pid}/status").read_text()

        wait_until(is_armed)
        assert "train" in functions(dump(pid)["processes"][0]["threads"][0]["frames"])
        wait_until(is_armed)


@pytest.mark.parametrize(
    ("pid", "words"),
    [
        ("python", "number of a process"),
        ("0", "number of a process"),
        ("2147483647", "no live process"),
    ],
)
def test_a_bad_pid_is_an_error(pid, words):
    assert_one_line(cutriage("dump", pid), 2, words)


@pytest.mark.slow
def test_under_yama_a_user_can_dump_a_job_under_run_and_is_told_why_not_another():
    shell = """
        mkfifo pids; exec 3<>pids
        as-user cutriage run -- python3 job.py >pids & read -r pid <&3
        as-user cutriage dump $pid >dump.txt
        as-user python3 job.py >pids & read -r pid <&3
        as-user cutriage dump $pid
    """
    done = guests.run("x86_64", shell, files={"job.py": textwrap.dedent(TRAINER).strip()})
    assert "train job.py:5" in flat(Path("dump.txt").read_text())
    assert done.returncode == 2
    assert "ptrace_scope is 1; start it with cutriage run" in done.stderr


@pytest.mark.parametrize("whole_group", [True, False])
def test_a_job_that_sigterm_ends_dies_of_it_and_the_report_says_where_it_was(whole_group):
    with supervising(*RUN, *script(TRAINER)) as job:
        wait_until_asleep(int(job.stdout.readline()))
        os.kill(-job.pid if whole_group else job.pid, signal.SIGTERM)
        assert job.wait(60) == -signal.SIGTERM
    report = analyze()
    assert cause(report) == "job.terminated"
    assert summary(report).endswith("It was asleep, in train (job.py:5).")
    assert not any(
        "libcutriage" in (frame["module"] or "") for frame in report["diagnoses"][0]["stack"]
    )


def test_a_checkpoint_handler_waits_for_nothing_and_the_line_that_it_interrupted_is_shown():
    with supervising(*RUN, *script(TRAINER), "handle") as job:
        wait_until_asleep(int(job.stdout.readline()))
        job.send_signal(signal.SIGSTOP)  # so that nothing can have waited for the supervisor
        os.killpg(job.pid, signal.SIGTERM)
        assert job.stdout.readline() == "saving\n"
        job.send_signal(signal.SIGCONT)
        wait_until(lambda: list(Path("out").glob("*/stop.json")))
        job.communicate("\n", timeout=60)
    assert job.returncode == 1
    report = analyze()
    assert cause(report) == "job.terminated"
    assert {"save", "train"} <= set(functions(report["diagnoses"][0]["stack"]))


def test_another_thread_cannot_exit_in_place_of_sigterm():
    source = """
        import os, threading, time
        def leave(): print(os.getpid(), flush=True); input(); os._exit(0)
        threading.Thread(target=leave).start()
        time.sleep(600)
    """
    with supervising(*RUN, *script(source)) as job:
        pid = int(job.stdout.readline())
        job.send_signal(signal.SIGSTOP)  # so that the process waits for its snapshot
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: "ShdPnd:\t0000000000000000" in Path(f"/proc/{pid}/status").read_text())
        print(file=job.stdin, flush=True)
        wait_until(lambda: state_of(pid) == "Z")
        job.send_signal(signal.SIGCONT)
        assert job.wait(60) == -signal.SIGTERM


def test_a_job_that_ends_its_own_workers_notices_nothing():
    source = """
        import signal, subprocess
        worker = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        worker.stdin.write(b"x"); worker.stdout.read(1); worker.terminate()
        print(signal.getsignal(signal.SIGTERM), worker.wait())
    """
    command = script(source)
    assert supervised(*command).stdout == execute(*command).stdout
    assert not list(Path("out").glob("*/stop.json"))
