"""Logs in the shape of five real incidents. Each expected report is a readable file."""

import pytest

from harness.product import INCIDENTS, analyze, assert_golden, cause, cutriage

MODEL = ["--fact", "model.parameters=1558M", "--fact", "device.memory=32GiB"]
NVPROF = ["--fact", "command=nvprof python resnet.py --dtype float16"]


@pytest.mark.parametrize(
    ("log", "facts", "report", "expected"),
    [
        ("held", [], "held", "gpu-oom.other-process"),
        ("killed", [], "killed", "host-oom.killed"),
        ("two-gpus", [], "two-gpus", None),
        ("large-model", [], "large-model", "gpu-oom"),
        ("large-model", MODEL, "large-model-with-facts", "gpu-oom.capacity"),
        ("power8", [], "power8", "crash.driver"),
        ("power8", NVPROF, "power8-with-nvprof", "profiler.crash"),
    ],
)
def test_the_report_is_the_expected_one(log, facts, report, expected):
    path = INCIDENTS / f"{log}.log"
    assert cause(analyze(*facts, path)) == expected
    assert_golden(INCIDENTS / f"{report}.txt", cutriage("analyze", *facts, path).stdout)
