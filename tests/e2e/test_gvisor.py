"""Under gVisor, which lacks or fakes much of /proc, nothing is harmed or overclaimed."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness.hangs import script, watch
from harness.host_memory import host_sites, users_line
from harness.product import CUTRIAGE, MIB, analyze, cause, execute, flat, functions, threads

pytestmark = pytest.mark.slow


@pytest.fixture
def sandboxed():
    state = Path(os.environ["TMPDIR"], "runsc")
    words = [
        "env",
        "--unset=TMPDIR",
        "runsc",
        f"--root={state}",
        "--network=none",
        "--ignore-cgroups",
        "do",
    ]
    words += ["--force-overlay=false", f"--cwd={Path.cwd()}"]
    if not shutil.which("runsc") or execute(*words, "true").returncode != 0:
        pytest.skip("needs runsc, and root to start it")
    return lambda *arguments: execute(*words, CUTRIAGE, *arguments, timeout=120)


def test_a_job_that_reads_slowly_is_no_hang(sandboxed):
    source = """
        import time
        data = open(__import__("sys").executable, "rb", buffering=0)
        for _ in range(30): data.read(1000); time.sleep(0.1)
        print("read")
    """
    done = sandboxed(*watch(timeout=1), *script(source))
    assert (done.returncode, done.stdout, done.stderr) == (0, "read\n", "")


def test_a_job_that_sleeps_is_one_and_has_its_line(sandboxed):
    done = sandboxed(
        *watch(timeout=1), *script("import time\ndef train(): time.sleep(600)\ntrain()")
    )
    assert done.returncode == 124
    assert "asleep, in train (job.py:2)" in flat(done.stderr)


def test_shared_pages_count_once_and_untouched_ones_not_at_all(sandboxed):
    source = """
        import ctypes, os, time
        ctypes.CDLL(None).malloc(ctypes.c_size_t(8 << 30))
        held = b"x" * (300 << 20)
        for _ in range(4):
            if os.fork() == 0: held.count(b"y"); time.sleep(3); os._exit(0)
        time.sleep(3); os.kill(os.getpid(), 9)
    """
    sandboxed("run", "--out", "out", *script(source))
    report = analyze()
    assert report["host_memory"]["peak"] == pytest.approx(320 * MIB, rel=0.2)
    top = host_sites(report)[0]
    assert users_line(top["stack"]) == 3
    assert top["bytes"] == pytest.approx(300 * MIB, rel=0.1)


def test_a_crash_has_every_thread(sandboxed):
    source = """
        import ctypes, threading, time
        def feed(): time.sleep(600)
        threading.Thread(target=feed).start(); time.sleep(0.5)
        ctypes.string_at(0)
    """
    done = sandboxed("run", "--out", "out", *script(source))
    assert done.returncode == 128 + signal.SIGSEGV
    report = analyze()
    assert (cause(report), report["notes"]) == ("crash.native", [])
    other = threads(report)[1]["frames"]
    assert ("feed" in functions(other), other[0]["language"]) == (True, "native")


def test_doctor_promises_only_what_a_job_gets(sandboxed):
    said = flat(sandboxed("doctor", "--python", sys.executable).stdout)
    assert "This is gVisor" in said
    assert "a live job shows only its Python frames" in said
    assert "Linux 4.13" not in said
    assert "network" not in said
