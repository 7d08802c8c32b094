"""The kernels inside a CUDA graph, and captures that go wrong."""

import pytest

from harness.gpus import JOB, failed_process
from harness.product import PROGRAMS, analyze, flat, supervised

BAD_SCATTER = {"CUDASIM_BAD_KERNEL": "700:scatter"}
REST = ("(a CUDA graph)", 1, False)


def in_doubt(scenario, job=JOB, **env):
    done = supervised(job, scenario, env={**BAD_SCATTER, **env})
    report = analyze()
    kernels = failed_process(report)["pending_kernels"]
    listed = [(each["name"], each["launches"], each["in_graph"]) for each in kernels]
    return listed, report["diagnoses"][0]["summary"], flat(done.stderr)


@pytest.mark.parametrize("job", [JOB, PROGRAMS / "gpu_job_static"], ids=["shared", "static"])
def test_a_captured_launch_counts_only_when_its_graph_runs_also_on_a_stream_that_joined(job):
    listed, _, shown = in_doubt("replay_a_capture", job)
    assert listed == [("scatter", 2, True), ("embed", 4, True), ("afterwards", 1, False)]
    assert "embed [4 times, in a graph]" in shown


@pytest.mark.parametrize(
    ("scenario", "kernels", "subject"),
    [
        ("replay_with_a_child", [("scatter", 1, True), ("embed", 1, True)], "A kernel"),
        ("replay_after_many_updates", [("scatter", 1, True)], "Kernel scatter"),
        ("replay_with_a_new_node", [("scatter", 1, True), ("embed", 1, True)], "A kernel"),
        ("replay_with_a_condition", [REST, ("scatter", 1, True)], "A kernel"),
    ],
)
def test_a_kernel_of_a_graph_is_blamed_only_where_it_is_sure_to_be_alone(
    scenario, kernels, subject
):
    listed, summary, _ = in_doubt(scenario)
    assert listed == kernels
    assert summary.startswith(f"{subject} accessed")


def test_a_graph_of_too_many_kinds_of_kernel_says_that_it_has_more():
    listed, _, _ = in_doubt("replay_many_kinds")
    assert (listed[0], len(listed), listed[-1]) == (REST, 256, ("scatter", 1, True))


def test_a_graph_that_the_driver_will_not_describe_stays_in_doubt_as_a_whole():
    listed, summary, _ = in_doubt("replay_with_a_child", CUDASIM_FAULT="cuGraphGetNodes:1:801")
    assert listed == [REST]
    assert summary.startswith("A kernel accessed")


def test_an_allocation_in_a_capture_is_named(watched):
    watched(JOB, "allocate_in_a_capture")
    best = analyze()["diagnoses"][0]
    assert best["cause"] == "kernel.graph-capture"
    assert best["summary"].startswith(
        "cudaMalloc is not allowed while a CUDA graph is being captured"
    )
