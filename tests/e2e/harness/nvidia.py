"""NVIDIA's real libraries and tools, from conda-forge."""

from harness import conda

RUNTIMES = {
    "9.2": "cudatoolkit=9.2",
    "10.2": "cudatoolkit=10.2",
    "11.0": "cudatoolkit=11.8",
    "12": "cuda-cudart_linux-64=12.9",
}


def alone(package):
    return conda.environment(package.split("=")[0], package, options=("--no-deps",))


def find(folder, pattern):
    return min(folder.glob(pattern), key=lambda path: len(str(path)))


def runtime(version):
    return find(alone(RUNTIMES[version]), f"**/libcudart.so.{version}")


def driver_folder():
    return find(alone("cuda-compat-impl=595.45.04"), "**/libcuda.so.1").parent


def headers(package):
    return find(alone(package), "targets/*/include")


def debugger():
    return alone("cuda-gdb=13.2") / "bin/cuda-gdb"


def profiler(name):
    if name == "nvprof":
        return conda.environment("nvprof", "cuda-nvprof=12.9") / "bin/nvprof"
    if name == "compute-sanitizer":
        return conda.environment("sanitizer", "cuda-sanitizer-api=13.2") / "bin/compute-sanitizer"
    # Nsight Compute's package also holds nsys.
    return find(alone("nsight-compute=2026.1"), f"**/{name}")
