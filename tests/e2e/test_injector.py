"""The hooks on CUDA and on the allocator, and that a healthy program does not notice them."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.processes import state_of, wait_until
from harness.product import (
    CUDASIM,
    INJECTOR,
    PROGRAMS,
    SAMPLES,
    analyze,
    cause,
    cuda_calls,
    execute,
    functions,
    outcome,
    preloaded,
    supervised,
)
from harness.scenarios import REFUSED, SCENARIOS

HOST = PROGRAMS / "plugin_host"
WRAPPED = ["cudaMalloc", "cudaMemcpyAsync", "cudaStreamSynchronize", "cudaFree"]
RUNTIMES = ["unversioned", "8.0", "9.2", "10.2", "11.0", "12", "13", "renamed"]


def plugin(runtime):
    return PROGRAMS / f"libcuda_plugin_{runtime}.so"


def dynamic_symbols(*options):
    lines = execute("nm", "-D", *options, INJECTOR).stdout.splitlines()
    return {line.split()[-1].split("@")[0] for line in lines if line.split()[-2] not in "Aw"}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_runtime_loaded_late_and_local_is_wrapped(watched, runtime):
    assert outcome(watched(HOST, plugin(runtime))) == outcome(execute(HOST, plugin(runtime)))
    calls = cuda_calls(analyze())
    assert [(call["function"], call["result"]) for call in calls] == [(name, 0) for name in WRAPPED]
    assert calls[0]["arguments"] == {"pointer": calls[3]["arguments"]["pointer"], "bytes": "0x1000"}


def test_each_caller_reaches_the_runtime_that_it_was_linked_to():
    plugins = [plugin(runtime) for runtime in ("12", "13", "unversioned", "12")]
    done = preloaded(HOST, *plugins, env={"LD_DEBUG": "bindings"})
    assert done.stdout == execute(HOST, *plugins).stdout
    for folder in ("12/libcudart.so.12", "13/libcudart.so.13", "unversioned/libcudart.so.8.0"):
        assert any(folder in line and "`cudaMalloc'" in line for line in done.stderr.splitlines())
    assert len(cuda_calls(analyze())) == 16


def test_an_unknown_runtime_passes_by_untouched():
    assert outcome(preloaded(HOST, plugin("99"))) == outcome(execute(HOST, plugin("99")))
    assert not Path("out").exists()


def test_another_preload_behind_ours_still_sees_its_calls():
    done = supervised(
        SAMPLES / "training_loop", "1", env={"LD_PRELOAD": PROGRAMS / "libother_interposer.so"}
    )
    assert done.stdout.count("the other preload saw 4096 bytes") == 1
    assert len(cuda_calls(analyze())) == 4


def test_a_program_that_probes_for_cuda_is_not_fooled():
    assert preloaded(PROGRAMS / "probe").stdout == "weak: no\ndlsym: no\n"
    with_runtime = {"LD_PRELOAD": f"{INJECTOR}:{CUDASIM}/13/libcudart.so.13"}
    assert preloaded(PROGRAMS / "probe", env=with_runtime).stdout == "weak: yes\ndlsym: yes\n"


def test_the_ring_outlives_sigkill_and_shows_the_call_in_flight():
    command = [
        "env",
        f"LD_PRELOAD={INJECTOR}",
        "CUTRIAGE_OUT=out",
        "CUDASIM_FAULT=cuStreamSynchronize:50:hang",
    ]
    with subprocess.Popen(
        [*command, SAMPLES / "training_loop", "100"], stdout=subprocess.PIPE, text=True
    ) as job:
        while job.stdout.readline() not in ("finished step 49\n", ""):
            pass
        wchan = Path(f"/proc/{job.pid}/wchan")
        wait_until(lambda: "pause" in wchan.read_text() or state_of(job.pid) == "S")
        job.send_signal(signal.SIGKILL)
    calls = cuda_calls(analyze())
    assert [(call["function"], call["result"]) for call in calls[-2:]] == [
        ("cudaMemcpyAsync", 0),
        ("cudaStreamSynchronize", None),
    ]


def test_the_file_has_one_size_however_long_the_job_runs():
    for steps in (1, 50000):
        preloaded(SAMPLES / "training_loop", steps)
    first, second = Path("out").glob("*/*.rec")
    assert first.stat().st_size == second.stat().st_size < 4 << 20


def sizes_by_process():
    processes = analyze()["processes"]
    return [
        [int(call["arguments"]["bytes"], 16) for call in process["cuda_calls"]]
        for process in processes
    ]


def test_threads_that_have_ended_give_their_rings_to_new_ones():
    preloaded(PROGRAMS / "cuda_threads", "many_short_threads")
    (sizes,) = sizes_by_process()
    assert (len(sizes), sizes[-1]) == (128, 300)


def test_a_forked_child_does_not_write_to_its_parents_file(watched):
    watched(PROGRAMS / "cuda_threads", "fork_and_call")
    assert sorted(sizes_by_process()) == [[1, 3], [2]]


def test_each_image_of_a_process_has_a_file_of_its_own(watched):
    watched(PROGRAMS / "cuda_threads", "call_and_exec")
    assert sorted(map(len, sizes_by_process())) == [1, 128]


def test_an_oom_that_the_program_got_past_is_not_the_cause(watched):
    watched(PROGRAMS / "cuda_threads", "recover_from_oom")
    assert cause(analyze()) == "unknown"


def test_the_job_survives_its_recording_being_cut():
    code = (
        f"import ctypes, glob, os; plugin = ctypes.CDLL('{plugin('13')}'); plugin.run()\n"
        "os.truncate(*glob.glob('out/*/*.rec'), 0); plugin.run()"
    )
    done = preloaded(sys.executable, "-c", code)
    assert (done.returncode, done.stdout.count("runtime 13000")) == (0, 2)


@pytest.mark.parametrize("function", REFUSED)
def test_a_refusal_is_recorded_with_its_size_and_stack(watched, function):
    assert watched(PROGRAMS / "refusals", function).returncode == 1
    best = analyze()["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("host-oom.alloc-failed", "possible")
    name = {"reallocarray": "realloc", "new": "malloc"}.get(function, function)
    assert (
        best["evidence"][0]["text"]
        == f"{name} of {'127 TiB' if name == 'mremap' else '1 EiB'} was refused"
    )
    assert "main" in functions(best["stack"])
    assert "cutriage" not in Path(best["stack"][0]["module"]).name


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_healthy_program_does_the_same_when_watched(watched, scenario):
    bare = execute(PROGRAMS / "survivor", scenario)
    assert bare.returncode == 0
    assert outcome(watched(PROGRAMS / "survivor", scenario)) == outcome(bare)


@pytest.mark.parametrize(
    "scenario", ["fault_on_purpose", "jump_out_of_handler", "run_short_threads"]
)
def test_a_process_with_nothing_to_tell_leaves_no_file(scenario):
    preloaded(PROGRAMS / "survivor", scenario)
    assert not Path("out").exists()


def test_exceptions_thread_exit_and_cancellation_still_unwind_in_a_python_extension(watched):
    code = (
        f"import ctypes; print(ctypes.CDLL('{PROGRAMS}/libthrowing_extension.so').count_cleanups())"
    )
    assert outcome(watched(sys.executable, "-c", code)) == (0, "3\n", "")


def test_the_injector_needs_only_libc():
    lines = execute("readelf", "-d", INJECTOR).stdout.splitlines()
    needed = {line.split("[")[1].split(".")[0] for line in lines if "(NEEDED)" in line}
    assert {name for name in needed if not name.startswith("ld")} <= {
        "libc",
        "libdl",
        "libpthread",
    }


def test_the_injectors_imports_and_exports_are_those_listed():
    exports, imports = set(), set()
    for listed in (Path(__file__).parent / "injector_symbols").iterdir():
        own_exports, own_imports = listed.read_text().split("# exports")[1].split("# imports")
        exports |= set(own_exports.split())
        imports |= set(own_imports.split())
    exports |= {
        row.split()[0] for row in execute(PROGRAMS / "every_call", "list").stdout.splitlines()
    }
    assert dynamic_symbols("--defined-only") == exports
    assert dynamic_symbols("--undefined-only") - imports == set()
