"""Each kind of built-in experiment, carried out by cutriage confirm."""

import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.confirming import LOOP, confirm, experiment, nvprof, script, verdicts
from harness.frameworks import simulated
from harness.gpus import JOB, PROFILER, machine
from harness.product import CUDASIM, ROOT, cause_and_confidence, cutriage, flat


@pytest.mark.slow
def test_pytorchs_fragmentation_is_confirmed_by_expandable_segments():
    command = [frameworks.python(), ROOT / "samples/gpu_memory.py", "fragmentation"]
    report = confirm("--", *command, env=simulated())
    assert verdicts(report) == {"pool": "confirmed", "injector": "ruled-out"}
    proof = report["experiments"][0]
    assert proof["change"] == "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True"
    assert cause_and_confidence(report) == ("gpu-oom.fragmentation", "confirmed")


def test_a_crash_that_stays_without_the_profiler_is_no_longer_blamed_on_it():
    faults = {"CUDASIM_FAULT": "cuStreamSynchronize:5:segv", "CUDASIM_PROFILER_FAULT": 3}
    report = confirm("--", LOOP, env={**PROFILER, **faults})
    assert verdicts(report) == {"profiler": "ruled-out", "injector": "ruled-out"}
    assert report["experiments"][0]["change"] == "unset CUDA_INJECTION64_PATH"
    assert cause_and_confidence(report) == ("crash.driver", "likely")


def test_a_profiler_that_a_script_attaches_again_is_not_ruled_out():
    command = [nvprof(""), script(f"exec ./nvprof {LOOP}")]
    report = confirm("--", *command, env={"CUDASIM_PROFILER_FAULT": 3})
    assert verdicts(report)["profiler"] == "inconclusive"
    assert "did not take effect" in experiment(report, "profiler")["detail"]


def test_suspects_with_no_switch_are_listed_with_how_to_test_them():
    job = script(f"echo using fp16; exec {nvprof('')} {LOOP}")
    report = confirm("--", job, env={"CUDASIM_PROFILER_FAULT": 3})
    untested = {each["suspect"]: each["how"] for each in report["confirmation"]["untested"]}
    assert set(untested) == {"profiler", "fp16"}
    assert all("--try" in how for how in untested.values())
    assert cause_and_confidence(report) == ("profiler.crash", "likely")


def test_the_injector_can_be_the_cause():
    report = confirm(
        "--", script('[[ $LD_PRELOAD == *libcutriage* ]] && die "odd preload"; exit 0')
    )
    assert verdicts(report) == {"injector": "confirmed"}
    assert cause_and_confidence(report) == ("cutriage.fault", "confirmed")


def jemalloc():
    found = sorted(Path("/usr/lib").glob("*/libjemalloc.so.2"))
    if not found:
        pytest.skip("jemalloc is not installed")
    return found[0]


# As a program does that gives one allocator's block to another.
NEEDS_GLIBCS_MALLOC = f"grep -q jemalloc /proc/self/maps && exec {JOB} crash; exit 0"


@pytest.mark.slow
def test_a_preloaded_malloc_is_dropped_and_confirmed():
    report = confirm("--", script(NEEDS_GLIBCS_MALLOC), env={"LD_PRELOAD": jemalloc()})
    assert verdicts(report) == {"malloc": "confirmed", "injector": "ruled-out"}
    assert cause_and_confidence(report) == ("allocator.preload-conflict", "confirmed")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prelude", "verdict"),
    [("", "ruled-out"), ('export LD_PRELOAD="$LD_PRELOAD:$OWN";', "inconclusive")],
)
def test_a_malloc_is_ruled_out_only_if_it_was_gone(prelude, verdict):
    env = {"LD_PRELOAD": jemalloc(), "OWN": jemalloc()}
    report = confirm("--", script(f"{prelude} exec {JOB} crash"), env=env)
    assert verdicts(report)["malloc"] == verdict


def job_with_a_count_of_gpus(failing):
    return script(
        f'echo "$CUDA_VISIBLE_DEVICES $2" >>given; (( $2 {failing} )) || exit 0; exec {JOB} crash'
    )


@pytest.mark.parametrize(
    ("asked", "failing", "variant"),
    [(2, "> 1", "2 1"), (1, "== 1", "2,3 2")],
    ids=["fewer", "more"],
)
def test_the_count_of_gpus_changes_only_within_those_that_the_job_was_given(
    asked, failing, variant
):
    env = {**machine(gpus=4), "CUDA_VISIBLE_DEVICES": "2,3"}
    report = confirm("--", job_with_a_count_of_gpus(failing), "--num_gpus", asked, env=env)
    assert verdicts(report) == {"gpu-count": "confirmed", "injector": "ruled-out"}
    assert set(Path("given").read_text().splitlines()) == {f"2,3 {asked}", variant}


def test_a_job_that_took_every_gpu_is_held_to_one_that_it_used():
    source = f"""
import ctypes
cuda, count, block = ctypes.CDLL("{CUDASIM}/13/libcudart.so.13"), ctypes.c_int(), ctypes.c_void_p()
cuda.cudaGetDeviceCount(ctypes.byref(count))
for device in range(count.value):
    cuda.cudaSetDevice(device)
    cuda.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(1 << 20))
if count.value > 1:
    ctypes.string_at(0)
"""
    report = confirm("--", sys.executable, "-c", source, env=machine(gpus=2))
    found = experiment(report, "gpu-count")
    assert (found["change"], found["verdict"]) == ("CUDA_VISIBLE_DEVICES=0", "confirmed")


def test_fp32_is_confirmed_for_a_failure_that_needs_half_precision():
    job = script(f"[[ $2 == float16 ]] && exec {JOB} crash; exit 0")
    report = confirm("--", job, "--dtype", "float16")
    assert verdicts(report) == {"fp16": "confirmed", "injector": "ruled-out"}
    assert "--dtype float32" in Path("runs").read_text().splitlines()


@pytest.mark.slow
def test_turning_off_pytorchs_pool_reaches_real_pytorch():
    source = """
import ctypes, torch
torch.empty(1000, device="cuda")
if torch.cuda.memory_reserved() > 0:
    ctypes.string_at(0)
"""
    report = confirm("--max-runs", 2, "--", frameworks.python(), "-c", source, env=simulated())
    pool = experiment(report, "pool")
    assert (pool["change"], pool["runs"], pool["failures"]) == (
        "PYTORCH_NO_CUDA_MEMORY_CACHING=1",
        1,
        0,
    )


def test_the_experiments_are_listed_and_shown_with_an_example():
    assert "expandable-segments" in cutriage("rules", "list").stdout
    shown = flat(cutriage("rules", "show", "gpu-count").stdout)
    assert "one-gpu (rules/experiments.yaml:" in shown
    assert "becomes CUDA_VISIBLE_DEVICES=4 torchrun --nproc-per-node=1 a.py" in shown
