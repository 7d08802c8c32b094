"""The samples on a real GPU. CUTRIAGE_TORCH names a Python that has a CUDA build of PyTorch."""

import os
import shutil
import statistics

import pytest
from gpus import built, failed_process, pending, suspects
from product import ROOT, SAMPLES, analyze, cause, cutriage, execute, supervised

pytestmark = pytest.mark.gpu
BUILDS = ["toolkit", "static"]


@pytest.fixture(autouse=True)
def _has_gpu():
    done = execute(built(SAMPLES / "kernel_faults_static"))
    if done.returncode != 0:
        pytest.fail(f"--gpu was given, but no GPU works: {done.stderr}", pytrace=False)


def torch_job(name):
    python = os.environ.get("CUTRIAGE_TORCH") or shutil.which("python3")
    if execute(python, "-c", "import torch; torch.ones(1, device='cuda')", timeout=300).returncode:
        pytest.skip(f"{python} has no PyTorch that works on this GPU; set CUTRIAGE_TORCH")
    return [python, ROOT / "samples/gpu_memory.py", name]


def test_running_out_is_capacity_with_nvmls_figures():
    supervised(SAMPLES / "device_oom_toolkit", timeout=300)
    report = analyze()
    assert cause(report) == "gpu-oom.capacity"
    device = failed_process(report)["devices"][0]
    assert device["index"] is not None
    assert 0.5 * device["capacity"] < device["live"] < device["capacity"]


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize(
    ("bug", "expected", "kernel"),
    [
        ("address", "kernel.illegal-address", "scatter<float>"),
        ("half", "kernel.illegal-address", "scatter<__half>"),
        ("assert", "kernel.assert", "check_label"),
    ],
)
def test_a_bad_kernel_is_among_those_listed(build, bug, expected, kernel):
    assert supervised(SAMPLES / f"kernel_faults_{build}", bug).returncode == 1
    report = analyze()
    assert cause(report) == expected
    assert kernel in pending(report)[0][0]
    assert ("fp16" in suspects(report)) == (bug == "half")


@pytest.mark.parametrize("job", ["capacity", "huge_request", "leak"])
def test_pytorch_runs_out(job):
    supervised(*torch_job(job), timeout=300)
    assert cause(analyze()) == "gpu-oom." + job.replace("_", "-")


@pytest.mark.parametrize("options", [[], ["--cupti"]])
def test_torch_profiler_sees_what_it_sees_alone(options):
    command = torch_job("profile")
    alone = execute(*command, timeout=300)
    assert "GPU events: 0" not in alone.stdout
    done = cutriage("run", *options, "--out", "out", "--", *command, timeout=300)
    assert (done.returncode, done.stdout) == (0, alone.stdout)
    assert any("PyTorch's profiler" in note for note in analyze()["notes"])


def test_the_cost_of_a_launch(capsys):
    command = [SAMPLES / "kernel_faults_toolkit", "none", 200_000]
    ways = {
        "bare": lambda: execute(*command),
        "watched": lambda: cutriage("run", "--", *command),
        "with --cupti": lambda: cutriage("run", "--cupti", "--", *command),
    }
    costs = {way: [] for way in ways}
    for _ in range(5):
        for way, start in ways.items():
            done = start()
            assert (done.returncode, done.stderr) == (0, "")
            costs[way].append(float(done.stdout.split()[0]))
    with capsys.disabled():
        for way, values in costs.items():
            print(f"\n{way}: {statistics.median(values):.0f} ns a launch", end="")
