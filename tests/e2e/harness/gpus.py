"""The simulated GPUs, and jobs that run on them."""

import contextlib
import re
import subprocess
from pathlib import Path

import pytest

from harness.product import BUILD, CUDASIM, PROGRAMS, environment_with

JOB = PROGRAMS / "gpu_job"
PROFILER = {"CUDA_INJECTION64_PATH": CUDASIM / "libstandin.so"}


def machine(**settings):
    """Variables for a machine with NVML, whose GPUs the processes of this test share."""
    state = Path("gpus").resolve()
    state.mkdir(exist_ok=True)
    own = {f"CUDASIM_{name.upper()}": value for name, value in settings.items()}
    return {"LD_LIBRARY_PATH": CUDASIM, "CUDASIM_STATE": state, **own}


@contextlib.contextmanager
def held(env, command=(JOB, "hold")):
    """Keeps another process holding most of a GPU's memory for the length of the block."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=environment_with(env), **pipes) as holder:
        assert holder.stdout.readline().startswith(b"holding")
        yield holder


def built(path):
    if not path.exists():
        pytest.skip(f"{path.name} is built only where there is a CUDA toolkit")
    return path


def toolkit_headers():
    built(BUILD / "samples/device_oom_toolkit")
    cache = (BUILD / "CMakeCache.txt").read_text()
    return Path(re.search(r"CUDAToolkit_BIN_DIR:PATH=(.*)", cache)[1]).parent / "include"


def failed_process(report):
    pid = report["first_failure"]["pid"]
    return next(process for process in report["processes"] if process["pid"] == pid)


def pending(report):
    return [
        (kernel["name"], kernel["precision"], kernel["launches"])
        for kernel in failed_process(report)["pending_kernels"]
    ]


def words(diagnosis):
    evidence = [quote["text"] for quote in diagnosis["evidence"]]
    return " ".join([diagnosis["summary"], *evidence, *diagnosis["fixes"]])


def suspects(report):
    return {suspect["name"]: suspect["why"] for suspect in report["suspects"]}
