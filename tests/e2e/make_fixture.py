"""make_fixture.py ARCHIVE records a few failing jobs with the programs in build/, and packs them.

Run it once for each new format. It works in namespaces of its own, so that the folder has no name
from this machine.
"""

import getpass
import os
import re
import socket
import subprocess
import sys
import tarfile
from pathlib import Path

from harness.gpus import JOB, PROFILER, machine
from harness.hangs import as_ranks
from harness.product import CRASHER, CUTRIAGE, INJECTOR, PROGRAMS, ROOT, SAMPLES

HOST = "node01"
# ccache may have taken an object, with its paths, from a checkout beside this one.
CHECKOUT = re.compile(re.escape(bytes(ROOT.parent)) + rb"/[\w.-]+")
TRAIN = """import ctypes, os, sys, time
def load_shard(): return b"x" * (64 << 20)
def train(ending):
    kept = load_shard(); print("step 1", flush=True); time.sleep(1.5)
    if ending == "crash": ctypes.string_at(0)
    if ending == "hang": time.sleep(600)
    if ending == "orphan": os.kill(os.getppid(), 9); print("Killed", flush=True)
    os.kill(os.getpid(), 9)
train(sys.argv[1])
"""


def start(name, *command, options=(), **variables):
    variables = {"PATH": "/usr/bin:/bin", "TMPDIR": Path.cwd(), **variables}
    run = [CUTRIAGE, "run", "--out", f"runs/{name}", *options, "--"]
    return subprocess.Popen(
        [*([] if "LD_PRELOAD" in variables else run), *command],
        env={key: str(value) for key, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


def record():
    Path("train.py").write_text(TRAIN)
    train = ["/usr/bin/python3", "train.py"]
    start("python", *train, "crash").communicate()
    start("killed", *train, "kill", options=["--trace", "always"]).communicate()
    start("orphaned", *train, "orphan").communicate()
    start("hung", *train, "hang", options=["--hang-timeout", "3"]).communicate()
    stopped = start("stopped", *train, "hang")
    stopped.stdout.readline()
    stopped.terminate()
    stopped.communicate()
    mismatch = as_ranks(3, PROGRAMS / "collectives", "gather", "2")
    start("nccl", *mismatch, options=["--hang-timeout", "3"]).communicate()
    start("gpu-oom", SAMPLES / "device_oom", **machine()).communicate()
    start("kernel", JOB, "forward", CUDASIM_BAD_KERNEL="700:scatter").communicate()
    start("profiler", SAMPLES / "training_loop", **PROFILER, CUDASIM_PROFILER_FAULT=3).communicate()
    start("", CRASHER, "exception", LD_PRELOAD=INJECTOR, CUTRIAGE_OUT="runs/bare").communicate()
    slurm = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 2, "SLURM_STEP_NUM_TASKS": 2}
    jobs = [["sh", "-c", "sleep 2; exit 1"], [CRASHER, "bus"]]
    for rank in [start("ranks", *job, **slurm, SLURM_PROCID=i) for i, job in enumerate(jobs)]:
        rank.communicate()


def as_nobodys(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


def main(archive, *private):
    if not private:
        namespaces = ["unshare", "--map-root-user", "--mount", "--uts", "--pid", "--fork"]
        names = [socket.gethostname(), getpass.getuser()]
        again = [sys.executable, Path(__file__).resolve(), Path(archive).resolve(), *names]
        sys.exit(subprocess.call([*namespaces, "--mount-proc", *again]))
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "none", "/mnt"], check=True)
    os.chdir("/mnt")
    socket.sethostname(HOST)
    record()
    for file in [path for path in Path("runs").rglob("*") if path.is_file()]:
        # The replacement keeps the path's length, since a recording has its paths at fixed offsets.
        content = CHECKOUT.sub(lambda path: b"/src/".ljust(len(path[0]), b"x"), file.read_bytes())
        file.write_bytes(content)
        if file.name == "report.html":
            file.unlink()
        for name in (f'"{private[0]}"', f"/home/{private[1]}", f"{ROOT.parent}/"):
            if file.exists() and name.encode() in content:
                sys.exit(f"{file} holds {name}")
    with tarfile.open(archive, "w:xz") as packed:
        packed.add("runs", filter=as_nobodys)


main(*sys.argv[1:])
