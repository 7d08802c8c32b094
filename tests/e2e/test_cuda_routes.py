"""Every way into CUDA is seen, once, and a program that only asks about CUDA notices nothing."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from harness import nvidia
from harness.cuda_headers import EVERY_CALL, SIZES, assert_compiles, has_sizes, rows
from harness.gpus import JOB, toolkit_headers
from harness.product import CUDASIM, PROGRAMS, ROOT, analyze, cuda_calls, execute, preloaded

HOST = PROGRAMS / "plugin_host"


def recorded():
    return [call["function"] for call in cuda_calls(analyze())]


@pytest.mark.parametrize("route", ["link", "dlsym", "default", "driver", "runtime"])
def test_each_function_is_recorded_and_gets_its_arguments(route):
    done = preloaded(EVERY_CALL, route)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(done.stdout.split()) > 80
    assert recorded() == done.stdout.split()


def test_a_version_from_the_future_passes_by_untouched():
    assert preloaded(EVERY_CALL, "future").returncode == 0
    assert not Path("out").exists()


def test_the_hooks_can_be_turned_off():
    assert preloaded(EVERY_CALL, "dlsym", env={"CUTRIAGE_DISABLE": "cuda"}).returncode == 0
    assert not Path("out").exists()


def test_a_static_runtime_is_seen_through_the_driver(watched):
    assert watched(PROGRAMS / "gpu_job_static", "forward").returncode == 0
    assert recorded()[:5] == [
        "cuInit",
        "cuDevicePrimaryCtxRetain",
        "cuCtxSetCurrent",
        "cuLaunchKernel",
        "cuCtxSynchronize",
    ]
    assert cuda_calls(analyze())[3]["kernel"] == "embed(float*)"


def test_a_call_counts_once_although_it_passes_two_layers(watched):
    watched(JOB, "need_half")
    assert recorded() == ["cudaMalloc", "cudaMalloc"]
    assert analyze()["processes"][0]["devices"][0]["live"] == 500 << 20


def test_ctypes_reaches_the_runtime_through_a_hook(watched):
    code = (
        f"import ctypes; runtime = ctypes.CDLL('{CUDASIM}/12/libcudart.so.12')\n"
        "print(runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4096)))"
    )
    assert watched(sys.executable, "-c", code).stdout == "0\n"
    assert recorded() == ["cudaMalloc"]


@pytest.mark.parametrize("plugin", ["late_probe", "own_scope"])
@pytest.mark.parametrize(
    "before", [[], [PROGRAMS / "libcuda_plugin_13.so"]], ids=["first", "later"]
)
def test_a_plugin_gets_the_answers_that_it_would_have_got(plugin, before):
    command = [HOST, *before, PROGRAMS / f"lib{plugin}.so"]
    bare = execute(*command)
    assert bare.stdout.endswith("0 0 0\n") or "cudnnCreate: 1" in bare.stdout
    assert preloaded(*command).stdout == bare.stdout


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_two_copies_of_one_runtime_each_keep_their_callers(scope):
    code = (
        "import ctypes, sys\n"
        f"plugins = [ctypes.CDLL(sys.argv[1]), ctypes.CDLL(sys.argv[2], ctypes.{scope})]\n"
        "for plugin in plugins * 2: plugin.run()"
    )
    plugins = [PROGRAMS / f"libcurrent_device_{name}.so" for name in ("renamed", "11.0")]
    assert (
        preloaded(sys.executable, "-c", code, *plugins, env={"CUDASIM_GPUS": 4}).stdout
        == "1\n1\n2\n2\n"
    )


def check_driver_rows(headers):
    text = "".join(
        (headers / f"cuda{part}Typedefs.h").read_text()
        for part in ("", "Profiler")
        if (headers / f"cuda{part}Typedefs.h").exists()
    )
    theirs, ours = defaultdict(set), defaultdict(dict)
    for base, version, variant in re.findall(r"\*PFN_(\w+?)_v(\d+)(_pt..)?\)", text):
        theirs[base].add((int(version), variant))
    for symbol, base, since, sizes in rows():
        variant = symbol[-5:] if symbol[-5:-2] == "_pt" else ""
        if since and base in theirs:
            ours[base][(max(since, 7000) if variant else since, variant)] = sizes
    assert len(ours) > 60
    lines = ["#define __CUDA_API_VERSION_INTERNAL", "#include <cudaTypedefs.h>", SIZES]
    for base, versions in ours.items():
        assert set(versions) == {each for each in theirs[base] if each[0] >= min(versions)[0]}, base
        if not base.startswith("cuProfiler"):
            lines += [
                has_sizes(f"PFN_{base}_v{v}{variant}", s) for (v, variant), s in versions.items()
            ]
    assert_compiles(lines, headers)


def test_the_drivers_rows_are_all_the_versions_that_the_toolkit_has():
    check_driver_rows(toolkit_headers())


@pytest.mark.slow
def test_and_all_that_the_newest_driver_which_we_accept_has():
    headers = nvidia.headers("cuda-cudart-dev_linux-64=13.2")
    newest = re.search(r"#define CUDA_VERSION (\d+)", (headers / "cuda.h").read_text())[1]
    assert (
        f"newest_driver_version = {newest};" in (ROOT / "injector/cuda/table/driver.h").read_text()
    )
    check_driver_rows(headers)


def test_the_other_rows_agree_with_the_toolkits_headers():
    headers = toolkit_headers()
    names = ["cuda_runtime_api.h", "cuda_profiler_api.h", "cupti_callbacks.h", "cupti_activity.h"]
    names = [name for name in names if (headers / name).exists()]
    text = "".join((headers / name).read_text() for name in names)
    declared = set(re.findall(r"(?:CUDARTAPI|CUPTIAPI) (\w+)\(", text))
    checks = [
        has_sizes(f"decltype(&{symbol if symbol in declared else base})", sizes)
        for symbol, base, since, sizes in rows()
        if not since and base in declared
    ]
    assert len(checks) > 55
    assert_compiles([*(f"#include <{name}>" for name in names), SIZES, *checks], headers)


@pytest.mark.slow
def test_our_declarations_of_nvml_agree_with_its_header():
    pairs = {
        "Memory": "nvmlMemory_t",
        "MemoryV2": "nvmlMemory_v2_t",
        "Utilization": "nvmlUtilization_t",
        "EventData": "nvmlEventData_t",
        "ProcessV1": "nvmlProcessInfo_v1_t",
        "ProcessV2": "nvmlProcessInfo_v2_t",
    }
    facts = [f"sizeof({ours}) == sizeof({theirs})" for ours, theirs in pairs.items()] + [
        "MemoryV2().version == nvmlMemory_v2",
        "offsetof(MemoryV2, reserved) == offsetof(nvmlMemory_v2_t, reserved)",
        "offsetof(MemoryV2, free) == offsetof(nvmlMemory_v2_t, free)",
        "offsetof(Memory, free) == offsetof(nvmlMemory_t, free)",
        "offsetof(ProcessV2, used) == offsetof(nvmlProcessInfo_v2_t, usedGpuMemory)",
        "insufficient_size == NVML_ERROR_INSUFFICIENT_SIZE",
        "function_not_found == NVML_ERROR_FUNCTION_NOT_FOUND",
        "gpu_is_lost == NVML_ERROR_GPU_IS_LOST",
        "uncorrected_errors == NVML_MEMORY_ERROR_TYPE_UNCORRECTED",
        "volatile_counts == NVML_VOLATILE_ECC",
        "xid_event == nvmlEventTypeXidCriticalError",
        "offsetof(EventData, type) == offsetof(nvmlEventData_t, eventType)",
        "offsetof(EventData, xid) == offsetof(nvmlEventData_t, eventData)",
        "value_not_available == std::uint64_t(NVML_VALUE_NOT_AVAILABLE)",
    ]
    headers = nvidia.headers("cuda-nvml-dev=13.2")
    called = set(re.findall(r'"(nvml\w+)"[,)]', (ROOT / "supervisor/gpu/nvml.cc").read_text()))
    assert len(called) > 10
    lines = ["#include <cstddef>", "#include <nvml.h>", '#include "supervisor/gpu/nvml_api.h"']
    lines += ["using namespace cutriage::supervisor::nvml;"]
    lines += [f"static_assert({fact});" for fact in facts]
    lines += [f"static_assert(sizeof(&{name}));" for name in called]
    assert_compiles(lines, headers, ROOT)


def test_what_we_ask_the_driver_agrees_with_its_header():
    source = (ROOT / "injector/cuda/questions.cc").read_text()
    facts = [f"sizeof(&{name})" for name in re.findall(r'"(cu\w+)"', source)] + [
        "sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS)",
        "offsetof(KernelNode, kernel) == offsetof(CUDA_KERNEL_NODE_PARAMS, kern)",
        "offsetof(AnyNode, kernel) == offsetof(CUgraphNodeParams, kernel)",
        "offsetof(AnyNode, child_graph) == offsetof(CUgraphNodeParams, graph.graph)",
        "int(NodeType::kernel) == CU_GRAPH_NODE_TYPE_KERNEL",
        "int(NodeType::child_graph) == CU_GRAPH_NODE_TYPE_GRAPH",
        "int(NodeType::conditional) == CU_GRAPH_NODE_TYPE_CONDITIONAL",
    ]
    assert len(facts) > 14
    lines = ["#include <cuda.h>", '#include "injector/cuda/questions.h"']
    lines += ["using namespace cutriage::injector::cuda;"]
    assert_compiles(
        [*lines, *(f"static_assert({fact});" for fact in facts)], toolkit_headers(), ROOT
    )
