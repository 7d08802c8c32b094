"""The injector on POWER8 and Arm, cross-built and run under qemu-user, and all of cutriage in their
guests. Each recording is read on this machine."""

from pathlib import Path

import pytest

from harness import guests
from harness.host_memory import held_in, host_sites
from harness.machines import EMULATED, Machine
from harness.product import (
    MIB,
    analyze,
    cause,
    crashed_frames,
    cuda_calls,
    execute,
    flat,
    functions,
    threads,
)
from harness.scenarios import (
    CRASHES,
    EXACT,
    HANDLERS,
    HARMLESS,
    REFUSED,
    SCENARIOS,
    assert_crash_is_reported,
)

CRASHER = "tests/programs/crasher"
TOO_SLOW = {"fork_among_threads", "outgrow_the_table_of_blocks"}  # for qemu-user


@pytest.fixture(params=EMULATED)
def machine(request, monkeypatch):
    monkeypatch.setenv("CUTRIAGE_DEBUG_DIRS", str(guests.sysroot(request.param)))
    return Machine(request.param)


def assert_captured(crash):
    report = assert_crash_is_reported(crash)
    names = functions(crashed_frames(report))
    if crash not in ("overflow", "two_threads"):
        assert names[names.index(f"crash_{crash}") + 1] == "run_scenario"
    return report


@pytest.mark.parametrize(
    ("crash", "place"),
    [(crash, place) for crash in CRASHES for place in ("main", "thread")] + [("abort", "child")],
)
def test_a_crash_is_captured_and_the_process_ends_as_it_would_have(machine, crash, place):
    done = machine.preloaded(CRASHER, crash, "none", place)
    assert done.returncode == machine.execute(CRASHER, crash, "none", place).returncode
    assert_captured(crash)


@pytest.mark.parametrize("handler", [name for name in HANDLERS if name != "glog"])
@pytest.mark.parametrize(("crash", "place"), [("null_write", "thread"), ("abort", "main")])
def test_a_later_handler_runs_and_the_first_fault_is_reported(machine, crash, place, handler):
    bare = machine.execute(CRASHER, crash, handler, place)
    done = machine.preloaded(CRASHER, crash, handler, place)
    assert done.returncode == bare.returncode
    assert done.stderr.count("own handler ran") == bare.stderr.count("own handler ran")
    assert_captured(crash)


def test_a_crash_is_captured_while_another_thread_holds_the_loaders_lock(machine):
    machine.preloaded(CRASHER, "loader_locked")
    assert functions(crashed_frames(analyze()))[:2] == ["crash_loader_locked", "run_scenario"]


def test_an_uncaught_exception_has_its_text(machine):
    machine.preloaded(CRASHER, "exception")
    assert "shard 7 is unreadable" in analyze()["diagnoses"][0]["summary"]


@pytest.mark.parametrize("function", REFUSED)
def test_a_refusal_has_its_stack(machine, function):
    assert machine.preloaded("tests/programs/refusals", function).returncode == 1
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "host-oom.alloc-failed"
    assert "main" in functions(best["stack"])
    assert "cutriage" not in Path(best["stack"][0]["module"]).name


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_healthy_program_does_the_same_when_watched(machine, scenario):
    bare = machine.execute("tests/programs/survivor", scenario)
    done = machine.preloaded("tests/programs/survivor", scenario)
    assert (done.returncode, done.stdout, done.stderr) == (0, bare.stdout, bare.stderr)


@pytest.mark.parametrize("scenario", EXACT)
def test_large_blocks_are_counted_once(machine, scenario):
    machine.preloaded("tests/programs/holders", scenario)
    assert held_in(scenario, host_sites(analyze())) == pytest.approx(96 * MIB, abs=4 * MIB)


@pytest.mark.parametrize("scenario", ["in_small_pieces", "in_small_objects"])
def test_samples_add_up_to_the_truth(machine, scenario):
    machine.preloaded("tests/programs/holders", scenario)
    assert host_sites(analyze())[0]["bytes"] == pytest.approx(600 * MIB, rel=0.1)


@pytest.mark.parametrize("scenario", [name for name in HARMLESS if name not in TOO_SLOW])
def test_sampling_upsets_no_program(machine, scenario):
    done = machine.preloaded("tests/programs/heap_stress", scenario)
    bare = machine.execute("tests/programs/heap_stress", scenario)
    assert (done.returncode, done.stdout) == (0, bare.stdout)


@pytest.mark.parametrize("runtime", ["unversioned", "8.0"])
def test_cuda_8_is_wrapped(machine, runtime):
    plugin = machine.build / f"tests/programs/libcuda_plugin_{runtime}.so"
    assert "runtime 8000: 0 0 0 0" in machine.preloaded("tests/programs/plugin_host", plugin).stdout
    assert len(cuda_calls(analyze())) == 4


@pytest.mark.parametrize("route", ["link", "dlsym", "default", "driver", "runtime"])
def test_each_cuda_function_is_recorded_and_gets_its_arguments(machine, route):
    done = machine.preloaded("tests/programs/every_call", route)
    assert (done.returncode, done.stderr) == (0, "")
    assert [call["function"] for call in cuda_calls(analyze())] == done.stdout.split() != []


@pytest.mark.parametrize("plugin", ["late_probe", "own_scope"])
def test_the_hook_of_dlsym_keeps_its_callers_scope(machine, plugin):
    command = ["tests/programs/plugin_host", machine.build / f"tests/programs/lib{plugin}.so"]
    done = machine.preloaded(*command)
    assert (done.returncode, done.stdout) == (0, machine.execute(*command).stdout)


def test_a_failed_device_allocation_has_its_stack(machine):
    assert machine.preloaded("samples/device_oom").returncode != 0
    best = analyze()["diagnoses"][0]
    assert best["cause"].startswith("gpu-oom")
    assert "main" in functions(best["stack"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ppc64le", "aarch64"])
def test_a_profilers_crash_is_traced_through_a_driver_without_symbols_or_tables(name):
    driver = guests.build_folder(name) / "cudasim/libcuda.so.1"
    objcopy = f"{name.replace('ppc', 'powerpc')}-linux-gnu-objcopy"
    execute(objcopy, "--strip-all", "--remove-section=.eh_frame*", driver, "libcuda.so.1")
    sections = execute("readelf", "--sections", "libcuda.so.1").stdout
    assert (".text" in sections, ".eh_frame" in sections, ".symtab" in sections) == (
        True,
        False,
        False,
    )

    done = guests.run(
        name,
        """mv libcuda.so.1 /tmp
        export CUDA_INJECTION64_PATH=$BUILD/cudasim/libstandin.so CUDASIM_PROFILER_FAULT=3
        LD_LIBRARY_PATH=/tmp as-user cutriage run --out out -- $BUILD/samples/training_loop""",
        files={"libcuda.so.1": Path("libcuda.so.1").read_bytes()},
    )
    assert (done.returncode, done.stdout) == (139, "finished step 1\nfinished step 2\n")
    assert "profiler.crash" in flat(done.stderr)

    report = analyze()
    assert cause(report) == "profiler.crash"
    (thread,) = threads(report)
    frames = [frame for frame in thread["frames"] if "libcutriage" not in frame["module"]]
    assert Path(frames[0]["module"]).name == "libstandin.so"
    in_driver = [frame["function"] for frame in frames if frame["module"] == "/tmp/libcuda.so.1"]
    assert (in_driver[0], in_driver[-1]) == (None, "cuStreamSynchronize")
    names = functions(frames)
    assert names[names.index("cuStreamSynchronize") :][:4] == [
        "cuStreamSynchronize",
        "cudaStreamSynchronize",
        "trainer::finish_step",
        "main",
    ]
