"""cutriage confirm's probe for the first NaN, on real PyTorch and JAX on the CPU."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harness import frameworks
from harness.confirming import confirm, experiment
from harness.product import ROOT, cause_and_confidence, execute

JOBS = ROOT / "hardware/jobs/first_nan.py"
ON_CPU = {**frameworks.OFFLINE, "OMP_NUM_THREADS": 1, "JAX_PLATFORMS": "cpu"}


def comment_at(found):
    return Path(found["file"]).read_text().splitlines()[found["line"] - 1].partition("#")[2].split()


# One process for all the jobs, since importing torch is most of the cost.
EVERY_JOB = """
import contextlib, dataclasses, json, runpy, sys, torch
import cutriage_nan_record as record
train = runpy.run_path(sys.argv[1])["train"]
found = {}
for name in sys.argv[2:]:
    torch.utils._python_dispatch._get_current_dispatch_mode().tracer.__init__()
    record.report(None)
    with contextlib.suppress(FloatingPointError):
        train(name, "cpu")
    found[name] = record.reported and dataclasses.asdict(record.reported)
assert not record.notes
assert torch.compile(torch.sin, fullgraph=True)(torch.zeros(1)) == 0
print(json.dumps([found, record.notes]))
"""
ORIGINS = {
    "attention": ("bmm", "forward", "float16", "range", "1 (Attention)", 3),
    "masked_row": ("_softmax", "forward", "float32", "masked", "1 (Attention)", 0),
    "root": ("div in SqrtBackward0", "backward", "float32", "zero", "", 3),
    # The scaler takes 24 steps to come down to 1.
    "scaled_root": ("div in SqrtBackward0", "backward", "float32", "zero", "", 24),
    "adam": ("_foreach_addcdiv_", "optimizer", "float16", "epsilon", "", 0),
    "log": ("log", "forward", "float32", "zero", "", 3),
    "raised": ("log", "forward", "float32", "zero", "", 3),
    "data": ("addmm", "forward", "float32", "data", "0 (Linear)", 3),
}


@pytest.mark.slow
def test_the_probe_names_each_faults_operation_and_line_and_none_for_a_healthy_job():
    env = {**ON_CPU, "PYTHONPATH": shutil.copytree(ROOT / "confirm/nan", Path.cwd() / "probe")}
    names = [*ORIGINS, "healthy", "skipped"]
    done = execute(frameworks.python(), "-c", EVERY_JOB, JOBS, *names, env=env)
    assert done.returncode == 0, done.stderr
    found, notes = json.loads(done.stdout.splitlines()[-1])
    assert (found.pop("healthy"), found.pop("skipped")) == (None, None)
    keys = ("operation", "phase", "dtype", "reason", "module", "step")
    assert {name: tuple(each[key] for key in keys) for name, each in found.items()} == ORIGINS
    assert [name for name, each in found.items() if name not in comment_at(each)] == []
    assert found["attention"]["finite_in"] == ["bfloat16", "float32"]
    assert len(notes) == 1
    assert "turned torch.compile off" in notes[0]


# Rank 0 gets its NaN from rank 1, with the gradients.
TWO_RANKS = """
import torch, torch.distributed as dist
dist.init_process_group("gloo")
weight = torch.ones(4, requires_grad=True)
for step in range(8):
    scale = 0.0 if (step, dist.get_rank()) == (2, 1) else 1.0
    loss = (weight * scale).sqrt().sum()  # here
    loss.backward()
    dist.all_reduce(weight.grad)
    weight.data -= 0.01 * weight.grad
    weight.grad = None
    print(f"step {step} loss {loss.item()}", flush=True)
dist.barrier()
dist.destroy_process_group()
"""


@pytest.mark.slow
def test_under_torchrun_the_rank_that_made_the_nan_is_named():
    Path("train.py").write_text(TWO_RANKS)
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command = [frameworks.python(), *launcher, "--nproc-per-node", 2, "train.py"]
    report = confirm("--fail-on", "nan", "--max-runs", 2, "--", *command, env=ON_CPU)
    found = report["first_nan"]
    assert (found["operation"], found["rank"], found["step"]) == ("div in SqrtBackward0", 1, 2)
    assert comment_at(found) == ["here"]
    assert cause_and_confidence(report) == ("app.nan", "certain")
    assert "train.py:7, in step 2 of rank 1" in report["diagnoses"][0]["summary"]


@pytest.mark.slow
def test_jax_is_asked_with_its_own_switch():
    Path("train.py").write_text("""
import jax.numpy as jnp
for step in range(6):
    loss = jnp.log(1.5 - step)  # here
    print(f"step {step} loss {loss}")
""")
    command = [frameworks.python("jax"), "train.py"]
    found = confirm("--fail-on", "nan", "--max-runs", 2, "--", *command, env=ON_CPU)["first_nan"]
    assert (found["operation"], found["reason"], comment_at(found)) == ("log", "jax", ["here"])


def test_a_nan_that_is_only_printed_is_probed_and_the_jobs_sitecustomize_still_runs():
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("MARK = 'own'")
    Path("train.py").write_text("""
import sitecustomize, sys
print(sitecustomize.MARK, "cutriage_nan_record" in sys.modules, file=open("runs", "a"))
for step in range(6):
    print(f"step {step} loss {0.5 if step < 2 else 'nan'}")
""")
    report = confirm("--out", "out", "--", "env", "PYTHONPATH=own", sys.executable, "train.py")
    assert Path("runs").read_text().splitlines() == ["own False"] * 2 + ["own True", "own False"]
    assert report["first_nan"] is None
    assert cause_and_confidence(report) == ("app.nan", "likely")
    assert "saw no loss or weight go bad" in experiment(report, "nan")["detail"]
    assert any("loaded into no PyTorch process" in note for note in report["notes"])
    assert not list(Path("out").rglob("*.py"))
