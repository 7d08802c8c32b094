"""Compares recorded Python frames with those that the interpreter itself reports."""

import json
from pathlib import Path

from harness.host_memory import host_sites
from harness.product import ROOT, analyze, threads

PYTHON_PROGRAMS = ROOT / "tests/programs/python"
MANY_STACKS = PYTHON_PROGRAMS / "many_stacks.py"


def places(frames):
    return [
        [frame["function"], frame["file"], frame["line"]]
        for frame in frames
        if frame.get("python") or frame.get("language") == "python"
    ]


def truth():
    """The frames that the job wrote to truth.json, by thread id, with the main thread first."""
    return {int(tid): frames for tid, frames in json.loads(Path("truth.json").read_text()).items()}


def assert_in_call_order(frames):
    """The main thread's frames alternate, innermost first: libc, Python, bsearch, Python."""
    names = [frame["function"] for frame in frames]
    order = [names.index(name) for name in ("end", "compare", "bsearch", "main", "<module>")]
    assert order == sorted(order)
    assert "libc.so" in frames[0]["module"]


def assert_all_threads_are_right(folder="out", merged=True):
    found = {thread["tid"]: thread["frames"] for thread in threads(analyze(folder))}
    assert {tid: places(frames) for tid, frames in found.items()} == truth()
    assert next(iter(found)) == next(iter(truth()))
    assert_in_call_order(next(iter(found.values())))
    if merged:
        assert all(frames[0]["language"] == "native" for frames in found.values())


def refusals(folder="out"):
    """The stacks of the refused allocations that were kept, oldest first."""
    return [
        refusal["frames"]
        for file in Path(folder).glob("*/*.stacks.json")
        for refusal in json.loads(file.read_text())["host_refusals"]
    ]


def assert_refusal_is_right(folder="out"):
    assert places(refusals(folder)[-1]) == next(iter(truth().values()))


def assert_holder_is_right(folder="out"):
    assert places(host_sites(analyze(folder))[0]["stack"]) == next(iter(truth().values()))


def line_of(script, mark):
    """The number of the line that ends with that comment."""
    lines = script.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))
