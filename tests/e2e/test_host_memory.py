"""The supervisor's view of host memory, and the verdicts that need no OOM killer."""

import os
import re
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from harness.host_memory import (
    SEQUENCES,
    assert_answers_the_question,
    host_sites,
    sequences,
    users_line,
)
from harness.processes import wait_until
from harness.product import (
    CUTRIAGE,
    MIB,
    analyze,
    cause,
    cause_and_confidence,
    cutriage,
    flat,
    line_of,
    supervised,
)

# Waits until the supervisor has taken a few more samples.
AWAIT_SAMPLES = """
import glob, os, time
def await_samples(count=4):
    def content():
        with open(glob.glob("out/*/host.mem")[0], "rb") as file:
            return file.read()
    for _ in range(count):
        before = content()
        while content() == before:
            time.sleep(0.01)
"""


def python(code, *options):
    command = [sys.executable, "-c", AWAIT_SAMPLES + code]
    return cutriage("run", "--out", "out", *options, "--", *command)


@pytest.mark.slow
def test_a_spike_names_the_line_that_holds_the_memory():
    done = sequences(600, "--length", "2000")
    assert (done.returncode, done.stdout.count("loaded")) == (1, 4)
    report = analyze()
    assert [each["cause"] for each in report["diagnoses"]] == ["host-oom.alloc-failed"]
    assert report["host_memory"]["limit_kind"] == "ulimit -v"
    top = host_sites(report)[0]
    assert users_line(top["stack"]) == line_of(SEQUENCES, "astype")
    assert top["bytes"] == pytest.approx(4 * 8000 * 2000 * 8, rel=0.02)
    assert re.search(r"holders +4\d\d\.?\d* MiB +\S*__init__ +event_sequences.py:", done.stderr)
    assert_answers_the_question(report)


@pytest.mark.slow
def test_a_leak_is_warned_of_once_and_diagnosed_with_its_line_and_rate():
    done = sequences(250, "--length", "200")
    assert done.stderr.count("cutriage: warning: host memory has grown") == 1
    assert done.stderr.index("cutriage: warning") < done.stderr.index("MemoryError")
    report = analyze()
    assert cause_and_confidence(report) == ("host-oom.leak", "likely")
    best, top = report["diagnoses"][0], host_sites(report)[0]
    assert users_line(best["stack"]) == users_line(top["stack"]) == line_of(SEQUENCES, "* 0.5")
    leaked = done.stdout.count("epoch") * 500 * 200 * 8
    assert top["bytes"] == pytest.approx(leaked, rel=0.1)
    rate = float(re.search(r"grew by ([\d.]+) MiB a second", best["summary"])[1]) * MIB
    seconds = top["timeline"][-1]["time"] - top["timeline"][0]["time"]
    assert rate == pytest.approx(leaked / seconds, rel=0.4)
    assert_answers_the_question(report)


# Sets its own limit once the supervisor has seen it without one, then keeps 0.5 MiB at each step.
LATE_LIMIT = """
import resource
await_samples()
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (150 << 20), resource.RLIM_INFINITY))
kept = []
for _ in range({steps}):
    kept.append(b"x" * (512 << 10))
    time.sleep(0.015)
time.sleep({rest})
kept.append(b"x" * (30 << 20))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "rest", "expected"), [(999, 0, "host-oom.leak"), (260, 8, "host-oom.alloc-failed")]
)
def test_the_room_that_a_job_had_before_its_limit_was_set_does_not_count(steps, rest, expected):
    python(LATE_LIMIT.format(steps=steps, rest=rest))
    report = analyze()
    assert cause(report) == expected
    memory = report["host_memory"]
    assert max(point["bytes"] for point in memory["headroom_timeline"]) < memory["limit"]


@pytest.mark.slow
def test_a_job_that_stays_under_its_limit_gets_no_warning():
    done = sequences(250, "--length", "200", "--epochs", "120")
    assert (done.returncode, done.stderr, analyze()["diagnoses"]) == (0, "", [])


def test_pages_that_forked_workers_share_count_once_and_orphans_count():
    done = python("""
shared = b"x" * (200 << 20)
await_samples()
ready, done = os.pipe(), os.pipe()
for _ in range(3):
    if os.fork() == 0:
        if os.fork() == 0:
            os.close(done[1])
            own = b"y" * (40 << 20)
            os.write(ready[1], b".")
            os.read(done[0], 1)
        os._exit(0)
for _ in range(3):
    os.read(ready[0], 1)
await_samples(40)
""")
    assert done.returncode == 0
    assert analyze()["host_memory"]["peak"] == pytest.approx(330 * MIB, rel=0.1)


def test_shared_memory_has_a_timeline():
    python("""
import tempfile
await_samples()
with tempfile.TemporaryFile(dir="/dev/shm") as file:
    file.write(bytes(30 << 20))
    await_samples()
""")
    sizes = [point["bytes"] for point in analyze()["host_memory"]["shared_timeline"]]
    assert max(sizes) - min(sizes) >= 29 * MIB


def test_a_block_counts_as_far_as_the_job_had_filled_it_when_it_was_killed():
    python("""
import mmap
block = mmap.mmap(-1, 2000 << 20, mmap.MAP_PRIVATE)
for page in range(0, 100 << 20, 4096):
    block[page] = 1
await_samples()
os.kill(os.getpid(), 9)
""")
    report = analyze()
    assert host_sites(report)[0]["bytes"] == pytest.approx(100 * MIB, rel=0.1)
    last = report["processes"][0]["host_allocations"][-1]
    assert (last["bytes"], last["touched"]) == (2000 * MIB, host_sites(report)[0]["bytes"])


@pytest.mark.parametrize(
    ("script", "confidence"), [("kill -9 $$", "certain"), ("sh -c 'kill -9 $$'; exit $?", "likely")]
)
def test_somebodys_kill_is_not_taken_for_the_oom_killers(script, confidence):
    if "oom_kill" not in Path("/proc/vmstat").read_text():
        pytest.skip("this kernel does not count its OOM kills")
    done = supervised("sh", "-c", script)
    assert cause_and_confidence(analyze()) == ("job.terminated", confidence)
    assert "not by Linux's OOM killer" in flat(done.stderr)


def test_the_holders_outlive_a_kill_of_the_whole_group_and_memory_is_not_blamed():
    code = "data = b'x' * (100 << 20); await_samples(); print(flush=True); time.sleep(60)"
    with subprocess.Popen(
        [CUTRIAGE, "run", "--out", "out", "--", sys.executable, "-c", AWAIT_SAMPLES + code],
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as run:
        run.stdout.readline()
        assert analyze()["notes"] == ["The job is still running."]
        os.killpg(run.pid, signal.SIGKILL)
    wait_until(lambda: "end was not recorded" in cutriage("analyze", "out").stdout, within=20)
    text = cutriage("analyze", "out").stdout
    assert re.search(r"no failure found\n +holders +100(\.0+)? MiB +<module>", text)
    assert re.search(r"latest +100(\.0+)? MiB +<module>", text)


def test_the_files_of_workers_that_come_and_go_do_not_pile_up():
    done = python("""
for _ in range(50):
    if os.fork() == 0:
        reserved = bytes(40 << 20)
        os._exit(0)
    os.wait()
while len(glob.glob("out/*/*.rec")) > 33:
    time.sleep(0.05)
""")
    assert done.returncode == 0
    assert len(list(Path("out").glob("*/*.rec"))) >= 32


def test_the_timeline_is_read_from_an_archive_and_damage_to_it_costs_a_note():
    python("data = b'x' * (50 << 20); await_samples(); raise KeyError")
    with tarfile.open("out.tar", "w") as archive:
        archive.add("out")
    assert analyze("out.tar")["host_memory"] == analyze()["host_memory"] is not None
    (file,) = Path("out").glob("*/host.mem")
    content = file.read_bytes()
    for damaged in (content[:16] + b"\xff" * len(content), content[:16] + bytes(range(256)) * 200):
        file.write_bytes(damaged)
        assert host_sites(analyze())
    file.write_bytes(content[:100])
    report = analyze()
    assert (cause(report), report["host_memory"]) == ("app.error", None)
    assert "host.mem is cut short" in report["notes"][0]
    assert host_sites(report)
