"""Threads that use the CPU where their stacks cannot be sampled, as in a default container."""

import os
from pathlib import Path

import pytest

from harness.hangs import TIMEOUT, first_line_of_report, script, wait_for_another_judgement, watch
from harness.launchers import isolation, mpirun, srun
from harness.processes import started, wait_until
from harness.product import (
    CUDASIM,
    CUTRIAGE,
    PROGRAMS,
    analyze,
    cause,
    cause_and_confidence,
    execute,
    functions,
    summary,
)

WITHOUT_PERF = PROGRAMS / "without_perf"
PROXY = """
#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>
#include <chrono>
#include <cstdlib>
void progress(std::chrono::microseconds work) {
  using Clock = std::chrono::steady_clock;
  while (work.count() == 0) sched_yield();
  while (access("released", F_OK) != 0) {
    for (const auto end = Clock::now() + work; Clock::now() < end;) {}
    sched_yield();
    sched_yield();
  }
}
int main(int, char** words) {
  ((int (*)(int))dlsym(dlopen(words[1], RTLD_NOW), "cudaSetDevice"))(0);
  progress(std::chrono::microseconds(atoi(words[2])));
}
"""


def proxy(microseconds_of_work):
    """A CUDA thread that yields in a loop."""
    Path("proxy.cc").write_text(PROXY)
    assert execute("g++", "-g", "proxy.cc", "-o", "proxy", "-ldl").returncode == 0
    return ["./proxy", CUDASIM / "13/libcudart.so.13", microseconds_of_work]


def watched_beside(busy_loops, command, timeout=TIMEOUT):
    """All on one core. With autogroups, a yield gives way only to loops in the same session."""
    pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    loop = f'{" ".join(pinned)} yes >/dev/null 2>&1 & loops="$loops $!"; '
    crowd = loop * busy_loops + '"$@"; code=$?; [ -z "$loops" ] || kill $loops; exit $code'
    watched = [WITHOUT_PERF, CUTRIAGE, *watch(timeout=timeout), *pinned, *command]
    return started("sh", "-c", crowd, "sh", *watched)


def assert_in_doubt_until_released(job, place):
    assert "may be hung" in first_line_of_report(job)
    wait_for_another_judgement(*Path().glob("out/*/hang.json"))
    report = analyze()
    assert cause_and_confidence(report) == ("job.hang", "possible")
    assert f"{place} keeps using the CPU" in summary(report)
    Path("released").touch()
    assert "cutriage:" not in job.stderr.read()
    assert job.wait(60) == 0
    assert cause(analyze()) is None


# A short sample may have no yield in it, and in a long one their cost adds up.
@pytest.mark.parametrize(
    ("busy_loops", "timeout"), [(0, 0.5), (3, 0.5), pytest.param(3, 15, marks=pytest.mark.slow)]
)
def test_a_cuda_thread_that_only_yields_is_a_hang_and_gets_its_stack(busy_loops, timeout):
    with watched_beside(busy_loops, proxy(0), timeout) as job:
        job.communicate(timeout=120)
    assert job.returncode == 124
    report = analyze()
    assert cause(report) == "job.hang"
    assert "progress" in functions(report["processes"][0]["threads"][0]["frames"])


@pytest.mark.slow
def test_a_cuda_thread_that_works_between_yields_on_a_crowded_core_is_not_ended():
    with watched_beside(3, proxy(30)) as job:
        assert_in_doubt_until_released(job, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "options"),
    [([WITHOUT_PERF], []), ([], ["--trace", "never"])],
    ids=["no perf", "never"],
)
def test_a_spinning_wait_is_reported_once_and_not_ended(before, options):
    command = script("""
        import ctypes, os, threading, time
        libc, lock = ctypes.CDLL(None), ctypes.byref(ctypes.c_int())
        def release():
            while not os.path.exists("released"): time.sleep(0.1)
            libc.pthread_spin_unlock(lock)
        def wait(): libc.pthread_spin_lock(lock)
        libc.pthread_spin_init(lock, 0); wait()
        threading.Thread(target=release).start(); wait()
    """)
    with started(*before, CUTRIAGE, *watch(*options, timeout=1), *command) as job:
        assert_in_doubt_until_released(job, "in wait (job.py:6),")


@pytest.mark.slow
def test_ranks_that_spin_in_open_mpi_are_reported_and_not_ended():
    command = script("""
        import os, time; from mpi4py import MPI
        def load_batch():
            while not os.path.exists("released"): time.sleep(0.1)
        if MPI.COMM_WORLD.rank == 1: load_batch()
        MPI.COMM_WORLD.Barrier()
    """)
    watched = [WITHOUT_PERF, CUTRIAGE, *watch(timeout=2), *mpirun(), *command]
    with started(*isolation(), *watched) as job:
        assert_in_doubt_until_released(job, "in <module> (job.py:5),")


@pytest.mark.slow
def test_a_rank_that_may_be_working_keeps_another_supervisor_from_ending_its_own():
    run = [WITHOUT_PERF, CUTRIAGE, *watch(timeout=1)]
    with (
        started(*run, *proxy(1000), env=srun(0, 2)) as worker,
        started(*run, *script("input()"), env=srun(1, 2)) as waiter,
    ):
        wait_until(lambda: list(Path().glob("out/*/rank-1/hang.json")))
        wait_for_another_judgement(*Path().glob("out/*/rank-1/hang.json"))
        assert cause_and_confidence(analyze()) == ("job.hang", "possible")
        waiter.communicate("go on\n", timeout=60)
        Path("released").touch()
        assert [worker.wait(60), waiter.wait(60)] == [0, 0]


def assert_no_report(*command):
    done = execute(WITHOUT_PERF, CUTRIAGE, *watch(timeout=1), *command)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.slow
def test_a_thread_that_keeps_the_gil_is_working():
    source = """
        import time
        end = time.monotonic() + 5
        while time.monotonic() < end: sum(range(100_000))
    """
    assert_no_report(*script(source))


@pytest.mark.slow
def test_a_native_thread_that_touches_new_memory_is_working():
    Path("grow.cc").write_text("""
        #include <sys/mman.h>
        #include <cstring>
        #include <ctime>
        int main() {
          const int size = 1 << 20, kind = MAP_PRIVATE | MAP_ANONYMOUS;
          for (const time_t end = time(nullptr) + 5; time(nullptr) < end;)
            munmap(memset(mmap(nullptr, size, PROT_WRITE, kind, -1, 0), 1, size), size);
        }
    """)
    assert execute("g++", "grow.cc", "-o", "grow").returncode == 0
    assert_no_report("./grow")
