"""CuPy jobs that fail. Usage: cupy_faults.py capacity|bad_kernel"""

import sys

import cupy


def capacity() -> None:
    total = cupy.cuda.runtime.memGetInfo()[1]
    print(len([cupy.empty(total // 7, dtype="uint8") for _ in range(12)]))


def bad_kernel() -> None:
    code = 'extern "C" __global__ void write_far(float* values) { values[1L << 40] = 1; }'
    cupy.RawKernel(code, "write_far")((1,), (1,), (cupy.empty(16, dtype="float32"),))
    cupy.cuda.Device().synchronize()


if __name__ == "__main__":
    {"capacity": capacity, "bad_kernel": bad_kernel}[sys.argv[1]]()
