"""Prints as JSON what the driver says (`devices`), or what NVML says (`nvml`)."""

from __future__ import annotations

import ctypes
import json
import sys
import time
from ctypes import byref, c_int, c_size_t, c_uint, c_ulonglong, c_void_p


class Process(ctypes.Structure):
    """nvmlProcessInfo_v2_t"""

    _fields_ = (("pid", c_uint), ("used", c_ulonglong), ("instances", c_uint * 2))


def require(library: ctypes.CDLL, function: str, *arguments: object) -> None:
    if result := getattr(library, function)(*arguments):
        sys.exit(f"{function} returned error {result}")


def devices() -> dict[str, object]:
    driver = ctypes.CDLL("libcuda.so.1")
    count, version, memory = c_int(), c_int(), c_size_t()
    model = ctypes.create_string_buffer(256)
    require(driver, "cuInit", 0)
    require(driver, "cuDriverGetVersion", byref(version))
    require(driver, "cuDeviceGetCount", byref(count))
    require(driver, "cuDeviceGetName", model, len(model), 0)
    require(driver, "cuDeviceTotalMem_v2", byref(memory), 0)
    return {
        "gpus": count.value,
        "model": model.value.decode(),
        "memory": memory.value,
        "cuda_version": version.value,
    }


def nvml_gpu(library: ctypes.CDLL, index: int) -> dict[str, object]:
    handle, persistence = c_void_p(), c_int()
    memory, processes, count = (c_ulonglong * 3)(), (Process * 256)(), c_uint(256)
    require(library, "nvmlDeviceGetHandleByIndex_v2", index, byref(handle))
    results = [
        library.nvmlDeviceGetPersistenceMode(handle, byref(persistence)),
        library.nvmlDeviceGetMemoryInfo(handle, memory),
        library.nvmlDeviceGetComputeRunningProcesses_v2(handle, byref(count), processes),
    ]
    listed = processes[: count.value] if results[-1] == 0 else []
    return {
        "results": results,
        "persistence": bool(persistence.value),
        "total_free_used": list(memory),
        "processes": [(each.pid, each.used) for each in listed],
    }


def nvml() -> dict[str, object]:
    start = time.monotonic()
    library = ctypes.CDLL("libnvidia-ml.so.1")
    count = c_uint()
    require(library, "nvmlInit_v2")
    require(library, "nvmlDeviceGetCount_v2", byref(count))
    gpus = [nvml_gpu(library, index) for index in range(count.value)]
    return {"gpus": gpus, "milliseconds": 1000 * (time.monotonic() - start)}


if __name__ == "__main__":
    print(json.dumps({"devices": devices, "nvml": nvml}[sys.argv[1]](), indent=1))
