"""What a check is, and what it can do: run jobs in a folder of its own, within its time."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checks.machine import HOME, Machine

CUTRIAGE = HOME / "bin/cutriage"
PROGRAMS = HOME / "programs"
SAMPLES = HOME / "samples"
JOBS = HOME / "jobs"
USE_GPU = {
    "torch": "import torch; torch.zeros(1, device='cuda')",
    "jax": "import jax; jax.devices('cuda')",
    "cupy": "import cupy; cupy.zeros(1)",
}


class Failed(Exception):
    """cutriage did something wrong."""


class Skipped(Exception):
    """This machine lacks something, which the text names."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


@dataclass(frozen=True)
class Check:
    name: str
    about: str
    # Returns what it found, for the table.
    function: Callable[[Bench], str]
    seconds: int = 30
    # It fills the GPU or measures time, so no other check may run beside it.
    alone: bool = False


@dataclass(frozen=True)
class Job:
    status: int
    stdout: str
    stderr: str
    folder: Path  # of its recording, if it was watched

    def last_words(self) -> str:
        lines = (self.stderr.strip() or self.stdout.strip()).splitlines()
        # Advice may follow an exception.
        lines = [line for line in lines if re.match(r"[\w.]*Error: ", line)] or lines
        return f"status {self.status}" + (f": {lines[-1][:150]}" if lines else "")


@dataclass
class Bench:
    machine: Machine
    folder: Path
    deadline: float
    started: int = 0

    @contextlib.contextmanager
    def start(
        self, *command: object, env: Mapping[str, object] | None = None
    ) -> Iterator[tuple[subprocess.Popen[bytes], Path]]:
        """Gives the process, and the stem of its output's files. Its group ends with the block."""
        self.started += 1
        stem = self.folder / f"job-{self.started}"
        words = [str(word) for word in command]
        extra = {name: str(value) for name, value in (env or {}).items()}
        stem.with_suffix(".json").write_text(json.dumps({"command": words, "env": extra}))
        with stem.with_suffix(".out").open("w") as out, stem.with_suffix(".err").open("w") as err:
            process = subprocess.Popen(
                words,
                cwd=self.folder,
                env={**self.machine.environment, **extra},
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        try:
            yield process, stem
        finally:
            end_group(process)

    def bare(self, *command: object, env: Mapping[str, object] | None = None) -> Job:
        with self.start(*command, env=env) as (process, stem):
            status = process.wait(max(self.deadline - time.monotonic(), 0))
        out, err = (stem.with_suffix(end).read_text(errors="replace") for end in (".out", ".err"))
        return Job(status, out, err, stem)

    def working(self, *command: object, env: Mapping[str, object] | None = None) -> Job:
        """A healthy job without cutriage. If that fails, there is nothing to check."""
        job = self.bare(*command, env=env)
        if job.status != 0:
            raise Skipped(f"the job fails without cutriage, with {job.last_words()}")
        return job

    def watcher(self, *options: object) -> list[object]:
        """The words that have the next job watched."""
        return [CUTRIAGE, "run", "--out", f"job-{self.started + 1}", *options, "--"]

    def watched(
        self,
        *command: object,
        options: tuple[str, ...] = (),
        env: Mapping[str, object] | None = None,
    ) -> Job:
        return self.bare(*self.watcher(*options), *command, env=env)

    def report(self, job: Job) -> dict[str, Any]:
        analysis = self.bare(CUTRIAGE, "analyze", "--format", "json", job.folder)
        expect(analysis.status == 0, f"analyze ended with {analysis.last_words()}")
        report: dict[str, Any] = json.loads(analysis.stdout)
        return report

    def verdict(self, job: Job, cause: str) -> dict[str, Any]:
        """The report, which must give that cause."""
        report = self.report(job)
        expect(report["diagnoses"], f"no diagnosis, after {job.last_words()}")
        best = report["diagnoses"][0]
        expect(best["cause"] == cause, f"{best['cause']} rather than {cause}: {best['summary']}")
        return report

    def python_with(self, *modules: str) -> str:
        for python, has in self.machine.pythons.items():
            if set(modules) <= set(has):
                return self.with_gpu(python, modules[0])
        raise Skipped(f"no Python here has {' and '.join(modules)}; name one with --python")

    def with_gpu(self, python: str, module: str) -> str:
        """On the CPU, a batch that is meant to overfill the GPU would fill the host instead."""
        if (python, module) not in self.machine.on_gpu:
            job = self.bare(python, "-c", USE_GPU[module])
            if job.status != 0:
                raise Skipped(f"{module} cannot use the GPU: {job.last_words()}")
            self.machine.on_gpu.add((python, module))
        return python

    def tool(self, name: str) -> str:
        if name not in self.machine.tools:
            raise Skipped(f"{name} is not on the PATH")
        return self.machine.tools[name]


def end_group(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM comes first, since a launcher's workers lead groups of their own."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(3)
    if process.stdin:
        process.stdin.close()


def gpu_process(report: dict[str, Any]) -> dict[str, Any]:
    """The one that failed first, or else the one that launched the most kernels."""
    failed = (report["first_failure"] or {}).get("pid")
    users: list[dict[str, Any]] = [each for each in report["processes"] if each["cuda_calls"]]
    expect(users, "no CUDA call was recorded")
    return max(users, key=lambda each: (each["pid"] == failed, each["launches"]))
