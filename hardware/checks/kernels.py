"""Programs in CUDA C++ that fail, with the shared runtime and with the static one."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path

from checks.check import JOBS, PROGRAMS, Bench, Check, expect, gpu_process

FAULTS = {
    "address": ("kernel.illegal-address", "scatter<float>"),
    "half": ("kernel.illegal-address", "scatter<__half>"),
    "assert": ("kernel.assert", "check_label"),
}


def run_out(bench: Bench) -> str:
    report = bench.verdict(bench.watched(PROGRAMS / "device_oom"), "gpu-oom.capacity")
    device = gpu_process(report)["devices"][0]
    expect(device["index"] is not None, "the GPU was not found among NVML's")
    share = device["live"] / device["capacity"]
    expect(0.5 < share < 1, f"the job is said to hold {share:.0%} of the GPU")
    return f"gpu-oom.capacity, with {share:.0%} of GPU {device['index']} live"


def fault(program: str, bug: str, bench: Bench) -> str:
    cause, kernel = FAULTS[bug]
    bench.working(PROGRAMS / program)
    job = bench.watched(PROGRAMS / program, bug)
    expect(job.status == 1, f"the job ended with {job.last_words()}")
    report = bench.verdict(job, cause)
    names = [each["name"] for each in gpu_process(report)["pending_kernels"]]
    expect(names and kernel in (names[0] or ""), f"the kernels in doubt are {names}")
    stack = gpu_process(report)["pending_kernels"][0]["stack"]
    expect(stack and stack[0]["function"] == "main", f"{kernel} was launched from {stack[:1]}")
    is_half = any(suspect["name"] == "fp16" for suspect in report["suspects"])
    expect(is_half == (bug == "half"), f"fp16 is {'' if is_half else 'not '}a suspect")
    return f"{cause}, after {kernel}"


def fault_in_graph(bench: Bench) -> str:
    report = bench.verdict(bench.watched(PROGRAMS / "questions", "graph"), "kernel.illegal-address")
    kernels = gpu_process(report)["pending_kernels"]
    found = sorted((str(each["name"]).split("(")[0], each["in_graph"]) for each in kernels)
    expect(found == [("clear", True), ("write_far", True)], f"the kernels in doubt are {found}")
    return "both kernels of the graph are named"


def broken_capture(bench: Bench) -> str:
    job = bench.watched(PROGRAMS / "questions", "capture")
    return str(bench.verdict(job, "kernel.graph-capture")["diagnoses"][0]["summary"])


def line_from_dump(bench: Bench) -> str:
    env = {"CUDA_COREDUMP_SHOW_PROGRESS": 1}
    job = bench.watched(PROGRAMS / "questions", "fault", options=("--gpu-core",), env=env)
    found = gpu_process(bench.verdict(job, "kernel.illegal-address"))["gpu_fault"]
    expect(found, "the dump was not read")
    lines = (JOBS / "questions.cu").read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(lines) if "void write_far" in text)
    place = (found["kernel"], Path(found["file"] or "").name, found["line"])
    expect(place == ("write_far(float*)", "questions.cu", line), f"the dump gives {found}")
    if "cuda-gdb" in bench.machine.tools:
        dump = next(job.folder.glob("*/gpu-core-*"))
        told = bench.bare(bench.tool("cuda-gdb"), "-nx", "-batch", "-ex", f"target cudacore {dump}")
        for part in (f"Exception: {found['exception']}$", rf"questions\.cu:{line}\b"):
            expect(re.search(part, told.stdout, re.MULTILINE), f"cuda-gdb does not say {part}")
    return f"{found['exception']} at questions.cu:{line}, in thread {found['thread']}"


CHECKS = [
    Check("oom", "filling the GPU is gpu-oom.capacity, with NVML's figures", run_out, alone=True),
    *(
        Check(
            f"kernel.{bug}{name}",
            f"{cause}, with {kernel} in doubt, under the {runtime} runtime",
            partial(fault, program, bug),
        )
        for program, name, runtime in (
            ("kernel_faults", "", "shared"),
            ("kernel_faults_static", ".static", "static"),
        )
        for bug, (cause, kernel) in FAULTS.items()
    ),
    Check("kernel.graph", "the kernels inside a graph are named", fault_in_graph),
    Check("kernel.core", "a GPU core dump gives the kernel and its line", line_from_dump, 60),
    Check("kernel.capture", "cudaMalloc in a capture is kernel.graph-capture", broken_capture),
]
