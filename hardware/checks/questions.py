"""What only a real driver can tell. A check fails if the answer shows cutriage to be wrong."""

from __future__ import annotations

import json
import platform
import re
import sys
import time
from typing import Any

from checks.check import JOBS, PROGRAMS, SAMPLES, Bench, Check, Job, Skipped, expect, gpu_process

QUESTIONS = PROGRAMS / "questions"
MIB = 1 << 20


def with_cupti() -> dict[str, object]:
    """A machine with only a driver has no CUPTI for the back end to load."""
    return {"LD_PRELOAD": next(PROGRAMS.glob("libcupti.so.*")).name, "LD_LIBRARY_PATH": PROGRAMS}


def figures(job: Job) -> dict[str, float]:
    """The lines `name number` that a job printed."""
    found = re.findall(r"^(\w+) (-?[\d.]+)$", job.stdout, re.MULTILINE)
    expect(found, f"the job printed no figure, and ended with {job.last_words()}")
    return {name: float(value) for name, value in found}


def ask_nvml(bench: Bench) -> dict[str, Any]:
    job = bench.bare(sys.executable, JOBS / "ask_driver.py", "nvml")
    if job.status != 0:
        raise Skipped(f"NVML does not work: {job.last_words()}")
    answers: dict[str, Any] = json.loads(job.stdout)
    return answers


def gpu_core(bench: Bench) -> str:
    job = bench.watched(QUESTIONS, "fault", options=("--gpu-core",))
    expect(job.status != 0, "the job ran on after an illegal access")
    sizes = [core.stat().st_size for core in job.folder.glob("*/gpu-core-*")]
    expect(sizes, "the driver wrote no dump")
    got_error = "illegal memory access" in job.stderr
    bench.verdict(job, "kernel.illegal-address")
    ending = "got error 700" if got_error else "was ended by the driver"
    return f"the job {ending}, and the dump has {sizes[0]} bytes"


def health_after_a_fault(bench: Bench) -> str:
    ask_nvml(bench)
    # The first process holds the GPU for long enough that the supervisor listens to it.
    # The machine may have no shell.
    script = (
        "import subprocess, sys, time\n"
        "with subprocess.Popen([sys.argv[1], 'hold'], stdin=subprocess.PIPE):\n"
        "    time.sleep(5)\n"
        "    status = subprocess.call([sys.argv[1], 'fault'])\n"
        "    time.sleep(2)\n"
        "sys.exit(status)"
    )
    job = bench.watched(sys.executable, "-c", script, QUESTIONS)
    bench.verdict(job, "kernel.illegal-address")
    samples = json.loads(next(job.folder.glob("*/gpus.json")).read_text())
    last = samples["looks"][-1]
    expect(len(samples["looks"]) > 1 and last["gpus"], "NVML gave no sample after the failure")
    counts = [(gpu["ecc_errors"], gpu["remapped_rows"]) for gpu in last["gpus"]]
    xids = sorted({each["code"] for each in samples["xids"]})
    return f"Xids heard: {xids or 'none'}; ECC errors and remapped rows (-1 for unknown): {counts}"


def sandbox_and_pids(bench: Bench) -> str:
    tools = bench.machine.tools
    log = bench.bare(tools["dmesg"]).stdout if "dmesg" in tools else ""
    is_gvisor = "gVisor" in log or platform.release() == "4.4.0"
    if "nvidia-smi" in tools:
        bench.bare(tools["nvidia-smi"], "--query")
    with bench.start(QUESTIONS, "hold") as first, bench.start(QUESTIONS, "hold") as second:
        holders = (first, second)
        while not all(stem.with_suffix(".out").read_text() for _, stem in holders):
            expect(time.monotonic() < bench.deadline, "the two holders did not start")
            time.sleep(0.05)
        pids = [pid for gpu in ask_nvml(bench)["gpus"] for pid, _ in gpu["processes"]]
        report = bench.report(bench.watched(PROGRAMS / "device_oom"))
    ours = sorted(process.pid for process, _ in holders)
    sharers = gpu_process(report)["devices"][0]["other_processes"]
    answer = (
        f"{'gVisor' if is_gvisor else 'Linux ' + platform.release()}; "
        f"NVML gives pids {sorted(pids)} for {ours}; the report has {len(sharers)} other processes"
    )
    expect(len(sharers) >= min(len(pids), 2), answer)
    return answer


def launches_that_nsys_sees(bench: Bench, command: list[object]) -> int:
    nsys = bench.tool("nsys")
    quiet = ["--trace=cuda", "--sample=none", "--cpuctxsw=none"]
    bench.working(nsys, "profile", *quiet, "--output=trace", *command, "wait")
    table = bench.working(nsys, "stats", "-r", "cuda_gpu_kern_sum", "-f", "csv", "trace.nsys-rep")
    return sum(map(int, re.findall(r"^[\d.]+,\d+,(\d+),", table.stdout, re.MULTILINE)))


def unseen_launches(bench: Bench) -> str:
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    ranks = ["--nproc-per-node", min(bench.machine.gpus, 2)]
    command = [bench.python_with("torch"), *launcher, *ranks, JOBS / "many_libraries.py"]

    def count(job: Job) -> tuple[int, dict[str, Any]]:
        expect(job.status == 0, f"the job ended with {job.last_words()}")
        report = bench.report(job)
        return sum(each["launches"] for each in report["processes"]), report

    ours, report = count(bench.watched(*command))
    theirs = {"CUPTI": count(bench.watched(*command, options=("--cupti",)))[0]}
    if "nsys" in bench.machine.tools:
        theirs["nsys"] = launches_that_nsys_sees(bench, command)
    last = gpu_process(report)["pending_kernels"]
    unnamed = sum(each["launches"] for each in last if each["name"] is None)
    answer = (
        f"{ours} launches by the hooks, {', '.join(f'{n} by {who}' for who, n in theirs.items())}; "
        f"{unnamed} of the last {sum(each['launches'] for each in last)} have no name"
    )
    expect(set(theirs.values()) == {ours} and last and unnamed == 0, answer)
    return answer


def real_stall(bench: Bench) -> str:
    start = time.monotonic()
    job = bench.watched(QUESTIONS, "stall", options=("--hang-timeout", "3s"))
    seconds = time.monotonic() - start
    expect(job.status == 124, f"the job ended with {job.last_words()}")
    bench.verdict(job, "job.hang")
    return f"a kernel that spins is ended as job.hang after {seconds:.0f} s, for a timeout of 3 s"


def cupti_after_a_fault(bench: Bench) -> str:
    job = bench.watched(QUESTIONS, "fault", options=("--cupti",), env=with_cupti())
    report = bench.verdict(job, "kernel.illegal-address")
    for note in report["notes"]:
        if note.startswith("--cupti did nothing"):
            raise Skipped(note)
    kernels = gpu_process(report)["pending_kernels"]
    finished = {str(each["name"]).split("(")[0]: each["finished"] for each in kernels}
    expect(finished.get("write_far") == 0, f"the bad kernel is cleared: finished are {finished}")
    earlier = "arrive" if finished.get("clear") else "do not arrive"
    return (
        f"the bad kernel has no end, the records of earlier ones {earlier}, and the flush returns"
    )


def torch_profiler(bench: Bench) -> str:
    command = [bench.python_with("torch"), SAMPLES / "gpu_memory.py", "profile"]
    alone = bench.working(*command)
    if "GPU events: 0" in alone.stdout:
        raise Skipped("torch.profiler sees no kernel even without cutriage")
    for options in ((), ("--cupti",)):
        job = bench.watched(*command, options=options)
        said = f"with {' '.join(('run', *options))} it printed {job.stdout!r}, not {alone.stdout!r}"
        expect((job.status, job.stdout) == (0, alone.stdout), said)
        notes = bench.report(job)["notes"]
        expect(any("PyTorch's profiler" in note for note in notes), f"the notes are {notes}")
    return f"the same with and without --cupti: {'; '.join(alone.stdout.splitlines())}"


def bad_grid(bench: Bench) -> str:
    job = bench.watched(QUESTIONS, "grid")
    bench.verdict(job, "kernel.launch-config")
    seen = figures(job)
    return (
        f"runtime {seen['runtime']:.0f} returns {seen['error']:.0f}, which is kernel.launch-config"
    )


def log_beside_busy_threads(bench: Bench) -> str:
    bare = figures(bench.bare(QUESTIONS, "busy"))["milliseconds"]
    job = bench.watched(QUESTIONS, "busy")
    watched = figures(job)["milliseconds"]
    lines = len(gpu_process(bench.verdict(job, "kernel.illegal-address"))["driver_log"])
    answer = f"the failing wait takes {watched:.0f} ms, and {bare:.0f} bare; {lines} lines of log"
    expect(watched < bare + 1000, answer)
    return answer


def nvml_speed(bench: Bench) -> str:
    nvml = ask_nvml(bench)
    bare = figures(bench.working(QUESTIONS, "retry"))["steps"]
    job = bench.watched(QUESTIONS, "retry")
    looks = json.loads(next(job.folder.glob("*/gpus.json")).read_text())["looks"]
    slowest = max((each["ended_ns"] - each["began_ns"]) / 1e6 for each in looks if each["ended_ns"])
    persistence = "on" if all(gpu["persistence"] for gpu in nvml["gpus"]) else "off"
    answer = (
        f"NVML takes {nvml['milliseconds']:.0f} ms from cold for {len(nvml['gpus'])} GPUs, with "
        f"persistence {persistence}, and at most {slowest:.0f} ms for cutriage; a loop that "
        f"retries an allocation makes {figures(job)['steps']:.0f} steps, and {bare:.0f} bare"
    )
    expect(all(each["ended_ns"] for each in looks), f"a look got no answer; {answer}")
    return answer


def pinned_memory_and_probes(bench: Bench) -> str:
    job = bench.watched(QUESTIONS, "pin")
    seen = figures(job)
    peak = bench.report(job)["host_memory"]["peak"] / MIB
    answer = (
        f"pinning {seen['pinned']:.0f} MiB takes the RSS from {seen['before']:.0f} to "
        f"{seen['after']:.0f} MiB, and the report's peak is {peak:.0f}"
    )
    expect(0.9 * seen["pinned"] < peak < seen["before"] + 1.5 * seen["pinned"], answer)
    try:
        python = bench.python_with("torch")
    except Skipped:
        return f"{answer}; the probes of expandable segments need PyTorch"
    script = "import torch; torch.ones(1 << 24, device='cuda').sum().item(); raise SystemExit(3)"
    job = bench.watched(
        python, "-c", script, env={"PYTORCH_ALLOC_CONF": "expandable_segments:True"}
    )
    evidence = json.dumps(bench.verdict(job, "unknown")["diagnoses"][0]["evidence"])
    expect("cuMemCreate" not in evidence, f"a probe is taken for evidence: {evidence}")
    return f"{answer}; no probe of expandable segments is blamed"


CHECKS = [
    Check("G1", "does a job under --gpu-core still fail after an illegal access?", gpu_core, 60),
    Check(
        "nvml.health",
        "which Xids and counts does NVML give after a kernel's own fault?",
        health_after_a_fault,
    ),
    Check("G5", "does --cupti leave the faulting kernel in doubt?", cupti_after_a_fault),
    Check("G7", "which error does the runtime give for a bad grid?", bad_grid),
    Check("G4", "does --hang-timeout fire while a kernel spins?", real_stall, 40, alone=True),
    Check("G2", "is this gVisor, and which pids does NVML give?", sandbox_and_pids, alone=True),
    Check(
        "G8",
        "is the driver's log read promptly beside busy threads?",
        log_beside_busy_threads,
        alone=True,
    ),
    Check("G9", "how fast is NVML, and does it slow a job that retries?", nvml_speed, alone=True),
    Check("G3", "is every launch of cuBLASLt, cuDNN, NCCL and Triton seen?", unseen_launches, 150),
    Check("G6", "does torch.profiler see the same with and without --cupti?", torch_profiler, 90),
    Check(
        "G10",
        "is pinned memory counted once, and are probes harmless?",
        pinned_memory_and_probes,
        60,
    ),
]
