"""GPU core dumps: around real cubins, from the simulator, and as the driver and cuda-gdb print."""

import gzip
import os
import re
import signal
import struct
from pathlib import Path

import pytest

from harness import frameworks, nvidia
from harness.cuda_headers import assert_compiles
from harness.gpu_cores import (
    BLOCK,
    CALL,
    INSTRUCTION,
    SECTION,
    STORE,
    THREAD,
    Cubin,
    Dump,
    debugged,
)
from harness.gpus import JOB, built, failed_process, toolkit_headers, words
from harness.product import (
    CUTRIAGE,
    MIB,
    ROOT,
    SAMPLES,
    analyze,
    analyze_text,
    assert_one_line,
    cause,
    cause_and_confidence,
    cutriage,
    execute,
    flat,
    line_of,
    summary,
    supervised,
)

SOURCE = ROOT / "tests/programs/cuda/stores.cu"
INLINES, CALLS = "_Z7inlinesPfl", "_Z5callsPfl"
FAR = "$_Z5callsPfl$_Z9store_farPfl"
NEAR_CALL = CALL + 1
BAD_SCATTER = {"CUDASIM_BAD_KERNEL": "700:scatter"}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    nvcc, folder, made = toolkit_headers().parent / "bin/nvcc", tmp_path_factory.mktemp("cu"), {}

    def cubin(*flags, base=0x7F0000000000):
        if flags not in made:
            made[flags] = folder / f"{len(made)}.cubin"
            done = execute(nvcc, "-cubin", *flags, SOURCE, "-o", made[flags], timeout=300)
            assert done.returncode == 0, done.stderr
        return Cubin(made[flags], base)

    return cubin


@pytest.fixture
def cubin(compiled):
    return compiled("-arch=sm_80", "-lineinfo")


def at_store(cubin, **changes):
    return Dump(cubin, INLINES, cubin.find(INLINES, STORE)[0], **changes)


def in_call(cubin, **changes):
    returns = [cubin.find(CALLS, NEAR_CALL)[0] + INSTRUCTION]
    return Dump(cubin, CALLS, cubin.find(FAR, STORE)[0], returns=returns, **changes)


def fault(report):
    (only,) = (each["gpu_fault"] for each in report["processes"] if each["gpu_fault"])
    return only


def frames(report):
    stack = report["diagnoses"][0]["stack"]
    return [
        ((each["function"] or "").split("(")[0], each["line"], each["inlined"]) for each in stack
    ]


def line(text):
    return line_of(SOURCE, f"// {text}")


def gpu_core(*command, env):
    return cutriage("run", "--gpu-core", "--out", "out", "--", *command, env=env, timeout=300)


def assert_debugger_agrees(dump):
    """cuda-gdb's words are matched here, and are also read back as a log."""
    printed, ours = debugged(dump), fault(analyze(dump))
    index = {name: ",".join(map(str, ours[name])) for name in ("block", "thread")}
    assert "block ({block}), thread ({thread})".format(**index) in printed
    is_assertion = ours["exception"] == "Warp Assert"
    assert ("Assertion failed" if is_assertion else f"Exception: {ours['exception']}\n") in printed
    place = re.search(r"triggered at PC .*?(?:  \((\S+):(\d+)\b.*)?\n", printed)
    assert place.groups() == (
        (Path(ours["file"]).name, str(ours["line"])) if ours["file"] else (None, None)
    )
    assert re.search(r"(\w+)(<.*>)?(\(|$)", ours["kernel"])[1] in printed
    theirs = fault(analyze_text(printed))
    same = ("exception", "line", "block", "thread")
    assert [theirs[key] for key in same] == [ours[key] for key in same]
    return printed


def test_a_dump_gives_the_exception_thread_and_line_with_its_inlined_callers(cubin):
    report = analyze(at_store(cubin).write())
    assert cause_and_confidence(report) == ("kernel.illegal-address", "certain")
    assert fault(report) == {
        "exception": "Warp Illegal Address",
        "kernel": "inlines(float*, long)",
        "file": str(SOURCE),
        "line": line("the store"),
        "block": BLOCK,
        "thread": THREAD,
    }
    assert frames(report) == [
        ("store", line("the store"), True),
        ("store_row", line("in store_row"), True),
        ("inlines", line("in inlines"), False),
    ]
    assert summary(report).endswith(f"in store (stores.cu:{line('the store')}).")
    assert "2 threads have the exception" in words(report["diagnoses"][0])


def test_callers_come_from_the_call_stack_unless_the_thread_has_left_the_function(cubin):
    inner = [("store", line("the store"), True), ("store_far", line("in store_far"), False)]
    assert frames(analyze(in_call(cubin).write())) == [*inner, ("calls", line("in calls"), False)]
    returned = in_call(cubin, thread_pc=cubin.functions[CALLS].start)
    assert frames(analyze(returned.write())) == [*inner, ("calls", None, False)]


def test_what_a_dump_lacks_is_said_and_not_guessed(cubin, compiled):
    report = analyze(in_call(cubin, has_exited=True).write())
    assert (fault(report)["kernel"], fault(report)["block"]) == ("calls(float*, long)", None)
    assert fault(report)["line"] == line("the store")
    assert "The warp had exited" in words(report["diagnoses"][0])

    report = analyze(at_store(cubin, exception=10, has_error_pc=False).write())
    assert (fault(report)["exception"], fault(report)["line"]) == ("Device Illegal Address", None)
    assert "stores.cu" not in summary(report)
    assert "does not say which instruction" in words(report["diagnoses"][0])

    report = analyze(at_store(compiled("-arch=sm_80")).write())
    assert (fault(report)["kernel"], fault(report)["file"]) == ("inlines(float*, long)", None)
    assert "nvcc -lineinfo" in report["diagnoses"][0]["fixes"][0]

    report = analyze(at_store(cubin, exception=0).write())
    assert (report["failed"], report["diagnoses"]) == (False, [])
    assert "holds no exception; kernel inlines was running" in report["notes"][0]


def test_a_huge_dump_with_many_sections_and_modules_is_read_in_little_memory(cubin, compiled):
    others = [compiled("-arch=sm_80", base=0x7E0000000000 + (n << 20)) for n in range(200)]
    dump = at_store(cubin, other_cubins=others, global_memory=80 << 30, more_sections=100_000)
    command = [CUTRIAGE, "analyze", dump.write()]
    limited = ["prlimit", f"--as={1024 * MIB}", *command]
    done = execute(*limited)
    assert f"stores.cu:{line('the store')}" in done.stdout, done.stderr


def test_a_compressed_dump_is_read(cubin):
    Path("core.gz").write_bytes(gzip.compress(at_store(cubin).write().read_bytes()))
    assert fault(analyze("core.gz"))["line"] == line("the store")


def test_a_damaged_dump_is_refused_in_one_line_and_a_damaged_cubin_only_loses_names(cubin):
    whole = at_store(cubin).write().read_bytes()
    start, count = struct.unpack_from("<Q12xH", whole, 40)
    threads = [
        place
        for place in range(start, start + count * SECTION.size, SECTION.size)
        if SECTION.unpack_from(whole, place)[1] == 0x8000000F
    ][-1]

    def changed(offset, form, value):
        content = bytearray(whole)
        struct.pack_into(form, content, offset, value)
        return bytes(content)

    for content, why in [
        (whole[:30], "cut short"),
        (whole[:-100], "cut short"),
        (changed(threads + 32, "<Q", 1 << 62), "cut short"),
        (changed(threads + 40, "<I", 1), "not linked"),
        (changed(threads + 44, "<I", 99), "row that does not exist"),
        (changed(threads + 56, "<Q", 0), "rows are too short"),
    ]:
        Path("bad").write_bytes(content)
        assert_one_line(cutriage("analyze", "bad"), 2, "GPU core dump bad", why)
    Path("bad").write_bytes(changed(whole.index(b"\x7fELF", 1) + 40, "<Q", 1 << 40))
    found = fault(analyze("bad"))
    assert (found["kernel"], found["line"], found["thread"]) == (None, None, THREAD)


def test_a_bad_kernel_of_a_cu_file_ends_with_its_source_line():
    program, source = built(SAMPLES / "kernel_faults"), ROOT / "samples/kernel_faults.cu"
    done = gpu_core(program, "address", env={"CUDASIM_BAD_KERNEL": "700:scatter@2"})
    assert done.returncode == -signal.SIGABRT
    number = line_of(source, "values[index] =")
    said = f"Kernel scatter accessed memory that is not its own, at kernel_faults.cu:{number}."
    assert said in flat(done.stderr)
    report = analyze()
    assert len(report["diagnoses"]) == 1
    assert failed_process(report)["gpu_fault"]["line"] == number
    assert "values[index] = T(1.0F);" in next(Path("out").glob("*/report.html")).read_text()


@pytest.mark.parametrize(
    ("error", "expected"), [(710, "assert"), (716, "misaligned"), (715, "failed")]
)
def test_each_exception_has_its_cause_in_the_dump_and_in_the_drivers_lines(error, expected):
    env = {"CUDASIM_BAD_KERNEL": f"{error}:scatter", "CUDA_COREDUMP_SHOW_PROGRESS": 1}
    gpu_core(JOB, "forward", env=env)
    for report in (analyze(), analyze(next(Path("out").glob("*/stderr.log")))):
        assert [each["cause"] for each in report["diagnoses"]] == [f"kernel.{expected}"]
        assert fault(report)["kernel"] == "scatter(float*, long)"


def test_reading_a_dump_changes_no_signature_and_a_damaged_one_leaves_the_abort():
    gpu_core(JOB, "forward", env=BAD_SCATTER)
    read = analyze()
    # Kernels in half precision ran before it, but the dump clears them.
    assert (read["suspects"], "scale" in cutriage("analyze", "out").stdout) == ([], False)
    (dump,) = Path("out").glob("*/gpu-core-*")
    alone = analyze(dump)
    os.truncate(dump, 100)
    unread = analyze()
    assert (cause(read), cause(unread)) == ("kernel.illegal-address", "kernel.failed")
    assert read["signature"] == unread["signature"]
    assert any("cut short" in note for note in unread["notes"])
    # Alone, it is the same bug as an error that only this kernel can have given.
    supervised(JOB, "forward", env={**BAD_SCATTER, "CUDA_LAUNCH_BLOCKING": 1})
    assert alone["signature"] == analyze()["signature"]


def test_the_dump_names_the_rank_that_faulted_and_is_no_cause_for_a_job_that_went_on():
    bad = f"RANK=1 CUDASIM_BAD_KERNEL=700:scatter {JOB} forward"
    gpu_core("sh", "-c", f"RANK=0 {JOB} forward; {bad}; exit 1", env={"WORLD_SIZE": 2})
    report = analyze()
    assert (report["first_failure"]["rank"], cause(report)) == (1, "kernel.illegal-address")
    assert [each["rank"] for each in report["processes"] if each["gpu_fault"]] == [1]
    gpu_core("sh", "-c", f"{bad}; exit 0", env={})
    assert analyze()["diagnoses"] == []


def test_cuda_gdbs_older_order_of_lines_is_read_and_its_frame_is_not_the_fault():
    report = analyze_text(
        "CUDA Exception: Warp Illegal Address\n"
        "The exception was triggered at PC 0x555555c08620 (step.cu:17)\n\n"
        'Thread 1 "step" received signal CUDA_EXCEPTION_14, Warp Illegal Address.\n'
        "[Switching focus to CUDA kernel 0, grid 1, block (8,0,0), thread (3,1,0), device 0, "
        "sm 0, warp 0, lane 0]\n"
        "0x0000555555c08fb0 in gather<<<(9,1,1),(4,2,1)>>> (data=0x7fffccc00000) at step.cu:50\n"
    )
    assert summary(report) == "Kernel gather accessed memory that is not its own, at step.cu:17."
    assert (fault(report)["block"], fault(report)["thread"]) == ([8, 0, 0], [3, 1, 0])
    focus = "[Current focus set to CUDA kernel 0, grid 1, block (0,0,0), thread (0,0,0)]\n"
    assert analyze_text(focus)["processes"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [("-arch=sm_80", "-lineinfo"), ("-arch=sm_90", "-lineinfo"), ("-arch=sm_80",)]
)
def test_cuda_gdb_agrees_on_nvccs_cubins(compiled, flags):
    for dump in (at_store(compiled(*flags)).write("a"), in_call(compiled(*flags)).write("b")):
        printed = assert_debugger_agrees(dump)
        if "-lineinfo" in flags:
            assert f"inlined from stores.cu:{frames(analyze(dump))[1][1]})" in printed


@pytest.mark.slow
def test_cuda_gdb_agrees_on_the_name_of_every_exception_and_its_header_on_our_tables(cubin):
    headers = nvidia.find(nvidia.debugger().parents[1], "targets/*/include")
    declared = re.findall(
        r"CUDBG_EXCEPTION_(?!NONE|RESERVED)\w+ = (\w+?)U?,",
        (headers / "cudadebugger.h").read_text(),
    )
    assert len(declared) > 25
    for number in declared:
        dump = at_store(cubin, exception=int(number, 0)).write()
        name = fault(analyze(dump))["exception"]
        assert ("Assertion failed" if name == "Warp Assert" else f": {name}\n") in debugged(dump)

    rows = {
        "Module": "handle moduleHandle",
        "Grid": "id gridId64 entry functionEntry module moduleHandle",
        "Sm": "exception exception has_error_pc errorPCValid error_pc errorPC",
        "Block CTA": "grid gridId64 index blockIdxX",
        "Warp": "error_pc errorPC has_error_pc errorPCValid",
        "Thread": "pc virtualPC index threadIdxX exception exception",
        "Call Backtrace": "return_address virtualReturnAddress level level",
    }
    lines = ["#include <cstddef>", "#include <cudacoredump.h>"]
    lines += ['#include "lib/symbols/gpu/core_tables.h"', "using namespace cutriage::symbols;"]
    for row, fields in rows.items():
        ours, theirs = f"cudacore::{row.split()[0]}Row", f"Cudbg{row.split()[-1]}TableEntry"
        for mine, its in re.findall(r"(\w+) (\w+)", fields):
            lines += [f"static_assert(offsetof({ours}, {mine}) == offsetof({theirs}, {its}));"]
    assert_compiles(lines, headers, ROOT)


@pytest.mark.slow
def test_cuda_gdb_agrees_on_the_simulators_dumps():
    program = built(SAMPLES / "kernel_faults")
    gpu_core(program, "address", env={"CUDASIM_BAD_KERNEL": "700:scatter@2"})
    gpu_core(program, "assert", env={"CUDASIM_BAD_KERNEL": "710:check_label"})
    gpu_core(JOB, "forward", env=BAD_SCATTER)
    dumps = list(Path("out").glob("*/gpu-core-*"))
    assert len(dumps) == 3
    for dump in dumps:
        assert_debugger_agrees(dump)


TRITON_JOB = """
import torch, triton, triton.language as tl
@triton.jit
def put(values, offsets):
    tl.store(values + offsets, 1.0)
@triton.jit
def fill_rows(values, WIDTH: tl.constexpr):
    put(values, tl.program_id(0) * WIDTH + tl.arange(0, WIDTH))
fill_rows[(5,)](torch.empty(8, device="cuda"), 128)
torch.cuda.synchronize()
"""


@pytest.mark.slow
def test_a_triton_kernel_gets_its_python_lines_and_cuda_gdb_agrees():
    script = Path("fill.py").resolve()
    script.write_text(TRITON_JOB)
    env = {**frameworks.simulated(bad_kernel="700:fill_rows"), "TRITON_HOME": Path.cwd()}
    done = gpu_core(frameworks.python(), script, env=env)
    stored, called = line_of(script, "tl.store"), line_of(script, "    put(")
    assert f"fill.py:{stored}" in flat(done.stderr)
    report = analyze()
    assert (fault(report)["kernel"], fault(report)["block"]) == ("fill_rows", [4, 0, 0])
    assert [each[1] for each in frames(report)] == [stored, called]
    assert_debugger_agrees(next(Path("out").glob("*/gpu-core-*")))
    cubin = Cubin(next(Path(".triton").rglob("fill_rows.cubin")))
    dump = Dump(cubin, "fill_rows", cubin.find("fill_rows", STORE)[0]).write()
    assert f"inlined from fill.py:{called})" in assert_debugger_agrees(dump)
