"""Holds weights, and activations in each step, on a GPU. Usage: steps.py RUNTIME [options]"""

import argparse
import ctypes
import os

parser = argparse.ArgumentParser()
parser.add_argument("runtime")
parser.add_argument("--batch", type=int, default=1)
parser.add_argument("--cache", type=int, default=32)
parser.add_argument("--seed")
options = parser.parse_args()
cuda = ctypes.CDLL(options.runtime)
rank = int(os.environ.get("RANK", "0"))


class Extent(ctypes.Structure):
    _fields_ = tuple((axis, ctypes.c_uint) for axis in "xyz")


def allocate(mebibytes):
    block = ctypes.c_void_p()
    if cuda.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(mebibytes << 20)) != 0:
        raise RuntimeError("CUDA error: out of memory")
    return block


def load_cache():
    return b"x" * (options.cache << 20)


kernel = b"step"
cuda["__cudaRegisterFunction"](None, kernel, None, kernel, 0, *[None] * 5)
cuda.cudaSetDevice(rank)
cache = load_cache()
weights = allocate(100)
state = allocate(50 * options.batch * (1 + rank))
for _step in range(8):
    activations = allocate(20 * options.batch)
    cuda.cudaLaunchKernel(kernel, Extent(1, 1, 1), Extent(1, 1, 1), None, None, None)
    cuda.cudaFree(activations)
    cuda.cudaDeviceSynchronize()
