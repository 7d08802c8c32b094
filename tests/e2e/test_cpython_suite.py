"""CPython's own tests of processes, signals, terminals and threads end the same when wrapped."""

import contextlib
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.processes import started
from harness.product import CUTRIAGE, execute

pytestmark = pytest.mark.slow

MODULES = [
    *("subprocess", "fork1", "wait3", "wait4", "posix", "resource"),
    *("signal", "eintr", "faulthandler", "threadsignals"),
    *("pty", "openpty", "ioctl"),
    *("thread", "threading"),
]


def outcomes(file):
    cases = ElementTree.parse(file).iter("testcase")
    endings = {"failure", "error", "skipped"}
    return {case.get("name"): {child.tag for child in case} & endings for case in cases}


def test_each_test_of_cpython_has_the_same_outcome():
    if execute(sys.executable, "-c", "import test.test_signal").returncode != 0:
        pytest.skip("needs CPython's test suite, as in Debian's libpython3-testsuite")
    wrappers = {"bare": [], "wrapped": [CUTRIAGE, "run", "--"]}
    # They mostly sleep, so several run at once.
    suite = [sys.executable, "-m", "test", "-j3", *(f"test_{name}" for name in MODULES)]
    with contextlib.ExitStack() as stack:
        jobs = [
            stack.enter_context(
                started(
                    *wrapper,
                    *suite,
                    "--junit-xml",
                    Path(f"{way}.xml").resolve(),
                    stderr=subprocess.STDOUT,
                )
            )
            for way, wrapper in wrappers.items()
        ]
        said = [job.communicate(timeout=1200)[0] for job in jobs]
    bare, wrapped = outcomes("bare.xml"), outcomes("wrapped.xml")
    assert sum(not ending for ending in bare.values()) > 700
    assert wrapped == bare, said[1][-6000:]
    assert jobs[0].returncode == jobs[1].returncode
