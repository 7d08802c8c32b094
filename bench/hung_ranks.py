"""How the time and memory of `cutriage analyze` grow with the ranks of a job that hung.

    python3 bench/hung_ranks.py [COUNT...]   # 512 to 4,096 ranks unless given

Two real ranks with 16 threads are recorded on the simulated NCCL, one of them a collective behind.
Their folders are then copied, as bench/many_ranks.py does.
"""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from many_ranks import BUILD, CULPRIT, CUTRIAGE, MOST_MIB, MOST_SECONDS, PER_HOST, Template, measure

# Of the header of a process file.
PID_OFFSET = 16
HOST_OFFSET = 72

RANK = """
import ctypes, sys, threading, time
class Id(ctypes.Structure): _fields_ = [("text", ctypes.c_char * 128)]
nccl, world = ctypes.CDLL(sys.argv[2]), ctypes.c_void_p()
nccl.ncclCommInitRank(ctypes.byref(world), 1, Id(b"world"), 0)
for _ in range(15): threading.Thread(target=threading.Event().wait, daemon=True).start()
def load_batch(): time.sleep(600)
def step(number):
    if number == 199 and sys.argv[1] == "stall": load_batch()
    nccl.ncclAllReduce(None, None, ctypes.c_size_t(1024 << number % 4), 7, 0, world, None)
for number in range(200): step(number)
time.sleep(600)
"""


def record(role: str, folder: Path) -> Path:
    (folder / role).mkdir()
    (folder / "train.py").write_text(RANK)
    variables = {
        "SLURM_JOB_ID": "1",
        "SLURM_STEP_ID": "0",
        "SLURM_PROCID": "000000",
        "SLURM_STEP_NUM_TASKS": "2",
    }
    job = [sys.executable, "../train.py", role, str(BUILD / "cudasim/libnccl.so.2")]
    command = [str(CUTRIAGE), "run", "--out", ".", "--hang-timeout", "1", "--", *job]
    subprocess.run(
        command, cwd=folder / role, env=os.environ | variables, capture_output=True, check=False
    )
    return folder / role / "slurm-1.0/rank-0"


def add_rank(template: Template, job: Path, rank: int, count: int) -> None:
    template.copy(job, rank, count)
    folder, host, pid = job / f"rank-{rank}", f"gpu{rank // PER_HOST:04}", 1000 + rank % PER_HOST
    snapshots = json.loads((folder / "hang.json").read_text())
    process = snapshots["processes"][0]
    process["pid"] = process["threads"][0]["tid"] = pid
    process["environment"] |= {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(count)}
    (folder / "hang.json").write_text(json.dumps(snapshots | {"host": host}))
    with next(folder.glob("*.rec")).open("r+b") as file:
        os.pwrite(file.fileno(), struct.pack("<i", pid), PID_OFFSET)
        os.pwrite(file.fileno(), host.encode() + b"\0", HOST_OFFSET)


def main() -> int:
    counts = [int(word) for word in sys.argv[1:]] or [512, 1024, 2048, 4096]
    is_met = True
    with tempfile.TemporaryDirectory() as scratch:
        templates = {role: Template(record(role, Path(scratch))) for role in ("stall", "wait")}
        print(f"{'ranks':>6}{'seconds':>9}{'ms a rank':>11}{'MiB':>6}{'lines':>7}")
        for count in counts:
            out = Path(scratch) / "out"
            for rank in range(count):
                add_rank(
                    templates["stall" if rank == CULPRIT else "wait"],
                    out / "slurm-1.0",
                    rank,
                    count,
                )
            seconds, mib, report = measure(out)
            shutil.rmtree(out)
            lines = len(report.splitlines())
            print(
                f"{count:6}{seconds:9.2f}{1000 * seconds / count:11.2f}{mib:6.0f}{lines:7}",
                flush=True,
            )
            is_met &= seconds < MOST_SECONDS and mib < MOST_MIB
            is_met &= f"Rank {CULPRIT} never entered all_reduce number 200" in report
        print(f"\n{report}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
