"""Other allocators, the NumPy sample that runs out of memory, and host memory in reports."""

import functools
import re
from pathlib import Path

import pytest

from harness.product import ROOT, execute, functions, supervised

SEQUENCES = ROOT / "samples/event_sequences.py"
LIBRARIES = {
    "jemalloc": ("libjemalloc2", "libjemalloc.so.2"),
    "tcmalloc": ("libtcmalloc-minimal4", "libtcmalloc_minimal.so.4"),
}


@functools.cache
def install(package):
    """Installs a Debian package under a lock, since tests run in parallel and apt cannot."""
    return execute(
        "flock", ROOT / "scripts", ROOT / "scripts/install-packages", package, timeout=600
    )


def allocator_path(name):
    package, library = LIBRARIES[name]
    if not any(Path("/usr/lib").glob(f"*/{library}")):
        install(package)
    if not any(Path("/usr/lib").glob(f"*/{library}")):
        pytest.skip(f"needs the package {package}")
    return library


def python_with_numpy():
    python = "/usr/bin/python3"
    if execute(python, "-c", "import numpy").returncode != 0:
        install("python3-numpy")
    if execute(python, "-c", "import numpy").returncode != 0:
        pytest.skip("needs the package python3-numpy")
    return python


def sequences(room_mib, *arguments):
    """Runs the sample with `room_mib` of address space beyond what NumPy takes."""
    interpreter = python_with_numpy()
    env = {"OPENBLAS_NUM_THREADS": 1}
    status = execute(interpreter, "-c", "import numpy; print(*open('/proc/self/status'))", env=env)
    limit = int(re.search(r"VmSize:\s*(\d+)", status.stdout)[1]) + room_mib * 1024
    script = f'ulimit -v {limit}; exec "$@"'
    return supervised("sh", "-c", script, "sh", interpreter, SEQUENCES, *arguments, env=env)


def users_line(frames):
    """The line of the innermost Python frame outside packages and the standard library."""
    own = [frame for frame in frames if frame["language"] == "python" and frame["kind"] is None]
    return own[0]["line"] if own else None


def assert_answers_the_question(report):
    """The first fixes say how to handle sparse data that does not fit in memory when dense."""
    fixes = " ".join(report["diagnoses"][0]["fixes"][:5])
    for advice in ("torch.from_numpy", "narrower dtype", "sparse or memory-mapped", "one batch"):
        assert advice in fixes


def host_sites(report):
    """The allocation sites of all processes, largest first."""
    sites = [site for process in report["processes"] for site in process["host_sites"]]
    return sorted(sites, key=lambda site: -site["bytes"])


def held_in(function, sites):
    return sum(site["bytes"] for site in sites if function in functions(site["stack"]))
