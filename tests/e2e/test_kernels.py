"""Failed CUDA calls, and the kernels behind an asynchronous error."""

import signal
from pathlib import Path

import pytest

from harness.gpus import JOB, built, failed_process, pending, suspects, words
from harness.product import ROOT, SAMPLES, analyze, cause, cuda_calls, cutriage, flat, supervised

BAD_SCATTER = {"CUDASIM_BAD_KERNEL": "700:scatter"}
SCATTER = ("scatter(float*, long)", None, 1)
HALF = "void scale<__half>(__half*)"


def test_the_kernels_since_the_last_clean_wait_are_listed_and_marked(watched):
    watched(JOB, "forward", env=BAD_SCATTER)
    report = analyze()
    best = report["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("kernel.illegal-address", "certain")
    assert best["summary"].startswith("A kernel accessed")
    assert pending(report) == [
        SCATTER,
        (HALF, "fp16", 2),
        ("void scale<__nv_bfloat16>(__nv_bfloat16*)", "bf16", 1),
    ]
    assert "4 kernels, 2 of them fp16, 1 of them bf16" in words(best)
    assert "fp16" in suspects(report)
    assert "scale<__half> [2 times, fp16]" in flat(cutriage("analyze", "out").stdout)


def test_waits_for_a_stream_or_an_event_clear_only_their_kernels():
    supervised(JOB, "wait_for_part", env=BAD_SCATTER)
    report = analyze()
    assert pending(report) == [SCATTER]
    assert report["diagnoses"][0]["summary"].startswith("Kernel scatter accessed")
    assert "fp16" not in suspects(report)


def test_a_reset_after_the_error_does_not_clear_its_kernel():
    supervised(JOB, "reset_after_the_error", env=BAD_SCATTER)
    assert pending(analyze()) == [SCATTER]


def test_a_hardware_error_is_not_laid_on_a_kernel():
    def signature(kernel):
        supervised(
            JOB, "forward", env={"CUDASIM_BAD_KERNEL": f"214:{kernel}", "CUDA_LAUNCH_BLOCKING": 1}
        )
        assert cause(analyze()) == "hardware.ecc"
        return analyze()["signature"]

    assert signature("half") == signature("scatter")


def test_launches_beyond_the_ring_are_counted():
    supervised(JOB, "launch_too_many_kinds", env=BAD_SCATTER)
    assert "1201 kernels, at least 63 of them fp16" in words(analyze()["diagnoses"][0])


def test_every_kernel_of_a_long_and_varied_step_is_named_and_none_of_the_step_before():
    supervised(
        JOB,
        "launch_too_many_kinds",
        "launch_many_kinds",
        env={"CUDASIM_BAD_KERNEL": "700:scatter@2"},
    )
    layers = [(f"layer_{number}", None, 1) for number in reversed(range(150))]
    assert pending(analyze()) == [SCATTER, (HALF, "fp16", 1000), *layers]


def test_a_kernel_stays_in_doubt_however_many_launches_follow_it():
    supervised(JOB, "launch_many", env=BAD_SCATTER)
    signature = analyze()["signature"]
    supervised(JOB, "launch_many_after_the_bad_one", env=BAD_SCATTER)
    report = analyze()
    assert [launches for _, _, launches in pending(report)] == [1000, 1]
    assert "1001 kernels, 1000 of them fp16" in words(report["diagnoses"][0])
    assert report["signature"] == signature


def test_no_kernel_is_blamed_where_a_stream_in_doubt_has_lost_its_place():
    supervised(JOB, "launch_on_many_streams", env=BAD_SCATTER)
    best = analyze()["diagnoses"][0]
    assert "scale" not in best["summary"]
    assert "61 kernels, at least 48 of them fp16" in words(best)


def test_no_launch_is_lost_among_threads():
    supervised(JOB, "launch_in_threads", env=BAD_SCATTER)
    assert sorted(launches for _, _, launches in pending(analyze())) == [1, 7500, 7500]


def test_a_blocking_launch_names_its_kernel():
    supervised(JOB, "forward", env={**BAD_SCATTER, "CUDA_LAUNCH_BLOCKING": 1})
    best = analyze()["diagnoses"][0]
    assert best["summary"].startswith("Kernel scatter accessed")
    assert "CUDA_LAUNCH_BLOCKING" not in words(best)


def test_a_kernel_that_a_library_launches_in_the_driver_has_its_name():
    supervised(JOB, "launch_in_the_driver", env=BAD_SCATTER)
    assert pending(analyze()) == [("ampere_fp16_s16816gemm_scatter", "fp16", 1)]


def test_kernels_that_are_loaded_by_enumeration_have_their_names():
    supervised(JOB, "launch_enumerated_kernels", env=BAD_SCATTER)
    report = analyze()
    names = ["scatter_of_module", "named_before", "second_of_library", "first_of_library"]
    assert [name for name, _, _ in pending(report)] == names
    assert not any("GetName" in line for line in failed_process(report)["driver_log"])


def test_a_launch_that_the_driver_refuses_is_no_ordinary_error():
    supervised(JOB, "launch_too_large_a_grid")
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "kernel.launch-config"
    assert best["summary"].startswith("The GPU refused to launch embed")


def test_the_first_failing_call_is_kept_however_many_follow(watched):
    watched(JOB, "ignore_errors", env=BAD_SCATTER)
    report = analyze()
    text = words(report["diagnoses"][0])
    call = "cudaDeviceSynchronize failed: an illegal memory access was encountered (700)"
    assert f"{call}, and so did 100 later calls" in text
    assert "the driver's log: [CUDA][E] A kernel raised an exception" in text
    assert failed_process(report)["driver_log"]


def test_two_bad_kernels_behind_one_wait_have_two_signatures():
    def signature(scenario, kernel):
        supervised(JOB, scenario, env={"CUDASIM_BAD_KERNEL": f"700:{kernel}"})
        return analyze()["signature"]

    first = signature("wait_for_part", "scatter")
    assert first == signature("ignore_errors", "scatter")
    assert first != signature("forward", "embed")


def test_a_crash_in_a_wait_says_what_was_waited_for():
    supervised(JOB, "forward", env={"CUDASIM_FAULT": "cuStreamSynchronize:1:segv"})
    in_flight = analyze()["diagnoses"][0]["in_flight"]
    assert (
        in_flight
        == "cudaStreamSynchronize(stream 0), after 4 kernels, 2 of them fp16, 1 of them bf16"
    )


def test_a_stream_that_is_not_ready_is_no_error():
    supervised(JOB, "forward", "fail")
    report = analyze()
    assert cause(report) == "unknown"
    assert "600" not in words(report["diagnoses"][0])


def test_a_job_that_finds_no_gpu_and_goes_on_did_not_die_of_that(watched):
    watched(JOB, "probe", "crash", env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert cause(analyze()) == "crash.native"
    watched(JOB, "probe", "fail", env={"CUDA_VISIBLE_DEVICES": "-1"})
    best = analyze()["diagnoses"][0]
    assert (best["cause"], best["confidence"]) == ("setup.no-device", "possible")


def test_the_launches_that_nvcc_generates_are_seen_by_name():
    supervised(built(SAMPLES / "kernel_faults"), "half", env={"CUDASIM_BAD_KERNEL": "700:half"})
    report = analyze()
    assert pending(report) == [
        ("void scatter<__half>(__half*, long)", "fp16", 1),
        ("clear(float*)", None, 1),
    ]
    assert {call["function"] for call in cuda_calls(report)} & {
        "__cudaLaunchKernel",
        "cudaLaunchKernel",
    }


@pytest.mark.parametrize("asked", [True, False])
def test_a_gpu_core_goes_into_the_run_folder_and_the_job_never_runs_on(asked):
    option = ["--gpu-core"] if asked else []
    env = {**BAD_SCATTER, "CUDA_COREDUMP_GENERATION_FLAGS": "skip_abort,skip_local_memory"}
    done = cutriage("run", *option, "--out", "out", "--", JOB, "forward", env=env)
    assert done.returncode == (-signal.SIGABRT if asked else 1)
    report = analyze()
    assert cause(report) == "kernel.illegal-address"
    assert "scatter" in done.stderr
    assert len(list(Path("out").glob("*/gpu-core-*.nvcudmp"))) == asked
    assert ("target cudacore" in flat(done.stderr)) == asked


def test_a_native_launch_has_its_own_line_though_another_line_launched_that_kernel_before():
    source = ROOT / "samples/kernel_faults.cu"
    lines = source.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if '"address") scatter' in text)
    program = built(SAMPLES / "kernel_faults")
    done = supervised(program, "address", env={"CUDASIM_BAD_KERNEL": "700:scatter@2"})
    kernel = failed_process(analyze())["pending_kernels"][0]
    assert (kernel["stack"][0]["line"], kernel["has_other_lines"]) == (line, False)
    assert f"The likeliest is scatter, launched in main (kernel_faults.cu:{line})" in flat(
        done.stderr
    )
