"""The simulated GPU against NVIDIA's headers and libraries, and scripts/simulate."""

import ctypes
import re
import sys
from pathlib import Path

import pytest

from harness.cuda_headers import assert_compiles
from harness.frameworks import SIMULATE
from harness.gpus import built, toolkit_headers
from harness.hangs import as_ranks
from harness.product import CUDASIM, CUTRIAGE, ROOT, SAMPLES, analyze, cause, execute

OWN_HEADERS = ROOT / "tests/cudasim/include"


def toolkit_library(name):
    found = sorted((toolkit_headers().parent / "lib64").glob(name))
    if not found:
        pytest.skip(f"the toolkit has no {name}")
    return found[0]


def exports(library):
    rows = execute("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {row.split()[-1].split("@")[0] for row in rows}


def test_our_headers_have_nvidias_numbers_and_layouts():
    toolkit_library("libcudart.so.13")
    names = [
        each.name for each in OWN_HEADERS.iterdir() if (toolkit_headers() / each.name).exists()
    ]
    text = "".join((OWN_HEADERS / name).read_text() for name in names)
    facts = re.findall(r"\b((?:CU|cuda|nccl)\w+) = \d+", text)
    for struct, members in re.findall(
        r"^struct (\w+) \{$(.*?)^\};", text, re.MULTILINE | re.DOTALL
    ):
        named = set(re.findall(r"(\w+)(?:\[\d+\])?(?: = 1)?;", members)) - {"unused"}
        facts += [f"offsetof({struct}, {member})" for member in named]
    assert len(facts) > 150
    lines = ["#include <cstdio>", "#include <cstddef>", *(f"#include <{name}>" for name in names)]
    prints = [f'std::printf("{fact} %ld\\n", long({fact}));' for fact in facts]
    Path("facts.cc").write_text("\n".join([*lines, "int main() {", *prints, "}"]))

    def printed(headers):
        compiled = execute("g++", "-w", f"-I{headers}", "facts.cc")
        assert compiled.returncode == 0, compiled.stderr
        return execute("./a.out").stdout.splitlines()

    assert printed(OWN_HEADERS) == printed(toolkit_headers())


def test_a_devices_properties_are_where_nvidias_header_has_them():
    pairs = {
        "sharedMemPerBlock": "MaxSharedMemoryPerBlock",
        "maxGridSize[2]": "MaxGridDimZ",
        "totalConstMem": "TotalConstantMemory",
        "major": "ComputeCapabilityMajor",
        "multiProcessorCount": "MultiProcessorCount",
        "pciBusID": "PciBusId",
        "unifiedAddressing": "UnifiedAddressing",
        "memoryBusWidth": "GlobalMemoryBusWidth",
        "l2CacheSize": "L2CacheSize",
        "maxThreadsPerMultiProcessor": "MaxThreadsPerMultiProcessor",
        "sharedMemPerMultiprocessor": "MaxSharedMemoryPerMultiprocessor",
        "regsPerMultiprocessor": "MaxRegistersPerMultiprocessor",
        "sharedMemPerBlockOptin": "MaxSharedMemoryPerBlockOptin",
        "maxBlocksPerMultiProcessor": "MaxBlocksPerMultiprocessor",
    }
    checks = [
        f"cudaDeviceGetAttribute(&n, cudaDevAttr{attribute}, 0); assert(n > 0 && n == p.{member});"
        for member, attribute in pairs.items()
    ]
    start = "int main() { int n = 0; cudaDeviceProp p; cudaGetDeviceProperties(&p, 0);"
    lines = ["#include <cassert>", "#include <cuda_runtime_api.h>", start, *checks, "}"]
    assert_compiles(lines, toolkit_headers())
    execute("g++", "-w", f"-I{toolkit_headers()}", "check.cc", toolkit_library("libcudart.so.*"))
    done = execute(SIMULATE, "./a.out")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "name",
    ["13/libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13", "libcudnn.so.9", "libnccl.so.2"],
)
def test_a_library_exports_every_public_function_of_the_real_one(name):
    real = exports(toolkit_library(Path(name).name))
    text = "".join(
        path.read_text(errors="ignore") for path in toolkit_headers().glob("[cn][uc]*.h")
    )
    public = real & set(re.findall(r"\b(?:cu|nccl)\w+(?=\s*\()", text))
    assert len(public) > 30
    not_for_training = "GL|VDPAU|cublasXt"
    assert {
        n for n in public - exports(CUDASIM / name) if not re.search(not_for_training, n)
    } == set()


def test_errors_have_the_real_runtimes_words():
    paths = (CUDASIM / "13/libcudart.so.13", toolkit_library("libcudart.so.13"))
    for function in ("cudaGetErrorName", "cudaGetErrorString"):
        ours, theirs = (getattr(ctypes.CDLL(str(path)), function) for path in paths)
        ours.restype = theirs.restype = ctypes.c_char_p
        known = [number for number in range(1000) if ours(number) != b"unrecognized error code"]
        assert len(known) > 30
        assert [ours(number) for number in known] == [theirs(number) for number in known]


DRIVER = """
import threading
from ctypes import *
cu = CDLL("libcuda.so.1")
def made(function, *arguments):
    handle = c_void_p()
    assert function(byref(handle), *arguments) == 0
    return handle
def launch(stream, grid_y=1):
    return cu.cuLaunchKernel(kernel, 1, grid_y, 1, 1, 1, 1, 0, stream, None, None)
def begin(stream, mode=0): assert cu.cuStreamBeginCapture_v2(stream, mode) == 0
def end(stream): return cu.cuStreamEndCapture(stream, byref(c_void_p()))
def allocate(): return cu.cuMemAlloc_v2(byref(c_void_p()), c_size_t(8))
def order(first, then):
    return cu.cuEventRecord(event, first) or cu.cuStreamWaitEvent(then, event, 0)
def in_thread(call):
    results = []
    thread = threading.Thread(target=lambda: results.append(call()))
    thread.start(); thread.join()
    return results[0]
cu.cuInit(0)
kernel = made(cu.cuModuleGetFunction, None, b"step")
a, b, blocking = (made(cu.cuStreamCreate, flags) for flags in (1, 1, 0))
event = made(cu.cuEventCreate, 0)
"""


@pytest.mark.parametrize(
    ("calls", "results"),
    [
        ("begin(a); print(launch(a), launch(None), end(a), end(a))", "0 0 0 401"),
        ("begin(a); print(allocate(), launch(a), end(a), allocate())", "900 901 901 0"),
        ("begin(a); print(in_thread(allocate), end(a))", "900 901"),
        ("begin(a, 1); print(in_thread(allocate), allocate())", "0 900"),
        ("begin(a, 2); print(allocate(), in_thread(lambda: end(a)))", "0 0"),
        ("begin(a); print(cu.cuStreamSynchronize(b), cu.cuStreamQuery(a))", "0 900"),
        ("begin(a); print(cu.cuCtxSynchronize(), end(a))", "900 901"),
        ("begin(a); begin(b); print(order(a, b))", "902"),
        ("begin(a); print(order(a, b), end(b))", "0 903"),
        ("begin(a); print(order(a, b), launch(b), end(a))", "0 0 904"),
        ("begin(a); print(order(a, b), launch(b), order(b, a), end(a))", "0 0 0 0"),
        ("begin(a); print(order(b, a))", "905"),
        ("begin(blocking); print(launch(None), end(blocking))", "906 901"),
        ("begin(a); print(cu.cuEventRecord(event, a), cu.cuEventQuery(event))", "0 907"),
        ("begin(a); print(in_thread(lambda: end(a)))", "908"),
        ("print(launch(a, 65535), launch(a, 65536), launch(a, 0))", "0 1 1"),
    ],
)
def test_the_driver_refuses_what_its_manual_says_that_it_refuses(calls, results):
    done = execute(SIMULATE, sys.executable, "-c", DRIVER + calls)
    assert done.stdout == results + "\n", done.stderr


def test_a_fault_reaches_a_stream_that_waits_for_its_kernel_and_no_other():
    calls = "launch(a); order(a, b); print(*map(cu.cuStreamSynchronize, (blocking, b, blocking)))"
    done = execute(
        SIMULATE, sys.executable, "-c", DRIVER + calls, env={"CUDASIM_BAD_KERNEL": "700:step"}
    )
    assert done.stdout == "0 700 700\n", done.stderr


def test_small_collectives_move_their_data():
    Path("job.py").write_text("""
import os
from ctypes import *
rank = int(os.environ["RANK"])
nccl, group = CDLL("libnccl.so.2"), c_void_p()
class Id(Structure): _fields_ = [("text", c_char * 128)]
nccl.ncclCommInitRank(byref(group), 2, Id(b"test"), rank)
own, total, both = (c_int * 1)(rank + 3), (c_int * 1)(), (c_int * 2)()
nccl.ncclAllReduce(own, total, 1, 2, 0, group, None)
nccl.ncclAllGather(own, both, 1, 2, group, None)
nccl.ncclBcast(own, 1, 2, 1, group, None)
CDLL("libcuda.so.1").cuCtxSynchronize()
os.write(1, f"{total[:]} {both[:]} {own[:]}\\n".encode())
""")
    done = execute(SIMULATE, *as_ranks(2, sys.executable, "job.py"))
    assert done.stdout == "[7] [3, 4] [4]\n" * 2, done.stderr


def test_a_program_that_is_linked_to_the_real_runtime_gets_the_simulated_one():
    program = built(SAMPLES / "device_oom_toolkit")
    done = execute(
        SIMULATE, CUTRIAGE, "run", "--out", "out", "--", program, env={"CUDASIM_MEMORY_MIB": 700}
    )
    assert (done.returncode, done.stdout) == (1, "layer 1 fits\nlayer 2 fits\n")
    report = analyze()
    assert cause(report) == "gpu-oom.capacity"
    assert report["processes"][0]["devices"][0]["index"] == 0


def test_simulate_is_its_command_and_leaves_only_the_last_folder(monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(Path.cwd()))
    for _ in range(3):
        done = execute(SIMULATE, "sh", "-c", 'echo "$1"; kill $$', "-", "two words")
        assert (done.returncode, done.stdout) == (-15, "two words\n")
    assert len(list(Path().glob("cudasim-*/*"))) == 1
