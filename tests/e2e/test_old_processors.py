"""Vectorscan needs SSE4.2, and cutriage must not."""

import json
import platform
import shutil

import pytest

from harness.product import CUTRIAGE, analyze_text, cause, execute


@pytest.mark.slow
@pytest.mark.parametrize("processor", ["qemu64", "core2duo", "Nehalem"])
def test_an_old_processor_gives_the_same_report(processor):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs x86-64 and qemu-x86_64, which scripts/test --all installs")
    report = analyze_text("[rank1]: step 7 loss=0.5\n[rank1]: CUDA error: out of memory\n")
    assert cause(report) == "gpu-oom"
    command = [CUTRIAGE, "analyze", "--format", "json", "job.log"]
    emulated = execute("qemu-x86_64", "-cpu", processor, *command, timeout=300)
    assert json.loads(emulated.stdout) == report
