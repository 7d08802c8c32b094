"""Core files: the kernel's and gcore's, whole and damaged, and from other machines."""

import gzip
import random
import resource
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from harness import guests
from harness.product import (
    CRASHER,
    CUDASIM,
    INJECTOR,
    PROGRAMS,
    SAMPLES,
    analyze,
    assert_one_line,
    cause,
    crashed_frames,
    cutriage,
    execute,
    flat,
    functions,
    threads,
)
from harness.scenarios import CALLERS, CRASHES, PROGRAM, assert_called_through_library

THREADED = PROGRAMS / "through_tableless"
TRAINING = """\
import ctypes, threading
def load(ready):
    ready.set()
    threading.Event().wait()
def step():
    ctypes.string_at(8)
ready = threading.Event()
threading.Thread(target=load, args=[ready], daemon=True).start()
ready.wait()
step()
"""


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)


def kernel_core(*command, **options):
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if pattern.startswith(("|", "@")) or "/" in pattern:
        pytest.skip(f"this machine sends core files to {pattern}")
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        pytest.skip("this machine limits core files")
    Path("cores").mkdir()
    assert execute(*command, cwd="cores", preexec_fn=allow_cores, **options).returncode < 0
    (core,) = Path("cores").iterdir()
    return core.rename("core")


def debugger_core(*command, stop_at=None):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb, which scripts/test installs")
    steps = [*([f"break {stop_at}"] if stop_at else []), "run", "gcore core", "kill"]
    words = [word for step in steps for word in ("-ex", step)]
    done = execute("gdb", "-nx", "-batch", "--readnever", *words, "--args", *command)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not use ptrace here")
    return Path("core")


def evidence(report):
    return " ".join(quote["text"] for quote in report["diagnoses"][0]["evidence"])


def python_lines(frames):
    return [(f["function"], f["line"]) for f in frames if (f["file"] or "").endswith("train.py")]


@pytest.mark.parametrize(
    "crash", ["null_write", "null_call", "overflow", "bus", "illegal", "abort", "double_free"]
)
@pytest.mark.parametrize("place", ["main", "thread"])
def test_a_core_gets_the_diagnosis_that_a_recording_would(crash, place):
    report = analyze(kernel_core(CRASHER, crash, "none", place))
    name, expected = CRASHES[crash]
    assert cause(report) == expected
    assert f"got {name}" in evidence(report)
    assert f"crash_{crash}" in functions(crashed_frames(report))
    assert len(threads(report)) == {"main": 1, "thread": 2}[place]
    assert report["notes"] == []


@pytest.mark.parametrize("dump", [kernel_core, debugger_core])
def test_all_threads_have_names_and_lines(dump):
    report = analyze(dump(THREADED, "write_in_callback"))
    crashed, spinning = threads(report)
    assert (crashed["crashed"], spinning["crashed"]) == (True, False)
    assert functions(crashed["frames"])[:6] == ["write_in_callback", *CALLERS, "main"]
    assert Path(crashed["frames"][0]["file"]).name == "through_tableless.cc"
    assert {"spin_in_leaf", "program_outer"} <= set(functions(spinning["frames"]))
    assert "got SIGSEGV for address 0x0" in evidence(report)


def test_a_core_of_a_running_process_shows_its_threads_and_no_failure():
    core = debugger_core(THREADED, "write_in_callback", stop_at="write_in_callback")
    report = analyze(core)
    assert (report["failed"], len(threads(report))) == (False, 2)
    text = flat(cutriage("analyze", core).stdout)
    for words in ("taken from a running process", "write_in_callback", "spin_in_leaf"):
        assert words in text


@pytest.mark.parametrize("handler", ["raise", "raise_at_once", "glog"])
def test_the_fault_is_found_below_a_handler_that_raised_it_again(handler):
    report = analyze(kernel_core(CRASHER, "null_write", handler, "main"))
    assert "got SIGSEGV for address 0x0" in evidence(report)
    assert functions(crashed_frames(report))[0] == "crash_null_write"


def test_a_watched_job_leaves_the_core_that_it_would_have():
    report = analyze(kernel_core(CRASHER, "null_write", env={"LD_PRELOAD": INJECTOR}))
    assert "got SIGSEGV for address 0x0" in evidence(report)
    assert functions(crashed_frames(report))[0] == "crash_null_write"


def test_a_signal_from_outside_is_not_taken_for_a_fault():
    report = analyze(kernel_core("sh", "-c", "sh -c 'kill -SEGV $PPID'; sleep 50"))
    assert "got SIGSEGV from process" in evidence(report)


def test_a_quit_is_no_crash():
    code = "import signal as s; s.signal(3, s.SIG_DFL); s.raise_signal(3)"
    assert cause(analyze(kernel_core(sys.executable, "-c", code))) == "job.terminated"


def test_what_glibc_printed_before_it_aborted_is_quoted():
    report = analyze(kernel_core(CRASHER, "double_free"))
    assert evidence(report).count("double free detected") == 1
    assert report["first_failure"]["pid"] == threads(report)[0]["tid"]


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]], ids=["plain", "faulthandler"])
def test_each_thread_has_its_python_frames(options):
    Path("train.py").write_text(TRAINING)
    report = analyze(kernel_core(sys.executable, *options, Path.cwd() / "train.py"))
    crashed, loading = threads(report)
    assert python_lines(crashed["frames"]) == [("step", 6), ("<module>", 10)]
    assert python_lines(loading["frames"]) in ([("load", 3)], [("load", 4)])
    assert "got SIGSEGV for address 0x" in evidence(report)
    assert "train.py:6" in report["diagnoses"][0]["summary"]


def test_the_environment_gives_the_rank_and_the_profiler_and_no_secret():
    variables = {
        "CUDA_INJECTION64_PATH": CUDASIM / "libstandin.so",
        "CUDASIM_PROFILER_FAULT": 3,
        "RANK": 5,
        "HF_TOKEN": "hidden-words",
    }
    report = analyze(kernel_core(SAMPLES / "training_loop", env=variables))
    assert (cause(report), report["first_failure"]["rank"]) == ("profiler.crash", 5)
    assert "hidden-words" not in str(report)


def test_a_core_is_read_packed_from_a_pipe_and_from_a_folder():
    core = kernel_core(CRASHER, "null_write")
    expected = threads(analyze(core))
    Path("core.gz").write_bytes(gzip.compress(core.read_bytes(), 1))
    assert threads(analyze("core.gz")) == expected
    with subprocess.Popen(["cat", core], stdout=subprocess.PIPE) as pipe:
        assert threads(analyze("-", stdin=pipe.stdout)) == expected
    core.rename("cores/core.7")
    assert threads(analyze("cores")) == expected
    done = cutriage("analyze", "core.gz", env={"TMPDIR": "/nowhere"})
    assert_one_line(done, 2, "core.gz", "/nowhere")


@pytest.mark.parametrize(
    ("replacement", "words"), [(None, "cannot be read"), (THREADED, "no longer the build that ran")]
)
def test_only_the_build_that_ran_names_frames(replacement, words):
    program = Path(shutil.copy(CRASHER, Path.cwd() / "trainer"))
    core = kernel_core(program, "null_write")
    Path("kept").mkdir()
    program.rename("kept/trainer")
    if replacement:
        shutil.copy(replacement, program)
    report = analyze(core)
    top = crashed_frames(report)[0]
    assert (cause(report), top["function"], top["module"]) == ("crash.native", None, str(program))
    assert any(str(program) in note and words in note for note in report["notes"])

    report = analyze(core, env={"CUTRIAGE_DEBUG_DIRS": "kept"})
    assert (crashed_frames(report)[0]["function"], report["notes"]) == ("crash_null_write", [])


def end_of_notes(image):
    (first_header,) = struct.unpack_from("<Q", image, 32)
    _, offset, _, _, size = struct.unpack_from("<5Q", image, first_header)
    return offset + size


def test_a_core_that_is_cut_short_gives_what_it_has_and_says_so():
    image = kernel_core(CRASHER, "null_write").read_bytes()
    Path("core").write_bytes(image[: end_of_notes(image)])
    report = analyze("core")
    assert (cause(report), crashed_frames(report)[0]["function"]) == (
        "crash.native",
        "crash_null_write",
    )
    assert "core is cut short" in report["notes"][0]
    assert "lacks the build id of" in " ".join(report["notes"])

    for size in (20, 100, 1000):
        Path("core").write_bytes(image[:size])
        assert_one_line(cutriage("analyze", "core"), 2, "core file", "cut short")


def test_a_core_of_another_kind_of_machine_is_refused():
    image = bytearray(kernel_core(CRASHER, "null_write").read_bytes())
    struct.pack_into("<H", image, 18, 243)  # RISC-V
    Path("core").write_bytes(image)
    assert_one_line(cutriage("analyze", "core"), 2, "core file", "ppc64le")


def test_a_damaged_core_gets_a_report_or_one_line():
    image = kernel_core(CRASHER, "null_write").read_bytes()
    dice = random.Random(5)
    statuses = set()
    for reach in [end_of_notes(image) // 4] * 10 + [len(image)] * 5:
        damaged = bytearray(image)
        for _ in range(reach // 100):
            damaged[dice.randrange(20, reach)] = dice.choice([0, 0xFF, dice.randrange(256)])
        Path("core").write_bytes(damaged)
        done = cutriage("analyze", "core", errors="replace")
        statuses.add(done.returncode)
        if done.returncode != 0:
            assert_one_line(done, 2, "core file")
    assert 0 in statuses


@pytest.mark.slow
@pytest.mark.parametrize("name", guests.EMULATORS)
def test_a_core_from_a_guest_is_read_on_this_machine(name):
    guests.run(
        name,
        f"""ulimit -c unlimited
        dump() {{ file=$1; shift; "$@"; mv core $file; }}
        dump leaf $BUILD/{PROGRAM} write_in_leaf
        dump handled $BUILD/tests/programs/crasher null_write raise_at_once
        dump deferred $BUILD/tests/programs/crasher null_write raise
        dump python python3 -X faulthandler train.py
        CUDA_INJECTION64_PATH=$BUILD/cudasim/libstandin.so CUDASIM_PROFILER_FAULT=3 \\
          dump profiled $BUILD/samples/training_loop""",
        files={"train.py": TRAINING},
    )
    libraries = {"CUTRIAGE_DEBUG_DIRS": guests.sysroot(name)}
    for env in ({}, libraries):
        crashed, spinning = threads(analyze("leaf", env=env))
        assert_called_through_library(crashed["frames"], "write_in_leaf", name)
        assert_called_through_library(spinning["frames"], "spin_in_leaf", name)

    for core in ("handled", "deferred"):
        report = analyze(core, env=libraries)
        assert "got SIGSEGV for address 0x0" in evidence(report)
        assert functions(crashed_frames(report))[:2] == ["crash_null_write", "run_scenario"]

    report = analyze("python", env=libraries)
    assert python_lines(crashed_frames(report)) == [("step", 6), ("<module>", 10)]
    assert "got SIGSEGV for address 0x" in evidence(report)

    report = analyze("profiled", env=libraries)
    assert cause(report) == "profiler.crash"
    assert "trainer::finish_step" in functions(crashed_frames(report))
