"""The tables of CUDA's errors and of Xids: against the toolkit, and row by row as verdicts."""

import ctypes
import re

import pytest

from harness.cuda_headers import error_names
from harness.gpus import JOB, toolkit_headers
from harness.product import ROOT, analyze, analyze_text, cause, summary, supervised

ERRORS = {
    int(number): row
    for number, *row in re.findall(
        r'\{(\d+), "(\w*)", "(\w*)", "([^"]*)"(?:, "([^"]+)")?\}',
        (ROOT / "rules/cuda-catalogue.yaml").read_text(),
    )
}
XIDS = re.findall(
    r'\[(\d+)\] = \{"[^"]+", "(\w+)"\}', (ROOT / "rules/xid-catalogue.yaml").read_text()
)


@pytest.mark.parametrize(
    ("header", "prefix", "column"),
    [("driver_types.h", "cudaError", 0), ("cuda.h", "CUDA_ERROR_", 1)],
)
def test_every_error_of_the_toolkit_is_in_the_table(header, prefix, column):
    declared = error_names(toolkit_headers() / header, prefix)
    assert len(declared) > 80
    assert {number: ERRORS[number][column] for number in declared if number in ERRORS} == declared


def test_the_texts_are_those_of_the_runtime():
    libraries = sorted((toolkit_headers().parent / "lib64").glob("libcudart.so.13*"))
    if not libraries:
        pytest.skip("the table has the words of CUDA 13")
    text_of = ctypes.CDLL(str(libraries[0])).cudaGetErrorString
    text_of.restype = ctypes.c_char_p
    declared = error_names(toolkit_headers() / "driver_types.h", "cudaError")
    assert {number: ERRORS[number][2] for number in declared} == {
        number: text_of(number).decode() for number in declared
    }


def test_recorded_errors_are_quoted_in_the_same_words():
    source = (ROOT / "analyzer/recordings/cuda/error_texts.cc").read_text()
    quoted = {
        int(number): "".join(re.findall(r'"([^"]*)"', parts))
        for number, parts in re.findall(r'\{(\d+),((?:\s*"[^"]*")+)\}', source)
    }
    assert quoted == {number: text for number, (_, _, text, _) in ERRORS.items() if text}


def printed_forms(number, runtime, driver, text):
    # A number below 100 meant something else before CUDA 10.1.
    if number >= 100:
        yield f"CUDA Driver API error = {number:04} from file <step.cu>."
    if runtime:
        yield f"step.cu:40 failed: cudaError{runtime}"
    if driver:
        yield f"step.cu:40 failed: CUDA_ERROR_{driver}"
    if text:
        yield f"RuntimeError: CUDA error: {text}"


@pytest.mark.slow
def test_an_error_gives_its_cause_by_number_name_and_text():
    expected = {
        line: told
        for number, (*names, told) in ERRORS.items()
        if told not in ("", "harmless")
        for line in printed_forms(number, *names)
    }
    assert len(expected) > 200
    assert {line: cause(analyze_text(line + "\n")) for line in expected} == expected


def test_a_recorded_rare_error_gives_its_cause():
    supervised(JOB, "forward", env={"CUDASIM_FAULT": "cuStreamSynchronize:1:721"})
    report = analyze()
    assert cause(report) == "kernel.failed"
    assert "tensor memory not completely freed" in summary(report)


def test_every_xid_is_a_failure_unless_it_needs_no_remedy():
    assert len(XIDS) > 100
    failures = {
        number
        for number, _ in XIDS
        if cause(analyze_text(f"NVRM: Xid (PCI:0000:3b:00): {number}, pid=7\n"))
        not in (None, "unknown")
    }
    # 63 needs no reset at once, but follows a memory error that has ended a job.
    assert failures == {number for number, remedy in XIDS if remedy != "none"} | {"63"}
