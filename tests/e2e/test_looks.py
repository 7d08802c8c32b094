"""No look of cutriage's changes what a call of a living job returns, and each still sees it."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness.hangs import script, watch
from harness.processes import started, wait_until
from harness.product import (
    CUTRIAGE,
    PROGRAMS,
    dump,
    execute,
    flat,
    functions,
)
from harness.python_frames import PYTHON_PROGRAMS

NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]
WITHOUT_PERF = PROGRAMS / "without_perf"
SPINNER = """
    import os
    def spin(): print(os.getpid(), flush=True); sum(iter(int, 1))
    spin()
"""


def set_headroom(mebibytes):
    """Written in place, since the file is mounted."""
    text = f"MemTotal: {2 << 20} kB\nMemAvailable: {mebibytes << 10:8} kB\nSwapFree: 0 kB\n"
    with Path("meminfo").open("r+" if Path("meminfo").exists() else "w") as file:
        file.write(text)


@pytest.fixture
def small_machine():
    """The words before a command that sees a machine of 2 GiB, with the headroom that is set."""
    set_headroom(1900)
    words = [*NAMESPACE, "sh", "-c", 'mount --bind meminfo /proc/meminfo && exec "$@"', "sh"]
    if execute(*words, "true").returncode != 0:
        pytest.skip("this user may not mount a file in a namespace")
    return words


def first_frames(report):
    return report["processes"][0]["threads"][0]["frames"]


@pytest.mark.parametrize(
    ("seed", "before"), [(1, []), (2, [WITHOUT_PERF])], ids=["perf", "no perf"]
)
@pytest.mark.slow
def test_no_call_returns_early_under_a_storm_of_looks(seed, before, small_machine):
    # The shell takes SIGTERM, and the worker gets none.
    job = ["sh", "-c", 'trap : TERM; "$@"; exit $?', "sh", sys.executable]
    job += [PYTHON_PROGRAMS / "blocking_calls.py", seed]
    run = [CUTRIAGE, *watch("--hang-action", "report", timeout="200ms")]
    with started(*small_machine, *before, *run, *job) as supervisor:
        pid = int(supervisor.stdout.readline())
        set_headroom(150)
        wait_until(lambda: list(Path("out").glob(f"*/{pid}-live.seen")))
        supervisor.terminate()
        wait_until(lambda: list(Path("out").glob("*/stop.json")))
        for headroom in (70, 30, 12) * 2:
            set_headroom(headroom)
            assert "<module>" in functions(first_frames(dump(pid, before=before)))
        assert supervisor.communicate("", timeout=60)[0] == "8 kinds of call\n"
    assert supervisor.returncode == 0


def test_the_snapshots_of_a_hang_cut_no_write_short():
    writer = script("import os; print(os.write(1, bytes(8 << 20)), file=open('written', 'w'))")
    pipeline = ["sh", "-c", '"$@" | (read -r _ <&3; wc -c)', "sh", *writer]
    run = [CUTRIAGE, *watch("--hang-action", "report")]
    with started(*run, "sh", "-c", 'exec "$@" 3<&0', "sh", *pipeline) as job:
        wait_until(lambda: list(Path("out").glob("*/hang.json")))
        assert job.communicate("\n", timeout=60)[0] == f"{8 << 20}\n"
    assert Path("written").read_text() == f"{8 << 20}\n"


def test_the_line_at_a_kill_under_pressure_is_found_with_no_tracer(small_machine):
    source = """
        import os, time
        def load(): kept.append(b"x" * (200 << 20)); print(os.getpid(), flush=True); input()
        def train(): print(flush=True); time.sleep(600)
        kept = []; load(); train()
    """
    with started(*small_machine, CUTRIAGE, "run", "--out", "out", *script(source)) as job:
        pid = int(job.stdout.readline())
        set_headroom(100)
        wait_until(lambda: list(Path("out").glob("*/*-live.seen")))
        assert "TracerPid:\t0\n" in Path(f"/proc/{pid}/status").read_text()
        print(file=job.stdin, flush=True)
        job.stdout.readline()
        # The sampling period is what is tested: a process that does not grow is sampled once a
        # second. That sample is stored only when the process ends, so there is nothing to poll.
        time.sleep(2)
        os.kill(pid, signal.SIGKILL)
        said = flat(job.communicate(timeout=60)[1])
    assert "train job.py:3" in said
    assert "at its last snapshot" in said


@pytest.mark.parametrize("level", [0, 2])
def test_a_blocked_thread_has_its_callers_and_no_earlier_ones_without_its_frame_pointer(level):
    with started(PROGRAMS / f"framed_wait_{level}") as job:
        job.stdout.readline()
        wait_until(lambda: "pipe" in Path(f"/proc/{job.pid}/wchan").read_text())
        frames = first_frames(dump(job.pid))
    own = [frame for frame in frames if "framed_wait" in frame["module"]]
    names = [
        frame["function"].replace("(anonymous namespace)::", "").split("(")[0] for frame in own
    ]
    assert [name for name in names if name != "read"] == ["await_input", "train", "main", "_start"]


def test_a_running_thread_is_sampled_or_else_has_its_python_frames_unless_it_may_be_stopped():
    def languages(report):
        assert "spin" in functions(first_frames(report))
        return {frame["language"] for frame in first_frames(report)}

    with started(*script(SPINNER)) as job:
        job.stdout.readline()
        unsampled = dump(job.pid, before=[WITHOUT_PERF])
        stopped = dump(job.pid, "--stop", before=[WITHOUT_PERF])
        sampled = dump(job.pid)
    assert languages(unsampled) == {"python"}
    assert "dump --stop" in unsampled["notes"][0]
    assert (languages(stopped), stopped["notes"]) == ({"python", "native"}, [])
    if "perf_event_open is refused" in flat(execute(CUTRIAGE, "doctor").stdout):
        pytest.skip("perf_event_open is refused here")
    assert (languages(sampled), sampled["notes"]) == ({"python", "native"}, [])


@pytest.mark.slow
def test_a_sample_at_any_instruction_of_a_busy_thread_has_its_whole_stack():
    if "perf_event_open is refused" in flat(execute(CUTRIAGE, "doctor").stdout):
        pytest.skip("perf_event_open is refused here")
    with started(*script(SPINNER)) as job:
        job.stdout.readline()
        with ThreadPoolExecutor(4) as pool:
            reports = list(pool.map(dump, [job.pid] * 24))
    assert {first_frames(report)[-1]["function"] for report in reports} == {"_start"}
