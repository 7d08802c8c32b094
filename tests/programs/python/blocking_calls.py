"""blocking_calls.py SEED makes calls that a stop or a signal would cut short, until its input ends.

It calls libc itself, since Python would repeat an interrupted call. Its threads go quiet together
now and then, as a hung job's do, while one spins. It prints each call that returned early.
"""

import ctypes
import os
import random
import select
import signal
import socket
import struct
import sys
import threading
import time

SIZE = 1 << 20
libc = ctypes.CDLL(None, use_errno=True)
held = bytearray(os.urandom(SIZE)) * 200
finished = threading.Event()
counts = {}


def check(name, got, wanted):
    counts[name] = counts.get(name, 0) + 1
    if got != wanted:
        print(name, "gave", got, "with errno", ctypes.get_errno(), flush=True)


def dawdle(chance):
    time.sleep(chance.random() / 20)
    while time.monotonic() % 3 < 1.5:
        time.sleep(0.1)


def transfer(name, ends, write, chance):
    def drain():
        while os.read(ends[0], SIZE // 4):
            if chance.random() < 0.2:
                dawdle(chance)

    threading.Thread(target=drain, daemon=True).start()
    return lambda: check(name, write(ends[1], bytes(SIZE), SIZE), SIZE)


def pipe_write(chance):
    return transfer("write", os.pipe(), libc.write, chance)


def socket_send(chance):
    ends = [end.detach() for end in socket.socketpair()]
    return transfer("send", ends, lambda *arguments: libc.send(*arguments, 0), chance)


def socket_receive(chance):
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 600, 0))
    buffer = ctypes.create_string_buffer(4)

    def feed():
        while theirs.send(b"x"):
            dawdle(chance)

    threading.Thread(target=feed, daemon=True).start()
    return lambda: check("recv", libc.recv(ours.fileno(), buffer, 4, socket.MSG_WAITALL), 4)


def epoll_wait(chance):
    poller, events = select.epoll(), ctypes.create_string_buffer(64)

    def call():
        check("epoll_wait", libc.epoll_wait(poller.fileno(), events, 1, chance.randrange(50)), 0)

    return call


def poll(chance):
    return lambda: check("poll", libc.poll(None, 0, chance.randrange(50)), 0)


def spin_and_wait(chance):
    """It is running at most looks, and enters its call at any moment."""
    poller, events = select.epoll(), ctypes.create_string_buffer(64)

    def call():
        for _ in range(chance.randrange(2000)):
            libc.sched_yield()
        check("a busy epoll_wait", libc.epoll_wait(poller.fileno(), events, 1, 1), 0)

    return call


def ignored_signals(chance):
    def call():
        os.kill(os.getpid(), chance.choice([signal.SIGWINCH, signal.SIGCHLD, signal.SIGURG]))
        check("kill", 0, 0)
        time.sleep(0.01)

    return call


def repeat(call):
    while not finished.is_set():
        call()


kinds = [pipe_write, socket_send, socket_receive, epoll_wait, poll, spin_and_wait, ignored_signals]
calls = [kind(random.Random(f"{sys.argv[1]} {kind.__name__}")) for kind in kinds]
workers = [threading.Thread(target=repeat, args=[call]) for call in calls]
for worker in workers:
    worker.start()
print(os.getpid(), flush=True)
# The first thread gets the signals of the process.
waiter, ready = select.epoll(), ctypes.create_string_buffer(64)
waiter.register(0)
check("the last epoll_wait", libc.epoll_wait(waiter.fileno(), ready, 1, -1), 1)
finished.set()
for worker in workers:
    worker.join()
print(len(counts), "kinds of call")
