"""The line of PyTorch code that launched a bad kernel, long before its error shows."""

from pathlib import Path

import pytest

from harness import frameworks
from harness.frameworks import simulated
from harness.gpus import failed_process
from harness.product import analyze, cause, flat, supervised
from harness.python_frames import line_of

pytestmark = pytest.mark.slow

JOB = """
import torch
def step(table, rows, labels):
    values = table.gather(1, rows)  # gather
    for _ in range(20):
        values = values.sin()  # sin
    loss = torch.nn.functional.nll_loss(values, labels)  # loss
    loss.backward()
    return loss.item()
rows = torch.zeros(8, 4, dtype=torch.long).cuda()
step(torch.ones(8, 4).cuda().requires_grad_(), rows, rows[:, 0].contiguous())
"""


def run_with(bad_kernel, before=""):
    script = Path("job.py").resolve()
    script.write_text(before + JOB)
    env = {**simulated(), "CUDASIM_BAD_KERNEL": bad_kernel}
    return script, flat(supervised(frameworks.python(), script, env=env).stderr), analyze()


def test_each_kernel_in_doubt_has_its_line_and_those_that_index_come_first():
    script, shown, report = run_with("700:gather")
    assert cause(report) == "kernel.illegal-address"
    kernels = failed_process(report)["pending_kernels"]
    for part, mark in [
        ("gather", "gather"),
        ("sin_kernel", "sin"),
        ("cos_kernel", "sin"),
        ("nll_loss_backward", "loss"),
    ]:
        stack = next(each["stack"] for each in kernels if part in each["name"])
        assert next(each["line"] for each in stack if not each["kind"]) == line_of(script, mark)
    assert (
        f"launched in step (job.py:{line_of(script, 'gather')})"
        in report["diagnoses"][0]["summary"]
    )
    assert "sin_kernel" not in shown.partition("from job.py")[0].rpartition("kernels ")[2]


def test_an_assertion_in_a_loss_names_the_users_call():
    # What the device prints, from aten/src/ATen/native/cuda/Loss.cu. The simulator runs no kernel.
    printed = (
        "Loss.cu:245: nll_loss_forward_reduce_cuda_kernel_2d: block: [0,0,0], thread: [3,0,0] "
        "Assertion `t >= 0 && t < n_classes` failed."
    )
    before = f"import sys; print({printed!r}, file=sys.stderr)"
    script, shown, report = run_with("710:nll_loss_forward", before)
    assert cause(report) == "kernel.assert"
    assert (
        f"launched in step (job.py:{line_of(script, 'loss')})" in report["diagnoses"][0]["summary"]
    )
    assert "labels.min()" in shown
