"""Programs in CUDA C++ that fail, with the shared runtime and with the static one."""

from __future__ import annotations

import json
import re
from functools import partial
from pathlib import Path

from checks.check import CUTRIAGE, JOBS, PROGRAMS, Bench, Check, expect, gpu_process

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
    line = line_with("void write_far", JOBS / "questions.cu")
    place = (found["kernel"], Path(found["file"] or "").name, found["line"])
    expect(place == ("write_far(float*)", "questions.cu", line), f"the dump gives {found}")
    if "cuda-gdb" in bench.machine.tools:
        dump = next(job.folder.glob("*/gpu-core-*"))
        told = bench.bare(bench.tool("cuda-gdb"), "-nx", "-batch", "-ex", f"target cudacore {dump}")
        for part in (f"Exception: {found['exception']}$", rf"questions\.cu:{line}\b"):
            expect(re.search(part, told.stdout, re.MULTILINE), f"cuda-gdb does not say {part}")
    return f"{found['exception']} at questions.cu:{line}, in thread {found['thread']}"


def located(bench: Bench, wanted: str, *command: object) -> str:
    job = bench.bare(CUTRIAGE, "confirm", "--format", "json", "--max-runs", 6, "--", *command)
    expect(job.status == 0, f"confirm ended with {job.last_words()}")
    report = json.loads(job.stdout)
    said = report["confirmation"]["summary"]
    expect(re.search(wanted, said), f"confirm says: {said}")
    ways = [each["rule"] for each in report["experiments"] if each["suspect"] == "kernel"]
    return f"{said.partition('. ')[2]} It took {', '.join(ways)}."


def line_with(text: str, source: Path) -> int:
    return 1 + next(i for i, line in enumerate(source.read_text().splitlines()) if text in line)


def confirm_source_line(bench: Bench) -> str:
    line = line_with("void write_far", JOBS / "questions.cu")
    wanted = rf"kernel write_far, at questions\.cu:{line}\b"
    return located(bench, wanted, PROGRAMS / "questions", "fault")


def confirm_launching_line(bench: Bench) -> str:
    script = JOBS / "late_fault.py"
    line = line_with("# the bad launch", script)
    wanted = rf"kernel \S.*, launched in <module> \(late_fault\.py:{line}\)"
    return located(bench, wanted, bench.python_with("torch"), script)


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
    Check("kernel.confirm", "confirm gives a kernel's source line", confirm_source_line, 90),
    Check("torch.confirm", "confirm gives a kernel's launching line", confirm_launching_line, 150),
    Check("kernel.capture", "cudaMalloc in a capture is kernel.graph-capture", broken_capture),
]
