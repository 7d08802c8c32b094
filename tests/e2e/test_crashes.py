"""Kinds of crash, crossed with places and with the program's own handlers."""

import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from harness.product import (
    CRASHER,
    CUTRIAGE,
    INJECTOR,
    PROGRAMS,
    analyze,
    cause,
    crashed_frames,
    cutriage,
    execute,
    flat,
    functions,
    preloaded,
    supervised,
    threads,
)
from harness.scenarios import CRASHES, HANDLERS, assert_crash_is_reported


def assert_captured(done, crash):
    report = assert_crash_is_reported(crash)
    assert f"crash_{crash}" in done.stderr[done.stderr.index("cutriage: ") :]
    return report


@pytest.mark.parametrize("place", ["main", "thread", "child"])
@pytest.mark.parametrize("crash", CRASHES)
def test_a_crash_is_captured_and_the_process_ends_as_it_would_have(watched, crash, place):
    done = watched(CRASHER, crash, "none", place)
    assert done.returncode == execute(CRASHER, crash, "none", place).returncode
    assert_captured(done, crash)


@pytest.mark.parametrize("handler", HANDLERS)
@pytest.mark.parametrize(
    ("crash", "place"),
    [("null_write", "thread"), ("null_call", "main"), ("abort", "main"), ("overflow", "main")],
)
def test_a_later_handler_runs_as_it_would_have_and_the_first_fault_is_reported(
    watched, crash, place, handler
):
    bare = execute(CRASHER, crash, handler, place)
    done = watched(CRASHER, crash, handler, place)
    assert done.returncode == bare.returncode
    for sign in ("own handler ran", "*** Aborted at"):
        assert done.stderr.count(sign) == bare.stderr.count(sign)
    frames = crashed_frames(assert_captured(done, crash))
    assert not {"raise_again", "send_again", "exit_3"} & {
        name.split("::")[-1] for name in functions(frames)
    }


def test_a_null_call_shows_the_null_frame_and_then_its_caller(watched):
    watched(CRASHER, "null_call")
    first, second = crashed_frames(analyze())[:2]
    assert (first["address"], second["function"]) == ("0x0", "crash_null_call")


def test_two_threads_that_crash_at_once_give_one_report(watched):
    done = watched(CRASHER, "two_threads")
    assert done.stderr.count("cutriage: ") == 1
    both = [
        thread
        for thread in threads(analyze())
        if "crash_two_threads" in functions(thread["frames"])
    ]
    # The second may not have got as far as its fault, and then only a snapshot has it.
    assert len(both) == 2 or watched is preloaded
    assert all(
        functions(thread["frames"])[0] == "crash_two_threads"
        for thread in both
        if thread["crashed"]
    )


def test_an_uncaught_exception_is_reported_with_its_type_and_text(watched):
    watched("sh", "-c", 'exec "$0" exception 2>/dev/null', CRASHER)
    summary = analyze()["diagnoses"][0]["summary"]
    assert "BadShard" in summary
    assert "shard 7 is unreadable" in summary


def test_an_exception_from_a_python_extension_is_read_from_its_own_runtime():
    code = f"import ctypes; ctypes.CDLL('{PROGRAMS}/libthrowing_extension.so').throw_uncaught()"
    preloaded(sys.executable, "-c", code)
    summary = analyze()["diagnoses"][0]["summary"]
    assert "std::out_of_range" in summary
    assert "index 12 of 10" in summary


def test_an_abort_inside_a_catch_block_is_no_uncaught_exception(watched):
    watched(CRASHER, "abort_in_catch")
    assert "aborted (SIGABRT) in crash_abort_in_catch" in analyze()["diagnoses"][0]["summary"]


def test_an_exit_on_another_thread_does_not_overtake_the_crash(watched):
    assert watched(CRASHER, "while_exiting").returncode == -signal.SIGSEGV


def test_a_crash_is_captured_while_another_thread_holds_the_loaders_lock(watched):
    start = time.monotonic()
    done = watched(CRASHER, "loader_locked")
    assert time.monotonic() - start < 15
    assert done.returncode == -signal.SIGSEGV
    assert functions(crashed_frames(analyze()))[0] == "crash_loader_locked"


def test_a_crash_is_captured_when_no_descriptor_is_left(watched):
    done = watched("sh", "-c", 'ulimit -n 32; exec "$0" no_descriptors', CRASHER)
    assert done.returncode == -signal.SIGSEGV
    assert functions(crashed_frames(analyze()))[0] == "crash_no_descriptors"


def test_a_crash_in_a_librarys_constructor_is_captured():
    done = preloaded(
        "true", env={"LD_PRELOAD": f"{INJECTOR}:{PROGRAMS}/libearly_crash.so", "LD_BIND_NOW": 1}
    )
    assert done.returncode == -signal.SIGSEGV
    assert "crash_in_constructor" in done.stderr


def test_without_ptrace_the_crashing_thread_is_still_there():
    done = execute(
        PROGRAMS / "without_ptrace",
        CUTRIAGE,
        "run",
        "--out",
        "out",
        "--",
        CRASHER,
        "null_call",
        "none",
        "thread",
    )
    assert done.returncode == -signal.SIGSEGV
    report = assert_captured(done, "null_call")
    assert len(threads(report)) == 1
    assert "ptrace was refused" in report["notes"][0]


def test_a_crash_that_the_job_survives_is_only_a_note():
    done = supervised("sh", "-c", '"$0" null_write 2>/dev/null; exit 0', CRASHER)
    assert done.stderr.startswith("cutriage: the job exited with 0")
    assert "crash_null_write" in done.stderr
    report = analyze()
    assert (report["failed"], report["diagnoses"]) == (False, [])
    assert "crash_null_write" in report["survived"][0]["summary"]


def test_an_error_that_the_job_got_past_is_not_blamed_for_its_crash():
    steps = "for n in $(seq 60); do echo step $n loss 0.5; done"
    supervised(
        "sh", "-c", f'echo CUDA error: out of memory; {steps}; exec "$0" null_write', CRASHER
    )
    assert [each["cause"] for each in analyze()["diagnoses"]] == ["crash.native"]


def test_a_signal_from_another_process_is_not_called_a_crash(watched):
    done = watched("sh", "-c", "(kill -ABRT $$); sleep 5")
    assert done.returncode == -signal.SIGABRT
    assert cause(analyze()) == "job.terminated"


def test_the_core_file_is_the_jobs_and_shows_the_fault(watched):
    if Path("/proc/sys/kernel/core_pattern").read_text().strip() != "core":
        pytest.skip("this machine does not write core files to the working folder")
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    execute(
        "sh",
        "-c",
        'ulimit -c unlimited; exec "$@"',
        "-",
        *watched_command(watched),
        CRASHER,
        "null_write",
    )
    (core,) = Path().glob("core*")
    seen = execute(
        "gdb", "-batch", "-ex", "bt 1", "-ex", "p $_siginfo.si_code", CRASHER, core
    ).stdout
    assert "in crash_null_write" in seen
    assert seen.endswith("= 1\n")


def watched_command(watched):
    return [CUTRIAGE, "run", "--"] if watched is supervised else ["env", f"LD_PRELOAD={INJECTOR}"]


@pytest.mark.parametrize("out", ["", "/proc/none"], ids=["unset", "unwritable"])
def test_a_bare_preload_with_nowhere_to_record_still_prints_a_named_stack(out):
    done = preloaded(CRASHER, "null_write", env={"CUTRIAGE_OUT": out})
    assert done.returncode == -signal.SIGSEGV
    assert "crash_null_write (crashes.cc:" in flat(done.stderr)
    assert done.stderr.count("cannot record in /proc/none") == bool(out)
    assert list(Path().iterdir()) == []


def test_a_bare_preload_with_no_cutriage_beside_it_prints_module_and_offset():
    shutil.copy(INJECTOR, ".")
    done = preloaded(CRASHER, "null_write", env={"LD_PRELOAD": "./libcutriage.so"})
    assert done.returncode == -signal.SIGSEGV
    offset = crashed_frames(analyze())[0]["offset"]
    assert f"#0 {CRASHER}+{offset}\n" in done.stderr


def test_a_limit_on_file_size_costs_the_job_nothing_and_the_crash_is_still_reported():
    done = supervised("sh", "-c", 'ulimit -f 8; exec "$0" null_write', CRASHER)
    assert done.returncode == -signal.SIGSEGV
    assert_captured(done, "null_write")


def test_the_processes_of_one_bare_job_share_a_folder_wherever_they_start():
    Path("sub").mkdir()
    preloaded("sh", "-c", '"$0" abort; cd sub; "$0" null_write', CRASHER)
    assert len(analyze()["processes"]) == 2
    preloaded(CRASHER, "bus")
    report = analyze()
    assert len(report["processes"]) == 1
    (note,) = report["notes"]
    assert "newest of 2 jobs" in note


def test_with_its_hooks_turned_off_a_crash_has_only_its_signal():
    done = cutriage("run", "--", CRASHER, "null_write", env={"CUTRIAGE_DISABLE": "heap,crash"})
    assert "ended by SIGSEGV, and no stack was captured" in done.stderr
