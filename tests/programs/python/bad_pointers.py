"""bad_pointers.py [blocked]: is refused memory again and again while its own frames are corrupt."""

import ctypes
import mmap
import signal
import sys
import tempfile
import threading

libc = ctypes.CDLL(None)
libc.malloc.argtypes = [ctypes.c_size_t]
libc.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
kept = []


def address_of(mapping):
    kept.append(mapping)
    return ctypes.addressof(ctypes.c_char.from_buffer(mapping))


def words_at(address, count):
    return [ctypes.c_uint64.from_address(address + 8 * i) for i in range(count)]


def be_refused(word, value, times=1):
    original, word.value = word.value, value
    for _ in range(times):
        libc.malloc(1 << 60)
    word.value = original


def bad_addresses():
    forbidden = address_of(mmap.mmap(-1, mmap.PAGESIZE))
    libc.mprotect(forbidden, mmap.PAGESIZE, 0)
    with tempfile.TemporaryFile() as file:
        file.truncate(mmap.PAGESIZE)
        cut_off = address_of(mmap.mmap(file.fileno(), mmap.PAGESIZE))
        file.truncate(0)
    ones = mmap.mmap(-1, mmap.PAGESIZE)
    ones.write(b"\xff" * mmap.PAGESIZE)
    loop = address_of(mmap.mmap(-1, mmap.PAGESIZE))
    for word in words_at(loop, mmap.PAGESIZE // 8):
        word.value = loop
    wild = [0, 8, 1 << 46, 0xDEAD << 48, (1 << 64) - 4]
    return [*wild, forbidden, forbidden - 12, cut_off, address_of(ones), loop]


def main():
    if sys.argv[1:] == ["blocked"]:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    code = be_refused.__code__
    lines = code.co_linetable if sys.version_info >= (3, 10) else code.co_lnotab
    pointers = {id(code.co_name), id(code.co_filename), id(lines)}
    words = [word for word in words_at(id(code), 22) if word.value in pointers]
    assert len(words) >= len(pointers)

    # The list of threads, through the newest one's link to the next. Only its end reads that.
    ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
    states = []
    is_parked = threading.Event()
    may_end = threading.Event()

    def park():
        states.append(ctypes.pythonapi.PyThreadState_Get())
        is_parked.set()
        may_end.wait()

    parked = threading.Thread(target=park)
    parked.start()
    is_parked.wait()
    for word in [*words, words_at(states[0], 2)[1]]:
        for address in bad_addresses():
            be_refused(word, address)
    may_end.set()
    parked.join()

    # A page that comes and goes during the walk.
    page = address_of(mmap.mmap(-1, mmap.PAGESIZE))
    ctypes.memmove(page, id(code.co_name), sys.getsizeof(code.co_name))
    is_done = threading.Event()

    def flicker():
        while not is_done.is_set():
            libc.mprotect(page, mmap.PAGESIZE, 0)
            libc.mprotect(page, mmap.PAGESIZE, mmap.PROT_READ)

    flickering = threading.Thread(target=flicker)
    flickering.start()
    be_refused(next(word for word in words if word.value == id(code.co_name)), page, 3000)
    is_done.set()
    flickering.join()
    libc.malloc(1 << 60)
    print("survived")


main()
