"""Reports blocks as PyTorch's pool does, on a Python that PyTorch may not support.
Usage: pool_reports.py CUDA_RUNTIME"""

import ctypes
import sys

ctypes.CDLL(sys.argv[1]).cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 20)
report = ctypes.CDLL(None)["_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"]
report.argtypes = [ctypes.c_size_t] * 4 + [ctypes.c_uint16]
total = 0


def allocate(size):
    global total
    total += size
    report(total, size, total, 1 << 20, 1)


def layer():
    allocate(512)  # first
    allocate(1024)  # second


for _ in range(100):
    layer()
for number in range(3):
    exec(compile("allocate(2048)", f"cell{number}", "exec"))
