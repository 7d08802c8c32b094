"""The samples of PyTorch, JAX and CuPy: silent when healthy, and explained when they fail."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from checks.check import (
    CUTRIAGE,
    JOBS,
    PROGRAMS,
    SAMPLES,
    Bench,
    Check,
    Skipped,
    expect,
    gpu_process,
)

GIB = 1 << 30


@dataclass(frozen=True)
class Sample:
    name: str
    modules: tuple[str, ...]
    # A batch that is too large for a GPU of 1 GiB, though none of its tensors is. None where the
    # host would take too long to load one for a real GPU.
    too_large: int | None
    ranks: int = 1

    def script(self) -> Path:
        return SAMPLES / f"training/{self.name}.py"

    def command(self, bench: Bench) -> list[object]:
        python = bench.python_with(*self.modules)
        if self.ranks == 1:
            # Trainer and JAX would take every GPU.
            first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
            return ["env", f"CUDA_VISIBLE_DEVICES={first}", python, self.script()]
        if bench.machine.gpus < self.ranks:
            raise Skipped(f"it needs {self.ranks} GPUs")
        launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        return [python, *launcher, "--nproc-per-node", self.ranks, self.script()]


TRAINING = [
    Sample("compiled", ("torch", "triton"), 40_000),
    Sample("transformer", ("torch",), 256),
    Sample("hf_trainer", ("torch", "transformers", "accelerate"), 96),
    Sample("lightning_classifier", ("torch", "lightning"), None),
    Sample("convnet", ("torch",), 512),
    Sample("cuda_graph", ("torch",), 40_000),
    Sample("ddp", ("torch",), 40_000, ranks=2),
    Sample("jax_step", ("jax",), 60_000),
]


def users_line(report: dict[str, Any], script: Path) -> str:
    stack = report["diagnoses"][0]["stack"]
    lines = [frame["line"] for frame in stack if frame["file"] == str(script)]
    expect(lines, f"the stack has no line of {script.name}")
    return f"{report['diagnoses'][0]['cause']}, at {script.name}:{lines[0]}"


def without_figures(text: str) -> str:
    """Losses and timings differ between two runs on a GPU."""
    return re.sub(r"-?\d[\d.e+-]*", "0", text)


def healthy(sample: Sample, bench: Bench) -> str:
    command = sample.command(bench)
    bare = bench.working(*command)
    job = bench.watched(*command)
    expect(job.status == 0, f"the job ended with {job.last_words()}")
    expect("cutriage: " not in job.stderr, "cutriage was not silent")
    expect(without_figures(job.stdout) == without_figures(bare.stdout), "its output is different")
    launches = gpu_process(bench.report(job))["launches"]
    expect(launches > 0, "no launch was recorded")
    return f"silent, with the same output; {launches} launches"


def too_large_batch(sample: Sample, bench: Bench) -> str:
    batch = (sample.too_large or 0) * bench.machine.memory // GIB
    command = sample.command(bench)
    if sample.name == "compiled":  # it needs a C compiler
        bench.working(*command, "--steps", 1)
    job = bench.watched(*command, "--steps", 1, "--batch-size", batch)
    report = bench.verdict(job, "gpu-oom.capacity")
    if "torch" in sample.modules:
        classes = {each["class"] for each in gpu_process(report)["devices"][0]["tensors"]}
        expect("weights" in classes, f"the classes of its tensors are {sorted(classes)}")
    return users_line(report, sample.script())


def faulting_profiler(sample: Sample, call: str, bench: Bench) -> str:
    env = {"CUDA_INJECTION64_PATH": PROGRAMS / "libstandin.so", "CUDASIM_PROFILER_FAULT": call}
    job = bench.watched(*sample.command(bench), env=env)
    return users_line(bench.verdict(job, "profiler.crash"), sample.script())


def job_fails(module: str, script: Path, name: str, cause: str, bench: Bench) -> str:
    job = bench.watched(bench.python_with(module), script, name)
    return users_line(bench.verdict(job, cause), script)


def failure(module: str, script: Path, name: str, cause: str) -> Check:
    function = partial(job_fails, module, script, name, cause)
    alone = cause.startswith("gpu-oom")
    return Check(f"{module}.{name}", f"{cause}, with the user's line", function, 60, alone)


def first_nan(name: str, operation: str, phase: str, bench: Bench) -> str:
    script = JOBS / "first_nan.py"
    options = ("--format", "json", "--fail-on", "nan", "--max-runs", 2)
    job = bench.bare(
        CUTRIAGE, "confirm", *options, "--", bench.python_with("torch"), script, name, "cuda"
    )
    expect(job.status == 0, f"confirm ended with {job.last_words()}")
    found = json.loads(job.stdout)["first_nan"]
    expect(found, "the probe found nothing")
    expect(operation in found["operation"] and found["phase"] == phase, f"it found {found}")
    comment = script.read_text().splitlines()[(found["line"] or 1) - 1].partition("#")[2]
    expect(name in comment.split(), f"it blamed line {found['line']}")
    return f"{found['operation']} at line {found['line']}"


def first_nans(bench: Bench) -> str:
    # A simulated GPU computes nothing.
    computes = "import torch; assert torch.full((9,), 2.0, device='cuda').square().sum() == 36"
    bench.working(bench.python_with("torch"), "-c", computes)
    jobs = (
        ("attention", "bmm", "forward"),
        ("root", "SqrtBackward", "backward"),
        ("adam", "addcdiv", "optimizer"),
        ("log", "log", "forward"),
        ("data", "_to_copy", "forward"),
    )
    return "; ".join(first_nan(*job, bench) for job in jobs)


HEALTHY = [
    # JAX takes most of the GPU as it starts.
    Check(
        f"sample.{each.name}",
        "is silent, and prints what it prints bare",
        partial(healthy, each),
        150,
        "jax" in each.modules,
    )
    for each in TRAINING
]
BY_NAME = {each.name: each for each in TRAINING}
FAILING = [
    failure("torch", SAMPLES / "gpu_memory.py", "bad_index", "kernel.assert"),
    failure("cupy", JOBS / "cupy_faults.py", "bad_kernel", "kernel.illegal-address"),
    *(
        Check(
            f"profiler.{name}",
            "a profiler that faults is blamed, with the user's line",
            partial(faulting_profiler, BY_NAME[name], call),
            60,
            name == "jax_step",
        )
        for name, call in (
            ("transformer", "nll_loss_backward:2"),
            ("cuda_graph", "cuGraphLaunch:3"),
            ("jax_step", "cuGraphLaunch:3"),
        )
    ),
    failure("torch", SAMPLES / "gpu_memory.py", "capacity", "gpu-oom.capacity"),
    failure("torch", SAMPLES / "gpu_memory.py", "huge_request", "gpu-oom.huge-request"),
    failure("torch", SAMPLES / "gpu_memory.py", "leak", "gpu-oom.leak"),
    failure("cupy", JOBS / "cupy_faults.py", "capacity", "gpu-oom.capacity"),
    *(
        Check(
            f"oom.{each.name}",
            "too large a batch is gpu-oom.capacity, with the user's line",
            partial(too_large_batch, each),
            120,
            alone=True,
        )
        for each in reversed(TRAINING)
        if each.too_large
    ),
]
FIRST_NAN = Check("nan", "confirm names the first NaN's operation and line", first_nans, 200)
