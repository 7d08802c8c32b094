"""Tensors on the simulated GPU: their classes, their lines, and the bugs they show."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import frameworks
from harness.frameworks import NEWEST_TORCH, OLDEST_TORCH, simulated
from harness.gpus import failed_process, words
from harness.processes import supervising
from harness.product import CUTRIAGE, analyze, cause, cutriage, execute, flat, supervised
from harness.python_frames import PYTHON_PROGRAMS, line_of

pytestmark = pytest.mark.slow

CLASSES, BUGS = PYTHON_PROGRAMS / "tensor_classes.py", PYTHON_PROGRAMS / "tensor_bugs.py"
TWO_RANKS = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"


def by_class(tensors):
    held = Counter()
    for each in tensors:
        held[each["class"]] += each["bytes"]
    return held


@pytest.mark.parametrize(
    ("release", "launcher", "ways"),
    [
        (OLDEST_TORCH, "", "plain pretrained checkpointed"),
        (NEWEST_TORCH, TWO_RANKS, "ddp fsdp2 fsdp1"),
    ],
    ids=["one-gpu", "two-gpus"],
)
def test_totals_are_pytorchs_and_classes_are_those_of_its_objects(release, launcher, ways):
    command = [frameworks.python(release), *launcher.split(), CLASSES, CUTRIAGE, "out"]
    env = simulated(gpus=2 if launcher else 1, memory_mib=4096)
    done = supervised(*command, *ways.split(), env=env, timeout=600)
    assert (done.returncode, "cutriage: " in done.stderr) == (0, False), done.stderr
    moments = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(moments) == 6
    for each in moments:
        truth, device = each["truth"], each["device"]
        held = by_class(device["tensors"])
        assert sum(held.values()) == device["pool"]["allocated"] == truth.pop("allocated")
        assert sum(by_class(device["peak_tensors"]).values()) == truth.pop("peak")
        if each["moment"] == "ddp forward":  # .grad is None, and its bucket stays
            truth["gradients"] = truth["weights"]
        for name, size in truth.items():
            assert held[name] == pytest.approx(size, rel=0.02, abs=65536), (each["moment"], name)


def run_bug(bug, *options, release=NEWEST_TORCH, memory_mib=256, **variables):
    shutil.rmtree("out", ignore_errors=True)
    env = {**simulated(memory_mib=memory_mib), **variables}
    done = supervised(frameworks.python(release), BUGS, bug, *options, env=env, timeout=600)
    return analyze(), flat(done.stderr)


def test_each_bug_is_named_at_its_line_and_has_a_signature_of_its_own():
    signatures = set()
    for bug, expected, said in [
        ("confusions", "leak", "Tensors made in confusions (HERE) are kept from step to step"),
        ("penalty", "leak", "The autograd graph of penalty (HERE) is kept in each step:"),
        ("validate", "leak", "validate (HERE) is kept in each step of evaluation"),
        ("gathered", "leak", "Tensors made in gathered (HERE) are kept"),
        ("no_model", "leak", "Tensors made in no_model (HERE) are kept"),
        ("longer", "capacity", "Step 21 was larger than any before"),
        ("large_model", "capacity", "in the optimizer's first step"),
    ]:
        report, shown = run_bug(bug)
        place = f"{BUGS.name}:{line_of(BUGS, bug)}" if expected == "leak" else ""
        assert cause(report) == f"gpu-oom.{expected}", shown
        assert said.replace("HERE", place) in report["diagnoses"][0]["summary"], shown
        advice = words(report["diagnoses"][0])
        assert ("no_grad" in advice) == (bug == "validate")
        assert ("batch" in advice) == (bug == "longer")
        assert not re.search("FSDP|shard", advice)
        signatures.add(report["signature"])
    assert len(signatures) == 7


TWO_LEAKS = """
import sys, torch
kept = []
while True:
    samples = torch.ones(1 << 20, device="cuda")
    if sys.argv[1] == "sums":
        kept.append(samples + 2)
    else:
        kept.append(samples.exp())
"""


def test_leaks_on_two_lines_of_one_function_differ_and_an_edit_changes_neither():
    def signature(source, bug):
        Path("job.py").write_text(source)
        shutil.rmtree("out", ignore_errors=True)
        done = supervised(frameworks.python(), "job.py", bug, env=simulated(memory_mib=256))
        Path("job.py").unlink()
        report = analyze()
        assert cause(report) == "gpu-oom.leak", done.stderr
        return report["signature"]

    edited = "import os\n" + TWO_LEAKS.replace("samples + 2)", "samples+0.5)  # less")
    assert signature(TWO_LEAKS, "sums") == signature(edited, "sums") != signature(edited, "exp")


def test_one_large_pass_from_another_line_is_named_and_an_unread_stack_begins_no_step():
    report, shown = run_bug("unreadable")
    place = f"scored ({BUGS.name}:{line_of(BUGS, 'scored')})"
    assert f"that training does not make builds an autograd graph, in {place}" in shown
    assert "If that call only evaluates, run it under torch.no_grad()" in shown
    device = failed_process(report)["devices"][0]
    # That layer's output has no stack. The four steps of training and the pass are one step each.
    assert sum(each["bytes"] for each in device["tensors"] if not each["stack"]) >= 20_000 * 512 * 4
    assert device["pool"]["step"] == 5


def test_the_estimated_batch_fits_and_one_15_percent_larger_does_not():
    signatures, estimates = set(), []
    for size, phase in (6000, "forward"), (4000, "backward"):
        report, shown = run_bug("steady", "--batch-size", size)
        device = failed_process(report)["devices"][0]
        assert (cause(report), device["pool"]["phase"]) == ("gpu-oom.capacity", phase)
        rows = re.findall(r"([\d.]+) (MiB|KiB|bytes) +\d+% ", shown)
        units = {"MiB": 1, "KiB": 2**-10, "bytes": 2**-20}
        assert sum(float(size) * units[unit] for size, unit in rows) == pytest.approx(256, abs=2)
        estimates.append(int(re.search(r"a batch of (\d+) should fit", shown)[1]))
        signatures.add(report["signature"])
    assert len(signatures) == 1
    Path("out").rename("large")
    report, shown = run_bug("steady", "--batch-size", 24000)
    assert "had called 50% of the modules with weights" in shown
    assert "should fit" not in shown
    # The width comes from the bias, whose block is rounded up to 512 bytes.
    assert f"with {24000 * 4096 * 4 >> 20} MiB of logits" in shown
    estimates.append(int(re.search(r"a batch of about (\d+) may fit", shown)[1]))
    assert report["signature"] in signatures
    assert not run_bug("steady", "--batch-size", max(estimates))[0]["failed"]
    Path("out").rename("small")
    assert run_bug("steady", "--batch-size", int(min(estimates) / 0.85))[0]["failed"]
    compared = json.loads(cutriage("compare", "small", "large", "--format", "json").stdout)
    assert {"gpu-tensors"} <= {each["kind"] for each in compared["differences"]}, compared
    page = cutriage("analyze", "large", "--format", "html").stdout
    assert "Tensors on GPU 0" in page


@pytest.mark.parametrize("release", [OLDEST_TORCH, NEWEST_TORCH])
def test_gradients_go_to_their_forward_line_and_outlive_a_kill(release):
    report, _ = run_bug("killed", release=release)
    device = report["processes"][0]["devices"][0]
    gradients = [each for each in device["tensors"] if each["class"] == "gradients"]
    lines = {next(at["line"] for at in each["stack"] if not at["kind"]) for each in gradients}
    assert lines == {line_of(BUGS, "killed")}
    assert sum(each["count"] for each in gradients) == 12
    assert (device["pool"]["step"], len(device["pool"]["history"])) == (5, 4)


def test_graphs_private_pools_are_apart_from_what_is_unused():
    report, shown = run_bug("graphs", memory_mib=320)
    idle = int(re.search(r"idle (\d+)", shown)[1])
    assert failed_process(report)["devices"][0]["pool"]["idle_in_graphs"] == idle
    assert f"CUDA graphs hold {idle >> 20} MiB" in report["diagnoses"][0]["summary"]
    assert f"{idle >> 20} MiB 79% held for CUDA graphs" in shown


def test_tensorflows_totals_classes_and_leak():
    # TensorFlow takes no GPU unless it can load these, though the job calls none of them.
    Path("unused").mkdir()
    for name in "libcufft.so.11", "libcusolver.so.11", "libcusparse.so.12":
        execute("cc", "-shared", "-x", "c", "/dev/null", "-o", f"unused/{name}")
    env = {**simulated(memory_mib=512), "LD_LIBRARY_PATH": Path("unused").resolve()}
    job = PYTHON_PROGRAMS / "tensorflow_leak.py"
    done = supervised(frameworks.python("tensorflow"), job, CUTRIAGE, "out", env=env, timeout=600)
    moments = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(moments) == 2, done.stderr[-3000:]
    for each in moments:
        pool, held = each["device"]["pool"], by_class(each["device"]["tensors"])
        assert {"current": pool["allocated"], "peak": pool["peak"]} == each["counted"]
        for name, size in each["truth"].items():
            # BFC splits a chunk only if it is twice what is asked for.
            assert size <= held[name] < 2 * size, name
    report = analyze()
    assert cause(report) == "gpu-oom.leak"
    assert f"{job.name}:{line_of(job, 'leak')}" in report["diagnoses"][0]["summary"]
    assert ".numpy()" in words(report["diagnoses"][0])
    assert report["survived"] == []


def test_another_back_end_falls_back_with_a_note():
    other = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    report, shown = run_bug("steady", "--batch-size", 6000, **other)
    assert cause(report).startswith("gpu-oom")
    assert "PyTorch's tensors were not recorded" in shown
    assert failed_process(report)["devices"][0]["tensors"] == []


LIVING_LEAK = """
import sys, torch
model, kept = torch.nn.Linear(64, 4096).cuda(), []
for step in range(50):
    kept.append(model(torch.empty(256, 64).cuda()))
    kept[-1].sum().backward()
print("leaked", flush=True)
sys.stdin.read()
"""


def test_a_living_job_is_warned_once_and_a_dump_names_the_line():
    Path("job.py").write_text(LIVING_LEAK)
    command = ["run", "--out", "out", "--", frameworks.python(), "job.py"]
    with supervising(*command, env=simulated(memory_mib=256)) as run:
        assert run.stdout.readline() == "leaked\n"
        warning = next(line for line in run.stderr if "warning: tensors" in line)
        assert re.search(r"tensors kept on GPU 0 have grown by \d+ MiB in \d+ steps", warning)
        dumped = cutriage("dump", run.pid).stdout
        assert re.search(r"196 MiB +kept +job.py:5 +49 tensors", dumped), dumped
        assert "warning: tensors" not in run.communicate(timeout=60)[1]
    assert run.returncode == 0


PROFILED = """
import torch
from torch.profiler import profile
class Fails(torch.autograd.Function):
    forward = staticmethod(lambda context, values: values * 2)
    backward = staticmethod(lambda context, gradient: 1 / 0)
values = torch.ones(1000, device="cuda", requires_grad=True)
with profile(activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True) as profiler:
    (values * 2).sum().backward()
print([(each.name, each.device_memory_usage) for each in profiler.events()])
try: Fails.apply(values).sum().backward()
except ZeroDivisionError as error: print(error)
"""


def test_the_profilers_memory_events_and_errors_of_backward_are_as_they_were():
    command = [frameworks.python(), "-c", PROFILED]
    bare, watched = execute(*command, env=simulated()), supervised(*command, env=simulated())
    assert re.search(r"'aten::mul', 4096\).*\ndivision by zero", bare.stdout), bare.stderr
    assert (watched.returncode, watched.stdout) == (0, bare.stdout)
