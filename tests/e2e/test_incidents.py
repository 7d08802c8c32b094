"""Logs in the shape of five real incidents. Each expected report is a readable file."""

from pathlib import Path

import pytest
from product import analyze, assert_golden, cause, cutriage

LOGS = Path(__file__).parent / "incidents"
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
    assert cause(analyze(*facts, LOGS / f"{log}.log")) == expected
    assert_golden(LOGS / f"{report}.txt", cutriage("analyze", *facts, LOGS / f"{log}.log").stdout)
