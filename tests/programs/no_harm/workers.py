"""workers.py METHOD uses multiprocessing as a data loader does, with that start method."""

import multiprocessing
import os
import signal
import sys
import time


def load(number):
    return len(bytearray(20 << 20)) + number


def sleep(started):
    started.set()
    time.sleep(600)


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    with context.Pool(2) as pool:
        print(pool.map(load, range(4)))
    started = context.Event()
    workers = [context.Process(target=sleep, args=[started]), context.Process(target=kill_self)]
    for worker in workers:
        worker.start()
    started.wait()
    workers[0].terminate()
    for worker in workers:
        worker.join()
        print(worker.exitcode)
