"""Checks our tables of CUDA's functions and errors against NVIDIA's headers."""

import re
from pathlib import Path

from harness.product import PROGRAMS, execute

EVERY_CALL = PROGRAMS / "every_call"
SIZES = """
#include <array>
template <typename R, typename... A>
constexpr std::array<int, 12> sizes(R (*)(A...)) { return {sizeof(A)...}; }
"""


def rows():
    """Each wrapped function's symbol, base name, first CUDA version and argument sizes."""
    lines = [line.split() for line in execute(EVERY_CALL, "list").stdout.splitlines()]
    return [(symbol, base, int(since), sizes) for symbol, base, since, *sizes in lines]


def assert_compiles(lines, *folders):
    Path("check.cc").write_text("\n".join(lines))
    includes = [f"-I{folder}" for folder in folders]
    done = execute("g++", "-std=c++20", "-fsyntax-only", "-w", *includes, "check.cc")
    assert done.returncode == 0, done.stderr


def has_sizes(kind, sizes):
    return f"static_assert(sizes({kind}{{}}) == std::array<int, 12>{{{', '.join(sizes)}}});"


def error_names(header, prefix):
    """The errors that a header declares, by number, without the prefix of their names."""
    found = re.findall(rf"^\s*{prefix}(\w+)\s*=\s*(\d+)", header.read_text(), re.MULTILINE)
    # cudaErrorApiFailureBase, at 10000, is no error.
    return {int(number): name for name, number in found if int(number) < 1000}
