"""The rows of docs/performance.md. scripts/bench installs what they need, and runs this."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import training_log
from side_by_side import Command, medians, printed, run, show

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CUTRIAGE_BUILD", HERE.parent / "build"))
CUTRIAGE = BUILD / "bin/cutriage"
WATCH: Command = [CUTRIAGE, "run", "--"]
TORCH = os.environ.get("CUTRIAGE_TORCH", "")
REAL_LOGS = os.environ.get("CUTRIAGE_REAL_LOGS", "")
TOOLS = Path(sys.executable).parent
MIB = 1 << 20


def training() -> None:
    job: Command = [TORCH, HERE / "training.py", "400"]
    took = medians(7, {"bare": lambda: printed(job), "ours": lambda: printed([*WATCH, *job])})
    ratio = took["ours"] / took["bare"]
    show("PyTorch training", f"{took['ours']:.2f} s", f"bare {took['bare']:.2f} s", ratio, 1.01)


def malloc_in(threads: int) -> None:
    loop: Command = [BUILD / "bench/malloc_loop", str(threads)]
    code = f"import ctypes; ctypes.CDLL('{BUILD}/bench/libmalloc_loop_module.so')"
    code += f".malloc_loop({threads}, ctypes.c_long(300_000))"
    ways: dict[str, Callable[[], float]] = {
        "bare": lambda: printed([*loop, "30000000"]),
        "cutriage": lambda: printed([*WATCH, *loop, "30000000"]),
        "heaptrack": lambda: printed(["heaptrack", "-o", "heap", *loop, "300000"]),
        "memray": lambda: printed([TOOLS / "memray", "run", "-fqo", "heap.bin", "-c", code]),
    }
    took = medians(7, ways)
    bare = took.pop("bare")
    for name, each in took.items():
        work = f"malloc and free in {threads} threads, {name}"
        most = 1.15 if name == "cutriage" else None
        show(work, f"{each:.1f} ns", f"bare {bare:.1f} ns", each / bare, most)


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
    took = medians(5, ways)
    added = took["ours"] - took["bare"]
    clock = f"clock_gettime {took['clock']:.0f} ns"
    show(
        f"added to a {call} in {threads} threads",
        f"{added:.0f} ns",
        clock,
        added / took["clock"],
        2,
    )


def cuda() -> None:
    for call in "copy", "launch":
        cuda_call(call, 1)
        cuda_call(call, 2)


def against(work: str, ours: Command, name: str, other: Command, most: float, rounds: int) -> None:
    took = medians(rounds, {"ours": lambda: run(ours).seconds, "other": lambda: run(other).seconds})
    texts = {key: f"{each * 1000:.0f} ms" for key, each in took.items()}
    show(work, texts["ours"], f"{name} {texts['other']}", took["ours"] / took["other"], most)


def processes() -> None:
    job = ["sh", "-c", "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i + 1)); done"]
    against("1,000 short processes", [*WATCH, *job], "bare", job, 1.5, 7)


def relay() -> None:
    write = f"yes 'step 1000 loss=0.1234 lr=3.0e-04' | head -c {1 << 30}"
    ours = f'"$0" run -- sh -c "{write}" | wc -c'
    other = f"{write} | cat | wc -c"
    against("relaying 1 GiB", ["sh", "-c", ours, CUTRIAGE], "cat", ["sh", "-c", other], 1.5, 5)


def crash() -> None:
    job: Command = [TORCH, HERE / "training.py", "3", "crash"]

    def since_crash(command: Command) -> float:
        done = run(command, status=None)
        return done.ended_at - float(re.findall(r"crashing at (\S+)", done.output)[0])

    gdb = ["gdb", "-nx", "-batch", "-ex"]
    run([*gdb, "run", "-ex", "generate-core-file core", "--args", *job], status=None)
    ways: dict[str, Callable[[], float]] = {
        "ours": lambda: since_crash([*WATCH, *job]),
        "stacks": lambda: since_crash(["env", "CUTRIAGE_DISABLE=heap", *WATCH, *job]),
        "gdb": lambda: run([*gdb, "thread apply all bt", TORCH, "core"], status=None).seconds,
        "pystack": lambda: run(
            [TOOLS / "pystack", "core", "--native-all", "core", TORCH], status=None
        ).seconds,
        "eu-stack": lambda: run(["eu-stack", "-s", "-i", "--core", "core"], status=None).seconds,
    }
    took = medians(3, ways)
    ours, stacks, slow = took.pop("ours"), took.pop("stacks"), took.pop("gdb")
    show("crash to report", f"{ours:.2f} s", f"gdb {slow:.2f} s", ours / slow, 0.05)
    for name, each in took.items():
        show("the same, stacks only", f"{stacks:.2f} s", f"{name} {each:.2f} s", stacks / each, 1)


def analysis(work: str, log: Path, name: str, other: Command, most: float, rounds: int) -> None:
    pairs = [(run([CUTRIAGE, "analyze", log]), run(other)) for _ in range(rounds)]
    for field, label, target in ("seconds", work, most), ("cpu_seconds", f"{work}, CPU", None):
        ours, theirs = (
            statistics.median(getattr(each, field) for each in side)
            for side in zip(*pairs, strict=True)
        )
        show(
            label, f"{ours * 1000:.0f} ms", f"{name} {theirs * 1000:.1f} ms", ours / theirs, target
        )
    peak = max(ours.peak_bytes for ours, _ in pairs) / MIB
    show(f"{work}, memory", f"{peak:.0f} MiB", "100 MiB", peak / 100, 1)


def logs() -> None:
    log = Path("train.log")
    search: Command = ["rg", "-ci", "error|killed|traceback|nan", log]
    if REAL_LOGS:
        with log.open("wb") as joined:
            joined.writelines(path.read_bytes() for path in sorted(Path(REAL_LOGS).glob("*.log")))
        analysis(f"real logs, {log.stat().st_size / 1e6:.1f} MB", log, "rg", search, 10, 11)
    training_log.write_varied(log, 8 * MIB)
    analysis("8 MiB of varied jobs", log, "rg", search, 10, 11)
    for name, size, tail in (
        ("1 GiB regular log", 1 << 30, training_log.no_tail),
        ("1 GiB with ids", 1 << 30, training_log.an_id),
        ("128 MiB with names", 128 * MIB, training_log.a_name),
    ):
        training_log.write(log, size, tail)
        analysis(name, log, "rg", search, 3, 5)
    training_log.write(log, 5000)
    analysis("50-line log", log, "python3 -c pass", ["/usr/bin/python3", "-c", "pass"], 1.5, 41)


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
        family = [top.pid]
        for pid in family:
            family += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        own = sum(proportional_size(pid) for pid in family if pid != job)
        disk = sum(file.stat().st_blocks * 512 for file in Path("out").rglob("*"))
        sizes = proportional_size(job) / MIB, own / MIB, disk / MIB
        top.terminate()
    return sizes


def memory() -> None:
    bare = footprint([], 1)[0]
    for seconds in 3, 30:
        job, supervisor, disk = footprint([CUTRIAGE, "run", "--out", "out", "--"], seconds)
        added = job - bare
        show(f"added to a process, after {seconds} s", f"{added:.1f} MiB", "16 MiB", added / 16, 1)
        show(
            f"supervisor, after {seconds} s", f"{supervisor:.1f} MiB", "30 MiB", supervisor / 30, 1
        )
        show(f"on disk, after {seconds} s", f"{disk:.1f} MiB", "16 MiB", disk / 16, 1)


ROWS = {
    row.__name__: row for row in (training, malloc, cuda, processes, relay, crash, logs, memory)
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(ROWS):
        sys.exit(f"no such row: {', '.join(unknown)}; the rows are {', '.join(ROWS)}")
    print("| Work | Measured | Against | Ratio | Target |\n|---|---|---|--:|---|")
    for name in names or ROWS:
        if name in ("training", "crash") and not TORCH:
            print(f"| {name} | left out: CUTRIAGE_TORCH names no Python with PyTorch | | | |")
            continue
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            ROWS[name]()
            os.chdir(HERE)


if __name__ == "__main__":
    main(sys.argv[1:])
