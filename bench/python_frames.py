"""What Python frames and exit stops cost a job. Run it bare and watched, and compare:

python3 bench/python_frames.py
cutriage run --trace always -- python3 bench/python_frames.py
"""

import ctypes
import os
import signal
import threading
import timeit
from collections.abc import Callable

libc = ctypes.CDLL(None)
libc.malloc.argtypes = [ctypes.c_size_t]


def report(name: str, action: Callable[[], object], depth: int = 0) -> None:
    if depth > 0:
        report(name, action, depth - 1)
        return
    best = min(timeit.repeat(action, number=20, repeat=300)) / 20
    print(f"{name:<44}{best * 1e6:7.1f} us")


def be_refused() -> None:
    """Each refusal is recorded with its native and Python stack."""
    libc.malloc(1 << 60)


def start_thread() -> None:
    thread = threading.Thread()
    thread.start()
    thread.join()


def main() -> None:
    report("a stack of 8 Python frames", be_refused)
    report("a stack of 38 Python frames", be_refused, depth=30)
    signal.signal(signal.SIGUSR1, lambda *_: None)
    report("a signal", lambda: os.kill(os.getpid(), signal.SIGUSR1))
    report("a thread's start and end", start_thread)
    for _ in range(64):
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    report("a stack of 8 Python frames, with 64 threads", be_refused)


if __name__ == "__main__":
    main()
