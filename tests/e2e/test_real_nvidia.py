"""NVIDIA's real runtimes, driver and profilers, on a machine with no GPU."""

import sys
from pathlib import Path

import pytest

from harness import nvidia
from harness.gpus import built, failed_process, suspects
from harness.product import (
    CUTRIAGE,
    INJECTOR,
    ROOT,
    SAMPLES,
    analyze,
    cause,
    cuda_calls,
    cutriage,
    execute,
    supervised,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def driver():
    env = {"LD_LIBRARY_PATH": nvidia.driver_folder()}
    if execute(built(SAMPLES / "kernel_faults_static"), env=env).returncode == 0:
        pytest.skip("this machine has a GPU")
    return env


@pytest.mark.parametrize(("build", "seen"), [("static", "cuInit"), ("toolkit", "cudaMalloc")])
def test_the_real_runtime_over_the_real_driver_finds_no_device(driver, build, seen):
    program = SAMPLES / f"kernel_faults_{build}"
    done = supervised(program, env=driver)
    assert done.returncode == 1
    assert done.stderr.startswith(execute(program, env=driver).stderr)
    report = analyze()
    best = report["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("setup.no-device", "certain")
    assert {(call["function"], call["result"]) for call in cuda_calls(report)} == {(seen, 100)}
    assert any("cuInit" in line for line in failed_process(report)["driver_log"])


def test_the_back_end_costs_one_note_where_the_real_driver_has_no_device(driver):
    done = cutriage(
        "run", "--cupti", "--out", "out", "--", SAMPLES / "kernel_faults_static", env=driver
    )
    assert done.returncode == 1
    assert analyze()["notes"] == ["--cupti did nothing, since CUDA did not start."]


@pytest.mark.parametrize("version", nvidia.RUNTIMES)
def test_each_real_runtime_is_wrapped(version):
    runtime = nvidia.runtime(version)
    sources = [f"-I{ROOT}/tests/cudasim/include", ROOT / "samples/device_oom.cc"]
    linked = execute("g++", *sources, runtime, f"-Wl,-rpath,{runtime.parent}", "-o", "app")
    assert linked.returncode == 0, linked.stderr
    for env in ({}, {"LD_LIBRARY_PATH": nvidia.driver_folder()}):
        bare = execute("./app", env=env)
        if "out of memory" in bare.stderr:
            pytest.skip("this machine has a GPU")
        assert supervised("./app", env=env).stderr.startswith(bare.stderr)
        report = analyze()
        assert cause(report) == "setup.no-device"
        assert [call["function"] for call in cuda_calls(report)] == ["cudaMalloc"]


def profiler(name):
    options = {
        "nsys": [
            "profile",
            "--sample=none",
            "--cpuctxsw=none",
            "--force-overwrite=true",
            "-o",
            "trace",
        ],
    }
    return [nvidia.profiler(name), *options.get(name, [])]


def nested(name, outside, *command, env=None):
    watch = [CUTRIAGE, "run", "--out", "out", "--"]
    order = [*profiler(name), *watch] if outside else [*watch, *profiler(name)]
    return execute(*order, *command, env={"HOME": Path.cwd(), **(env or {})}, timeout=90)


@pytest.mark.parametrize("outside", [False, True], ids=["inside", "outside"])
@pytest.mark.parametrize("name", ["nvprof", "nsys", "ncu", "compute-sanitizer"])
def test_a_real_profiler_is_recognized_and_does_what_it_does_alone(driver, name, outside):
    command = ["sh", "-c", 'echo started; "$0"; echo ended $?', SAMPLES / "kernel_faults_static"]
    alone = execute(*profiler(name), *command, env={"HOME": Path.cwd(), **driver}, timeout=90)
    assert "ended 1" in alone.stdout
    Path("trace.nsys-rep").unlink(missing_ok=True)
    done = nested(name, outside, *command, env=driver)
    assert done.returncode == alone.returncode
    assert "started" in done.stdout
    assert "ended 1" in done.stdout
    assert Path("trace.nsys-rep").exists() == (name == "nsys")
    report = analyze()
    assert ("cuInit", 100) in [(call["function"], call["result"]) for call in cuda_calls(report)]
    assert any(f"ran under {name}" in note for note in report["notes"]), report["notes"]


@pytest.mark.parametrize("outside", [False, True], ids=["inside", "outside"])
@pytest.mark.parametrize("name", ["nvprof", "nsys", "ncu"])
def test_a_crash_under_a_real_profiler_is_captured_and_makes_it_a_suspect(driver, name, outside):
    nested(name, outside, SAMPLES / "inlined_fault", env=driver)
    report = analyze()
    assert cause(report) == "crash.native"
    assert "loader::weight_of" in report["diagnoses"][0]["summary"]
    assert suspects(report)["profiler"].startswith(name)


# Prints the imports of a loaded library that lead into one of nsys's.
TRACED_IMPORTS = """
import ctypes, sys
regions = [line.split() for line in open("/proc/self/maps")]
spans = [([int(end, 16) for end in region[0].split("-")], region[-1]) for region in regions]
base = next(span[0] for span, file in spans if file.endswith(sys.argv[1]))
for row in map(str.split, open(sys.argv[2])):
    if len(row) > 4 and row[2].endswith(("JUMP_SLOT", "GLOB_DAT")):
        target = ctypes.c_uint64.from_address(base + int(row[0], 16)).value
        if any(low <= target < high and "ToolsInjection" in file for (low, high), file in spans):
            print("traced", row[4].split("@")[0])
"""


def test_no_hook_calls_into_the_tracer_of_nsys_which_allocates_under_its_own_lock(driver):
    def traced_imports(library):
        Path("imports").write_text(execute("readelf", "-rW", library).stdout)
        code = f"import ctypes; ctypes.CDLL('{library}')\n{TRACED_IMPORTS}"
        done = nested("nsys", True, sys.executable, "-c", code, library.name, "imports", env=driver)
        assert done.returncode == 0, done.stderr
        return {line.split()[1] for line in done.stdout.splitlines() if line.startswith("traced ")}

    # The loader's functions and fstat are for hooks that the tracer does not call, and the lock is
    # libgcc's, for frames that nobody registers with our copy. Futex calls bypass our import.
    harmless = {"dlopen", "dlclose", "dlsym", "dlvsym", "fstat", "pthread_mutex_lock", "syscall"}
    traced = traced_imports(INJECTOR)
    assert "syscall" in traced
    assert traced <= harmless
