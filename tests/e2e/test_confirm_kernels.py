"""cutriage confirm locates a kernel's fault, cheapest way first, and stops when it has the line."""

import os
from pathlib import Path

import pytest

from harness import frameworks
from harness.confirming import confirm, nvprof, script, verdicts
from harness.gpus import JOB, built, failed_process
from harness.product import (
    ROOT,
    SAMPLES,
    analyze,
    cause_and_confidence,
    cutriage,
    flat,
    line_of,
    summary,
)

BAD_SCATTER = {"CUDASIM_BAD_KERNEL": "700:scatter"}
NO_DUMPS = "unset CUDA_ENABLE_COREDUMP_ON_EXCEPTION"
LATE_ERROR = """
import sys, torch
def step(table, rows):
    values = table.gather(1, rows)  # first
    for _ in range(20):
        values = values.sin()
    if "twice" in sys.argv:
        values = values.gather(1, rows)  # second
    return values.sum().item()
step(torch.ones(8, 4).cuda(), torch.zeros(8, 4, dtype=torch.long).cuda())
"""


def ways(report):
    return [each["rule"] for each in report["experiments"] if each["suspect"] == "kernel"]


def confirm_late_error(bad_kernel, *arguments):
    job = Path("job.py").resolve()
    job.write_text(LATE_ERROR)
    env = frameworks.simulated(bad_kernel=bad_kernel)
    return job, confirm("--out", "runs", "--", frameworks.python(), job, *arguments, env=env)


def test_a_dump_gives_the_source_line_of_a_cu_file_and_nothing_dearer_runs():
    program, source = built(SAMPLES / "kernel_faults"), ROOT / "samples/kernel_faults.cu"
    command = ["--out", "runs", "--", program, "address"]
    env = {"CUDASIM_BAD_KERNEL": "700:scatter@2"}
    report = confirm(*command, env=env)
    line = line_of(source, "values[index] =")
    assert ways(report) == ["gpu-core"]
    assert summary(report).endswith(f"at kernel_faults.cu:{line}.")
    assert failed_process(report)["gpu_fault"]["line"] == line
    assert f"kernel scatter, at kernel_faults.cu:{line}" in report["confirmation"]["summary"]
    assert report["confirmation"]["untested"] == []
    assert report["signature"] == analyze("runs/run-001")["signature"]
    assert confirm(*command, env=env)["confirmation"] == report["confirmation"]


@pytest.mark.slow
def test_a_dump_gives_the_line_that_launched_pytorchs_kernel_twenty_kernels_earlier():
    job, report = confirm_late_error("700:gather")
    launched = f"launched in step (job.py:{line_of(job, '# first')})"
    assert ways(report) == ["gpu-core"]
    assert cause_and_confidence(report) == ("kernel.illegal-address", "certain")
    for text in (summary(report), report["confirmation"]["summary"]):
        assert "gather" in text
        assert launched in text


@pytest.mark.slow
def test_a_kernel_that_two_lines_launched_takes_blocking_launches():
    job, report = confirm_late_error("700:gather", "twice")
    assert ways(report) == ["gpu-core", "launch-blocking"]
    for text in (summary(report), report["confirmation"]["summary"]):
        assert f"step (job.py:{line_of(job, '# first')})" in text


def test_without_a_dump_cupti_is_enough_if_the_other_kernels_finished():
    report = confirm("--", script(f"{NO_DUMPS}; exec {JOB} forward"), env=BAD_SCATTER)
    assert ways(report) == ["gpu-core", "cupti"]
    assert "Kernel scatter" in summary(report)
    assert "kernel scatter, launched in" in report["confirmation"]["summary"]
    assert verdicts(report) == {"injector": "ruled-out", "kernel": "inconclusive"}


@pytest.mark.parametrize("when", ["true", '[ -z "$CUTRIAGE_GPU_CORE" ]'])
def test_an_assertion_keeps_its_condition_whether_or_not_it_is_printed_before_the_dump(when):
    printed = "a.cu:9: scatter: block: [0,0,0], thread: [3,0,0] Assertion `row < rows` failed."
    job = script(f"{when} && echo '{printed}' >&2; exec {JOB} forward")
    report = confirm("--", job, env={"CUDASIM_BAD_KERNEL": "710:scatter"})
    assert ways(report) == ["gpu-core"]
    assert "kernel scatter, launched in" in summary(report)
    assert "row < rows" in str(report["diagnoses"][0])


def test_under_a_profiler_neither_a_dump_nor_cupti_is_tried():
    report = confirm("--", nvprof(""), JOB, "forward", env=BAD_SCATTER)
    assert ways(report) == ["launch-blocking"]
    assert "Kernel scatter" in summary(report)


def test_the_sanitizer_comes_last_for_a_job_that_lets_nothing_else_in():
    # The simulator runs no kernels, so the sanitizer's finding is scripted.
    script(
        'shift 4; echo "========= Invalid __global__ write of size 4 bytes"\n'
        'echo "=========     at scatter(float *, long)+0x90 in /src/ops.cu:17"; "$@"',
        "compute-sanitizer",
    )
    job = script(f"{NO_DUMPS} CUTRIAGE_CUPTI CUDA_LAUNCH_BLOCKING; exec {JOB} forward")
    report = confirm("--", job, env={**BAD_SCATTER, "PATH": f"{Path.cwd()}:{os.environ['PATH']}"})
    assert ways(report) == ["gpu-core", "cupti", "launch-blocking", "compute-sanitizer"]
    assert "ops.cu:17" in report["experiments"][-1]["detail"]
    assert cause_and_confidence(report) == ("kernel.illegal-address", "certain")


def test_run_warns_of_tools_that_cannot_run_together_and_runs_the_job():
    def said(*arguments, **options):
        done = cutriage("run", *arguments, "echo", "ran", **options)
        assert (done.returncode, done.stdout) == (0, "ran\n")
        return flat(done.stderr)

    assert "dumps beside --cupti" in said("--gpu-core", "--cupti", "--")
    assert "dumps beside nvprof" in said("--gpu-core", "--", nvprof(""))
    assert "--cupti stays off under nsys" in said(
        "--cupti", "--", env={"NSYS_PROFILING_SESSION_ID": 1}
    )
    assert said("--gpu-core", "--") == said("--cupti", "--") == ""
