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


LIBRARY_JOB = """
import sys, torch, traceback
layer = torch.nn.{layer}.cuda()
def loss():
    return layer(torch.ones(4, 8, 8).cuda().requires_grad_()).sum()
class Refuses(torch.autograd.Function):
    forward = staticmethod(lambda context, values: values.clone())
    backward = staticmethod(lambda context, gradient: torch.empty(-1))
try:
    Refuses.apply(torch.ones(1, requires_grad=True)).backward()
except RuntimeError:
    traceback.print_exc()
for step in range(1, 5):
    print(f"step {{step}} loss 0.5", file=sys.stderr)
loss().backward()  # fails
"""


@pytest.mark.parametrize(
    ("layer", "kernel"), [("Linear(8, 8)", "gemm@2"), ("Conv1d(8, 8, 3)", "dgrad")]
)
def test_a_fault_that_a_library_rewords_in_backward_is_at_the_users_line(layer, kernel):
    script = Path("job.py").resolve()
    script.write_text(LIBRARY_JOB.format(layer=layer))
    env = {**simulated(), "CUDASIM_BAD_KERNEL": f"700:{kernel}", "CUDA_LAUNCH_BLOCKING": 1}
    printed = supervised(frameworks.python(), script, env=env).stderr.partition("\ncutriage: ")[0]
    assert "illegal memory access" not in printed
    report = analyze()
    assert cause(report) == "kernel.illegal-address"
    assert f"(job.py:{line_of(script, 'fails')})" in report["diagnoses"][0]["summary"]
