"""How the time and memory of `cutriage analyze` grow with a job's ranks.

    python3 bench/many_ranks.py                # 512 to 4,096 ranks; fails if a target is missed
    python3 bench/many_ranks.py --keep DIR 96  # only writes a run folder of so many ranks

Three real ranks are recorded on the simulated GPU: one crashes, one sees a peer go, and one is told
to stop. Their folders are then copied, eight ranks to a host, with the holes that a spool leaves.
The last host leaves nothing.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ.get("CUTRIAGE_BUILD", Path(__file__).resolve().parents[1] / "build"))
CUTRIAGE = BUILD / "bin/cutriage"
PER_HOST = 8
CULPRIT = 37
BLOCK = 4096
MOST_SECONDS = 10
MOST_MIB = 500
MOST_LINES = 40

RANK = """
import ctypes, os, signal, sys, time
cuda = ctypes.CDLL(sys.argv[2])
data = [bytearray(1 << 20) for _ in range(24)]
for step in range(200):
    cuda.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 20))
    cuda.cudaDeviceSynchronize()
    print(f"step {step} loss {1 / (step + 1):.4f}", flush=True)
if sys.argv[1] == "crash":
    ctypes.string_at(0)
if sys.argv[1] == "stop":
    os.kill(os.getpid(), signal.SIGTERM)
raise RuntimeError("[gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4000")
"""


def record(role: str, folder: Path) -> Path:
    script = folder / "train.py"
    script.write_text(RANK)
    variables = {
        "SLURM_JOB_ID": "1",
        "SLURM_STEP_ID": "0",
        "SLURM_PROCID": "000000",
        "SLURM_LOCALID": "0",
        "CUDA_VISIBLE_DEVICES": "0",
        "SLURM_STEP_NUM_TASKS": "2",
        "LD_LIBRARY_PATH": str(BUILD / "cudasim"),
    }
    job = [sys.executable, str(script), role, str(BUILD / "cudasim/12/libcudart.so.12")]
    command = [str(CUTRIAGE), "run", "--out", str(folder / role), "--", *job]
    subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
    return folder / role / "slurm-1.0/rank-0"


def blocks_of(file: Path) -> dict[int, bytes]:
    content = file.read_bytes()
    blocks = {start: content[start : start + BLOCK] for start in range(0, len(content), BLOCK)}
    return {start: block for start, block in blocks.items() if any(block)}


class Template:
    def __init__(self, folder: Path) -> None:
        self.run = json.loads((folder / "run.json").read_text())
        files = [file for file in folder.iterdir() if file.name != "run.json"]
        self.files = {file.name: (file.stat().st_size, blocks_of(file)) for file in files}

    def copy(self, job: Path, rank: int, count: int) -> None:
        folder = job / f"rank-{rank}"
        folder.mkdir(parents=True)
        host = f"gpu{rank // PER_HOST:04}"
        place = {
            "number": rank,
            "count": count,
            "local_number": rank % PER_HOST,
            "local_count": PER_HOST,
            "node": host,
            "nodes": f"gpu[0000-{count // PER_HOST - 1:04}]",
        }
        run = self.run | {"host": host, "placement": self.run["placement"] | place}
        (folder / "run.json").write_text(json.dumps(run))
        own = {
            b"SLURM_PROCID=000000": f"SLURM_PROCID={rank:06}".encode(),
            b"CUDA_VISIBLE_DEVICES=0": f"CUDA_VISIBLE_DEVICES={rank % PER_HOST}".encode(),
        }
        for name, (size, blocks) in self.files.items():
            with (folder / name).open("wb") as file:
                for start, block in blocks.items():
                    content = block
                    for old, new in own.items():
                        content = content.replace(old, new)
                    os.pwrite(file.fileno(), content, start)
                file.truncate(size)


def generate(out: Path, count: int, templates: dict[str, Template]) -> None:
    for rank in range(count - PER_HOST):
        role = "crash" if rank == CULPRIT else "complain" if rank < count // 2 else "stop"
        templates[role].copy(out / "slurm-1.0", rank, count)


def measure(out: Path) -> tuple[float, float, str]:
    """Seconds, MiB and the report."""
    start = time.monotonic()
    with subprocess.Popen([CUTRIAGE, "analyze", out], stdout=subprocess.PIPE, text=True) as child:
        report = child.stdout.read() if child.stdout else ""
        usage = os.wait4(child.pid, 0)[2]
    return time.monotonic() - start, usage.ru_maxrss / 1024, report


def main() -> int:
    parser = argparse.ArgumentParser(description="Analyzes generated run folders of many ranks.")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the run folder here")
    parser.add_argument("counts", type=int, nargs="*", default=[512, 1024, 2048, 4096])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        roles = ("crash", "complain", "stop")
        templates = {role: Template(record(role, Path(scratch))) for role in roles}
        if options.keep:
            generate(options.keep, options.counts[-1], templates)
            return 0
        print(f"{'ranks':>6}{'seconds':>9}{'ms a rank':>11}{'MiB':>6}{'lines':>7}")
        is_met = True
        costs = []
        for count in options.counts:
            out = Path(scratch) / "out"
            generate(out, count, templates)
            seconds, mib, report = min(measure(out) for _ in range(3))
            shutil.rmtree(out)
            lines = len(report.splitlines())
            costs.append(seconds / count)
            print(f"{count:6}{seconds:9.2f}{1000 * costs[-1]:11.2f}{mib:6.0f}{lines:7}", flush=True)
            is_met &= seconds < MOST_SECONDS and mib < MOST_MIB and lines <= MOST_LINES
            is_met &= f"rank {CULPRIT}: failed first" in report
        print(f"\n{report}")
    return 0 if is_met and costs[-1] < 1.5 * costs[0] else 1


if __name__ == "__main__":
    sys.exit(main())
