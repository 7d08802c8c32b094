"""many_stacks.py crash|kill|refusal|hold: parks threads in many kinds of frame, and then ends so.

It first writes what Python itself says of each thread's frames to truth.json.
"""

import asyncio
import ctypes
import json
import os
import sys
import threading
import time
from pathlib import Path

PRIVATE_AND_POPULATED = 0x8022

libc = ctypes.CDLL(None)
libc.malloc.argtypes = [ctypes.c_size_t]
parked = []
never = threading.Lock()
never.acquire()


def park():
    never.acquire(parked.append(1) is None)


def inner_generator():
    yield park()


def outer_generator():
    yield from inner_generator()


async def leaf_coroutine():
    await asyncio.sleep(0)
    park()


async def root_coroutine():
    await leaf_coroutine()


class Batch:
    def __init__(self, number):
        if number == 500:  # by when the call has been specialized
            park()


def in_constructor():
    return [Batch(number) for number in range(501)]


def in_handler():
    try:
        raise KeyError
    except KeyError:
        park()


def recurse(depth):
    return recurse(depth - 1) if depth else park()


def under_a_trace_function():
    def trace(*_):
        return trace

    sys.settrace(trace)
    park()


def with_odd_names():
    # One, two and four bytes a character; lines far apart, and after much code.
    source = (
        "def größe():\n" + "\n" * 700 + "    park()\n"
        "def 学習():\n" + "    x = len([1, 2]) + 3\n" * 400 + "    größe(\n\n    )\n"
        "def \U00020000():\n    学習()\n"
        "\U00020000()\n"
    )
    exec(compile(source, "/données/実験/\U0001f600.py", "exec"), {"park": park})


def frames_from(frame):
    frames = []
    while frame is not None:
        frames.append([frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    return frames


def tell_truth(threads):
    frames = {**sys._current_frames(), threading.get_ident(): sys._getframe(1)}
    truth = {thread.native_id: frames_from(frames[thread.ident]) for thread in threads}
    Path("truth.json").write_text(json.dumps(truth))


def await_tracer():
    tasks = Path("/proc/self/task")
    while any("TracerPid:\t0\n" in status.read_text() for status in tasks.glob("*/status")):
        time.sleep(0.01)


def end(threads):
    function, *arguments = {
        "crash": (libc.strlen, None),
        "kill": (libc.kill, os.getpid(), 9),
        "refusal": (libc.malloc, 1 << 60),  # ctypes lets go of the GIL
        "hold": (libc.mmap, None, ctypes.c_size_t(100 << 20), 3, PRIVATE_AND_POPULATED, -1, None),
    }[sys.argv[1]]
    yield tell_truth(threads) or function(*arguments)


def main():
    targets = [
        lambda: list(outer_generator()),
        lambda: asyncio.run(root_coroutine()),
        lambda: recurse(5),
        in_constructor,
        in_handler,
        under_a_trace_function,
        with_odd_names,
    ]
    threads = [threading.Thread(target=target, daemon=True) for target in targets]
    for thread in threads:
        thread.start()
    while len(parked) < len(threads):
        time.sleep(0.01)
    if sys.argv[1] == "kill":
        await_tracer()

    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(*_):
        next(end([threading.current_thread(), *threads]))
        return 0

    libc.bsearch(None, b"x", ctypes.c_size_t(1), ctypes.c_size_t(1), compare)
    libc.malloc(4 << 20)  # how much of a block is in use is measured at later allocations


main()
