"""Small jobs that meet trouble and live through it."""

import sys
from pathlib import Path

from harness.product import CUDASIM, PROGRAMS

GOOGLETEST = PROGRAMS / "googletest_job"
SIMULATED = {"LD_LIBRARY_PATH": f"{CUDASIM}:{CUDASIM}/12"}
SOURCE = """
import ctypes, signal, sys, time, traceback

def allocate(mebibytes):
    cuda, block = ctypes.CDLL("libcudart.so.12"), ctypes.c_void_p()
    return cuda.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(mebibytes << 20)) == 0 and block

def train(*losses):
    for step, loss in enumerate(losses, 1):
        print(f"step {step}/100 loss {loss}", flush=True)

def segv():
    ctypes.string_at(0)

def exc():
    raise ValueError("expected 3 channels, got 1")

def caught():
    try:
        exc()
    except ValueError:
        traceback.print_exc(file=sys.stdout)

def nan():
    train(2.5, 2.4, *["nan"] * 4)

def skipped_step():
    train(2.5, "nan", 2.4, 2.3, 2.2)

def oom():
    assert not allocate(4096)

def swallowed_oom():
    try:
        oom()
        raise RuntimeError("CUDA out of memory. Tried to allocate 4.00 GiB")
    except RuntimeError:
        traceback.print_exc()

def pool_retries(pause=0):
    cache = allocate(700)
    assert not allocate(700)
    time.sleep(pause)  # as while cudaFree waits for the GPU
    ctypes.CDLL("libcudart.so.12").cudaFree(cache)
    assert allocate(700)

def search():
    for size in (4096, 2048):
        assert not allocate(size)
        print(f"CUDA out of memory at batch size {size}, retrying with half of that")
    assert allocate(512)
    train(*[2.5] * 20)

def wait():
    print("waiting", flush=True)
    sys.stdin.read()

def leave_at(number):
    signal.signal(number, lambda *_: sys.exit())

exec(sys.argv[1])
"""


def job(code):
    """A command that runs `code`, which may call the functions in SOURCE."""
    if not Path("job.py").exists():
        Path("job.py").write_text(SOURCE)
    return [sys.executable, "job.py", code]


def line(code):
    """The same, for a shell."""
    python, script, _ = job(code)
    return f"{python} {script} '{code}'"


def sweep(*codes):
    return ["bash", "-c", "; ".join([*map(line, codes), "true"])]
