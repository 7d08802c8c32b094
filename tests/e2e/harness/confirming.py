"""Runs cutriage confirm on small shell jobs, and reads its experiments."""

from pathlib import Path

from harness.gpus import PROFILER
from harness.product import SAMPLES, cutriage, parsed

LOOP = SAMPLES / "training_loop"
CAFFE2 = ["--dtype", "float16", "--caffe2_cuda_memory_pool", "cnmem"]
# Starts each job script: logs the run in ./runs, and defines functions that print progress or fail.
PRELUDE = """#!/bin/bash
echo "$@" >>runs
steps() { for ((i = 1; i <= $1; ++i)); do echo "step $i loss 0.5"; done; }
for_ever() { for ((i = 1; ; ++i)); do echo "step $i loss 0.5"; sleep 0.002; done; }
die() { echo "$1" >&2; exit 1; }
"""


def script(body, name="job"):
    Path(name).write_text(PRELUDE + body + "\n")
    Path(name).chmod(0o755)
    return f"./{name}"


def nvprof(body):
    """Takes flags as nvprof does, and attaches the stand-in profiler."""
    attach = f"export CUDA_INJECTION64_PATH={PROFILER['CUDA_INJECTION64_PATH']}"
    return script(f'while [[ $1 == -* ]]; do shift; done\n{attach}\n{body}\nexec "$@"', "nvprof")


def runs_made():
    return len(Path("runs").read_text().splitlines()) if Path("runs").exists() else 0


def confirm(*arguments, **options):
    done = cutriage("confirm", "--format", "json", *arguments, timeout=600, **options)
    assert done.returncode == 0, done.stderr
    return parsed(done.stdout)


def verdicts(report):
    return {each["suspect"]: each["verdict"] for each in report["experiments"]}


def experiment(report, suspect):
    return next(each for each in report["experiments"] if each["suspect"] == suspect)
