"""The whole path: a sample fails under cutriage, and the report names the cause and the place."""

import shutil
import signal
import sys
from pathlib import Path

import pytest

from harness.product import (
    CUDASIM,
    ROOT,
    SAMPLES,
    analyze,
    cause,
    crashed_frames,
    cutriage,
    execute,
    flat,
    functions,
    line_of,
    supervised,
    threads,
)

PROFILER = {"CUDA_INJECTION64_PATH": CUDASIM / "libstandin.so"}
DRIVER_FAULT = {"CUDASIM_FAULT": "cuStreamSynchronize:3:segv"}


def test_a_fault_in_an_inlined_function_is_named_with_its_line(watched):
    done = watched(SAMPLES / "inlined_fault")
    assert done.returncode == -signal.SIGSEGV
    report = analyze()
    assert cause(report) == "crash.native"
    inner, outer = crashed_frames(report)[:2]
    assert functions([inner, outer]) == ["loader::weight_of", "loader::total_weight"]
    assert (inner["inlined"], outer["inlined"]) == (True, False)
    assert Path(inner["file"]).resolve() == ROOT / "samples/inlined_fault.cc"
    source = ROOT / "samples/inlined_fault.cc"
    assert inner["line"] == line_of(source, "shard.samples[index]")
    assert outer["line"] == line_of(source, "total += weight_of")
    assert f"loader::weight_of (inlined_fault.cc:{inner['line']})" in flat(done.stderr)


def test_the_snapshot_has_every_thread():
    supervised(SAMPLES / "inlined_fault")
    found = threads(analyze())
    assert [thread["crashed"] for thread in found] == [True, False, False, False]
    assert sum("main" in functions(thread["frames"]) for thread in found) == 1


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]])
def test_python_crashing_in_ctypes_is_a_native_crash(watched, options):
    done = watched(sys.executable, *options, ROOT / "samples/null_string.py")
    assert done.returncode == -signal.SIGSEGV
    assert ("Fatal Python error" in done.stderr) == bool(options)
    report = analyze()
    assert cause(report) == "crash.native"
    assert "SIGSEGV at 0x0" in report["diagnoses"][0]["summary"]
    frames = crashed_frames(report)
    assert "libc.so" in frames[0]["module"]
    # libc names its strlen variants only in its debug file.
    assert frames[0]["function"] is None or "strlen" in frames[0]["function"]
    assert any("_ctypes" in frame["module"] or "python" in frame["module"] for frame in frames[1:3])
    assert "ffi_call" in functions(frames)


def test_bad_alloc_under_ulimit_names_the_request_and_the_limit(watched):
    done = watched("sh", "-c", 'ulimit -v 400000; exec "$0"', SAMPLES / "grow_until_refused")
    assert done.returncode == -signal.SIGABRT
    best = analyze()["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("host-oom.alloc-failed", "certain")
    assert "dataset::cache_batch" in best["summary"]
    assert "64 MiB" in best["summary"]
    assert "ulimit -v, which is 391 MiB" in best["fixes"][0]
    assert "dataset::cache_batch" in done.stderr


def test_a_device_oom_names_the_request_and_its_function(watched):
    assert watched(SAMPLES / "device_oom").returncode == 1
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "gpu-oom"
    assert "300 MiB in model::allocate_activations" in best["summary"]
    assert functions(best["stack"])[:2] == ["model::allocate_activations", "main"]


def test_a_fault_in_the_driver_with_no_profiler_is_the_drivers(watched):
    done = watched(SAMPLES / "training_loop", env=DRIVER_FAULT)
    assert done.returncode == -signal.SIGSEGV
    report = analyze()
    assert cause(report) == "crash.driver"
    assert report["suspects"] == []
    assert report["diagnoses"][0]["in_flight"] == "cudaStreamSynchronize(stream 16)"
    names = functions(crashed_frames(report))
    assert names[0] == "cuStreamSynchronize"
    assert names.index("cudaStreamSynchronize") < names.index("trainer::finish_step")
    assert "trainer::finish_step" in done.stderr


@pytest.mark.parametrize(
    "fault", [DRIVER_FAULT, {"CUDASIM_PROFILER_FAULT": 3}], ids=["driver", "profiler"]
)
def test_a_fault_with_the_profiler_attached_is_the_profilers(watched, fault):
    done = watched(SAMPLES / "training_loop", env={**PROFILER, **fault})
    assert done.returncode == -signal.SIGSEGV
    report = analyze()
    assert (cause(report), report["diagnoses"][0]["confidence"]) == ("profiler.crash", "likely")
    frames = crashed_frames(report)
    assert ("libstandin" in frames[0]["module"]) == (fault != DRIVER_FAULT)
    assert "trainer::finish_step" in functions(frames)
    assert "unset CUDA_INJECTION64_PATH" in flat(done.stderr)


def test_a_profiler_that_does_no_harm_is_no_finding():
    done = supervised(SAMPLES / "training_loop", env=PROFILER)
    assert (done.returncode, done.stderr) == (0, "")
    report = analyze()
    assert (report["failed"], report["diagnoses"], report["suspects"]) == (False, [], [])


def test_an_error_from_an_earlier_kernel_is_named(watched):
    watched(SAMPLES / "training_loop", env={"CUDASIM_FAULT": "cuStreamSynchronize:2:700"})
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "kernel.illegal-address"
    assert "trainer::finish_step" in best["summary"]


def test_the_real_runtime_with_no_driver_is_a_set_up_problem():
    program = SAMPLES / "device_oom_toolkit"
    if not program.exists():
        pytest.skip("no CUDA toolkit is installed")
    if "insufficient" not in execute(program).stderr:
        pytest.skip("this machine has an NVIDIA driver")
    done = supervised(program)
    assert done.returncode == 1
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "setup.no-device"
    assert "cudaMalloc failed in model::allocate_activations" in best["summary"]
    assert "setup.no-device" in done.stderr


def test_a_run_folder_keeps_its_names_when_the_binary_is_gone(watched):
    shutil.copy(SAMPLES / "inlined_fault", "app")
    watched("./app")
    Path("app").unlink()
    Path("out").rename("elsewhere")
    assert functions(crashed_frames(analyze("elsewhere")))[0] == "loader::weight_of"


def test_the_same_bug_has_one_signature_and_another_bug_another():
    def signature(*command, **options):
        supervised(*command, **options)
        return analyze()["signature"]

    first = signature(SAMPLES / "inlined_fault")
    assert signature(SAMPLES / "inlined_fault") == first
    assert signature(SAMPLES / "training_loop", env=DRIVER_FAULT) != first


def test_the_text_report_fits_a_screen():
    supervised(SAMPLES / "training_loop", env={**PROFILER, "CUDASIM_PROFILER_FAULT": 3})
    lines = cutriage("analyze", "out").stdout.splitlines()
    assert lines[0].startswith("cutriage: The process crashed inside the profiler")
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 100
