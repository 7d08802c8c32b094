"""What cutriage keeps, and the time and memory of its report, have bounds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.hangs import script
from harness.product import CRASHER, CUDASIM, CUTRIAGE, analyze, cause, execute, supervised

CUDA_JOB = """
#include <dlfcn.h>
int main(int count, char** words) {
  ((int (*)(int))dlsym(dlopen(words[1], RTLD_NOW), "cuInit"))(0);
  return count > 2 ? *(volatile int*)0 : 0;
}
"""
MANY_THREADS = """
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
void* idle(void* unused) { pause(); return unused; }
int main(int count, char** words) {
  pthread_attr_t small; pthread_t thread;
  pthread_attr_init(&small); pthread_attr_setstacksize(&small, 65536);
  for (int left = atoi(words[1]); left--;) pthread_create(&thread, &small, idle, 0);
  return *(volatile int*)0;
}
"""


def compiled(source):
    Path("job.c").write_text(source)
    assert execute("cc", "-g", "job.c", "-o", "job", "-pthread", "-ldl").returncode == 0
    return "./job"


def loop(count, command):
    """It prints the MiB of the run folder after each tenth process."""
    size = "[ $((i % 10)) != 0 ] || du -sm out 2>&- | cut -f1"
    return ["sh", "-c", f"for i in $(seq {count}); do {command}; {size}; done; exit 1"]


@pytest.mark.parametrize(("count", "crashes"), [(300, ""), (160, "crash")])
@pytest.mark.slow
def test_ended_processes_never_take_64_mib(count, crashes):
    done = supervised(
        *loop(count, f"{compiled(CUDA_JOB)} {CUDASIM}/libcuda.so.1 {crashes}"), timeout=300
    )
    sizes = [int(size) for size in done.stdout.split()]
    assert (len(sizes), max(sizes) < 64) == (count // 10, True), sizes
    report = analyze()
    assert (cause(report) == "crash.native") == bool(crashes)
    assert ("only the first and the latest" in " ".join(report["notes"])) == bool(crashes)


@pytest.mark.slow
def test_with_no_supervisor_they_do_not_either(watched):
    done = watched(*loop(200, f"{compiled(CUDA_JOB)} {CUDASIM}/libcuda.so.1"))
    assert max(int(size) for size in done.stdout.split()) < 64
    assert len(list(Path("out").glob("*/*.rec"))) < 140


def test_nor_do_the_earlier_images_of_a_process_that_keeps_calling_exec(watched):
    source = """
        import os, sys
        held, left = b"x" * (20 << 20), int(sys.argv[1])
        if left: os.execv(sys.executable, [sys.executable, "-S", "job.py", str(left - 1)])
        os.system("du -sm out")
    """
    assert int(watched(*script(source), 40).stdout.split()[0]) < 64


def test_a_live_process_in_another_pid_namespace_keeps_its_whole_file():
    namespace = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if execute(*namespace, "true").returncode != 0:
        pytest.skip("this user may not make a pid namespace")
    source = """
        import glob, os, subprocess, sys
        open("/proc/sys/kernel/ns_last_pid", "w").write("31000")
        if os.fork(): sys.exit(os.wait()[1])
        held = b"x" * (20 << 20)
        for _ in range(12): subprocess.run(sys.argv[1:])
        (own,) = map(os.stat, glob.glob(f"out/*/{os.getpid()}-0.rec"))
        print(own.st_blocks * 512 >= own.st_size)
    """
    done = supervised(*namespace, *script(source), compiled(CUDA_JOB), CUDASIM / "libcuda.so.1")
    assert done.stdout == "True\n", done.stderr


@pytest.mark.slow
def test_the_first_crash_outlives_hundreds_of_healthy_processes():
    healthy = f"{compiled(CUDA_JOB)} {CUDASIM}/libcuda.so.1"
    done = supervised("sh", "-c", f'{CRASHER} null_write; "$@"', "sh", *loop(200, healthy))
    assert "crash_null_write" in done.stderr


def test_the_recording_leaves_the_job_half_of_a_small_disk():
    Path("small").mkdir()
    mount = 'mount -t tmpfs -o size=40m none small && cd small && exec "$@"'
    on_small_disk = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if execute(*on_small_disk, "true").returncode != 0:
        pytest.skip("this user may not mount a file system in a namespace")
    source = """
        import os
        reader, writer, finished, finish = *os.pipe(), *os.pipe()
        for _ in range(16):
            if os.fork() == 0:
                held = b"x" * (20 << 20); os.write(writer, b"x")
                os.close(finish); os.read(finished, 1); os._exit(0)
            os.read(reader, 1)
        print(open("checkpoint", "wb").write(bytes(19 << 20)))
    """
    command = [sys.executable, Path(script(source)[1]).resolve()]
    done = execute(*on_small_disk, CUTRIAGE, "run", "--out", "out", *command)
    assert (done.returncode, done.stdout) == (0, f"{19 << 20}\n")


def processor_time(*command):
    with subprocess.Popen([CUTRIAGE, "run", "--", *command], stderr=subprocess.DEVNULL) as run:
        usage = os.wait4(run.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime


def test_a_job_does_not_pay_for_reading_the_machines_other_processes():
    def reads():
        counter = ["sh", "-c", '"$@"; grep syscr /proc/$$/io', "sh"]
        return int(execute(*counter, CUTRIAGE, "run", "--", "true").stdout.split()[1])

    others = [subprocess.Popen(["cat"], stdin=subprocess.PIPE) for _ in range(400)]
    try:
        assert min(reads() for _ in range(3)) < len(others)
    finally:
        for other in others:
            other.communicate()


def test_the_time_to_report_is_linear_in_threads():
    job = compiled(MANY_THREADS)
    assert processor_time(job, "4000") < 15 * processor_time(job, "400")


@pytest.mark.slow
def test_the_time_to_report_is_linear_in_processes():
    def crashes(count):
        return processor_time("sh", "-c", f"for i in $(seq {count}); do {CRASHER} null_write; done")

    assert crashes(100) < 15 * crashes(10)


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["--data=1500000000", "--as=9000000000"])
def test_a_pytorch_job_that_runs_into_its_limit_is_reported_under_that_limit(limit):
    source = """
        import torch
        def train(): return [torch.empty(64 << 20, dtype=torch.uint8) for _ in range(1000)]
        train()
    """
    job = [frameworks.python(), script(source)[1]]
    done = execute("prlimit", limit, CUTRIAGE, "run", "--out", "out", *job, timeout=300)
    assert "host-oom." in done.stderr
    (stacks,) = Path("out").glob("*/*.stacks.json")
    assert "c10::alloc_cpu" in stacks.read_text()
    stacks.unlink()
    for mebibytes in (50, 100, 200):
        again = execute("prlimit", f"--data={mebibytes << 20}", CUTRIAGE, "analyze", "out")
        assert (again.returncode, again.stderr, "host-oom." in again.stdout) == (0, "", True)
