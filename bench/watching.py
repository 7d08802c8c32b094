"""The rows of docs/performance.md for what watching costs a job."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from side_by_side import (
    BUILD,
    CUTRIAGE,
    HERE,
    MIB,
    WATCH,
    Command,
    differences,
    family_of,
    in_turn,
    printed,
    ratios,
    run,
    show,
)
from turns import take_turns

TORCH = os.environ.get("CUTRIAGE_TORCH", "")
TOOLS = Path(sys.executable).parent
SIMULATE = HERE.parent / "scripts/simulate"


def against_bare(work: str, took: dict[str, list[float]], unit: str, most: float) -> None:
    """The times are in seconds, and the target is for the way that is called cutriage."""
    scale = {"ms": 1e3, "ns": 1e9}[unit]
    texts = {name: f"{median(times) * scale:.4g} {unit}" for name, times in took.items()}
    for name, times in took.items():
        if name != "bare":
            target = most if name == "cutriage" else None
            rounds = ratios(times, took["bare"])
            show(f"{work}, {name}", texts[name], f"bare {texts['bare']}", rounds, target)


def training() -> None:
    job: Command = [TORCH, HERE / "training.py"]
    took = take_turns(11, 60, {"bare": job, "cutriage": [*WATCH, *job]})
    against_bare("a training step on the CPU", took, "ms", 1.01)


def on_simulator(loop: str, prefix: Command = (), *options: str) -> Command:
    return [SIMULATE, *prefix, TORCH, HERE / "tensor_loops.py", loop, *options]


UNTRACKED: Command = ["env", "CUTRIAGE_DISABLE=tensors,launch-lines", *WATCH]


def step() -> None:
    ways = {
        "bare": on_simulator("step"),
        "cutriage": on_simulator("step", WATCH),
        "untracked": on_simulator("step", UNTRACKED),
    }
    took = take_turns(9, 60, ways)
    against_bare("a launch-bound step", took, "ms", 1.02)
    show("the same, against untracked", "", "", ratios(took["cutriage"], took["untracked"]), 1.02)


def recorders() -> None:
    ways = {
        "bare": on_simulator("step"),
        "_record_memory_history": on_simulator("step", (), "history"),
        "torch.profiler": on_simulator("step", (), "profiler"),
    }
    against_bare("a launch-bound step", take_turns(5, 10, ways), "ms", 1.02)


def tensor() -> None:
    ways = {"ours": on_simulator("tensor", WATCH), "untracked": on_simulator("tensor", UNTRACKED)}
    took = take_turns(7, 100, ways)
    added = [1e6 * each for each in differences(took["ours"], took["untracked"])]
    rounds = [each / 0.3 for each in added]
    show("added to a tensor, 30 frames deep", f"{median(added):.3f} µs", "0.3 µs", rounds, 1)


def malloc_in(threads: int) -> None:
    def timer(*command: str | Path) -> Callable[[], float]:
        return lambda: printed(command) / 1e9

    loop: Command = [BUILD / "bench/malloc_loop", str(threads)]
    work = f"malloc and free in {threads} threads"
    bare = timer(*loop, "10000000")
    ours = timer(*WATCH, *loop, "10000000")
    against_bare(work, in_turn(41, {"bare": bare, "cutriage": ours}), "ns", 1.12)
    code = f"import ctypes; ctypes.CDLL('{BUILD}/bench/libmalloc_loop_module.so')"
    code += f".malloc_loop({threads}, ctypes.c_long(300_000))"
    others = {
        "bare": bare,
        "heaptrack": timer("heaptrack", "-o", "heap", *loop, "300000"),
        "memray": timer(TOOLS / "memray", "run", "-fqo", "heap.bin", "-c", code),
    }
    against_bare(work, in_turn(5, others), "ns", 1.12)


def malloc() -> None:
    malloc_in(1)
    malloc_in(2)


def cuda_call(call: str, threads: int) -> None:
    program = BUILD / "bench/cuda_calls"
    ways: dict[str, Callable[[], float]] = {
        "bare": lambda: printed([program, call, str(threads)]),
        "ours": lambda: printed([*WATCH, program, call, str(threads)]),
        "clock": lambda: printed([program, "clock", str(threads)]),
    }
    took = in_turn(15, ways)
    added = differences(took["ours"], took["bare"])
    clock = f"clock_gettime {median(took['clock']):.0f} ns"
    work = f"added to a {call} in {threads} threads"
    show(work, f"{median(added):.0f} ns", clock, ratios(added, took["clock"]), 1.5)


def cuda() -> None:
    for call in "copy", "launch":
        cuda_call(call, 1)
        cuda_call(call, 2)


def wall_times(rounds: int, bare: Command, ours: Command) -> dict[str, list[float]]:
    return in_turn(
        rounds, {"bare": lambda: run(bare).seconds, "cutriage": lambda: run(ours).seconds}
    )


def processes() -> None:
    job = ["sh", "-c", "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done"]
    against_bare("1,000 short processes", wall_times(15, job, [*WATCH, *job]), "ms", 1.3)


def start() -> None:
    job = ["/usr/bin/python3", "-c", "print('done')"]
    took = wall_times(41, job, [*WATCH, *job])
    added = [1e3 * each for each in differences(took["cutriage"], took["bare"])]
    rounds = [each / 30 for each in added]
    show("added to a job's start and end", f"{median(added):.1f} ms", "30 ms", rounds, 1)


def relay() -> None:
    write = f"yes 'step 1000 loss=0.1234 lr=3.0e-04' | head -c {1 << 30}"
    ours: Command = ["sh", "-c", f'"$0" run -- sh -c "{write}" | wc -c', CUTRIAGE]
    took = wall_times(7, ["sh", "-c", f"{write} | cat | wc -c"], ours)
    against_bare("relaying 1 GiB, where bare is cat", took, "ms", 1.5)


def crash() -> None:
    job: Command = [TORCH, HERE / "training.py", "crash"]

    def since_crash() -> float:
        done = run([*WATCH, *job], status=None)
        return done.ended_at - float(re.findall(r"crashing at (\S+)", done.output)[0])

    def timer(*command: str | Path) -> Callable[[], float]:
        return lambda: run(command, status=None).seconds

    gdb = ["gdb", "-nx", "-batch", "-ex"]
    run([*gdb, "run", "-ex", "generate-core-file core", "--args", *job], status=None)
    ways = {
        "ours": since_crash,
        "gdb": timer(*gdb, "thread apply all bt", TORCH, "core"),
        "pystack": timer(TOOLS / "pystack", "core", "--native-all", "core", TORCH),
        "eu-stack": timer("eu-stack", "-s", "-i", "--core", "core"),
    }
    took = in_turn(5, ways)
    ours = took.pop("ours")
    for name, times in took.items():
        other = f"{name} {median(times):.2f} s"
        most = 1 / 40 if name == "gdb" else 1
        show("crash to report", f"{median(ours):.2f} s", other, ratios(ours, times), most)


def proportional_size(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"Pss: +(\d+)", rollup)[0]) * 1024


def footprint(prefix: Command, seconds: float) -> tuple[float, float, float]:
    """Of the job's process, of the supervisor's, and on disk, in MiB, after so many seconds."""
    command: Command = [*prefix, BUILD / "bench/cuda_calls", "endless", "1"]
    shutil.rmtree("out", ignore_errors=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as top:
        assert top.stdout is not None
        job = int(top.stdout.readline())
        time.sleep(seconds)
        own = sum(proportional_size(pid) for pid in family_of(top.pid) if pid != job)
        disk = sum(file.stat().st_blocks * 512 for file in Path("out").rglob("*"))
        sizes = proportional_size(job) / MIB, own / MIB, disk / MIB
        top.terminate()
    return sizes


def memory() -> None:
    bare = footprint([], 1)[0]
    for seconds in 3, 30:
        job, supervisor, disk = footprint([CUTRIAGE, "run", "--out", "out", "--"], seconds)
        for name, size, most in (
            ("added to a process", job - bare, 16),
            ("supervisor", supervisor, 30),
            ("on disk", disk, 16),
        ):
            show(f"{name}, after {seconds} s", f"{size:.1f} MiB", f"{most} MiB", [size / most], 1)
