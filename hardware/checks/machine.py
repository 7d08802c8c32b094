"""What this machine has: its GPUs, its Pythons with their frameworks, and NVIDIA's tools."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HOME = Path(__file__).resolve().parents[1]
TOOLS = ("nsys", "ncu", "compute-sanitizer", "nvidia-smi", "dmesg")
FRAMEWORKS = ("torch", "transformers", "accelerate", "lightning", "triton", "jax", "cupy")
FIND_FRAMEWORKS = f"""
import importlib.util
print(*(name for name in {FRAMEWORKS} if importlib.util.find_spec(name)))
"""


class NoGpu(Exception):
    pass


@dataclass(frozen=True)
class Machine:
    gpus: int
    model: str
    memory: int  # of the first GPU, in bytes
    cuda_version: int  # of the driver, like CUDA_VERSION
    pythons: dict[str, list[str]]
    tools: dict[str, str]
    environment: dict[str, str]  # for every job
    on_gpu: set[tuple[str, str]] = field(
        default_factory=set
    )  # each Python and framework seen there

    def describe(self) -> str:
        cuda = f"{self.cuda_version // 1000}.{self.cuda_version % 1000 // 10}"
        lines = [f"{self.gpus} x {self.model}, {self.memory >> 20} MiB, driver for CUDA {cuda}"]
        lines += [f"{python}: {', '.join(has)}" for python, has in self.pythons.items() if has]
        return "\n".join(lines)


def output_of(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=30, check=False)


def find_pythons(named: list[str]) -> dict[str, list[str]]:
    usual = [os.environ.get("CUTRIAGE_TORCH", ""), sys.executable, "python3", "python"]
    paths = (shutil.which(name) for name in [*named, *usual])
    # A link must stay as it is, since that is what makes a virtual environment.
    pythons = dict.fromkeys(str(Path(path).absolute()) for path in paths if path)
    return {python: output_of(python, "-c", FIND_FRAMEWORKS).stdout.split() for python in pythons}


def find_machine(named_pythons: list[str], caches: Path) -> Machine:
    try:
        asked = output_of(sys.executable, str(HOME / "jobs/ask_driver.py"), "devices")
    except subprocess.TimeoutExpired as error:
        raise NoGpu("the driver did not answer") from error
    if asked.returncode != 0:
        raise NoGpu(asked.stderr.strip().rpartition("\n")[2])
    folders = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/local/cuda/bin"])
    environment = {
        **os.environ,
        "TORCHINDUCTOR_CACHE_DIR": str(caches / "inductor"),
        "TRITON_CACHE_DIR": str(caches / "triton"),
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    return Machine(
        **json.loads(asked.stdout),
        pythons=find_pythons(named_pythons),
        tools={name: path for name in TOOLS if (path := shutil.which(name, path=folders))},
        environment=environment,
    )
