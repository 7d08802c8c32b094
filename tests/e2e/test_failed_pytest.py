"""Real pytest: each test that fails is a finding, and none that passes is."""

import subprocess
import sys

import pytest

from harness.failed_tests import (
    BUGS,
    by_test,
    causes,
    plain_pytest,  # noqa: F401
)
from harness.product import (
    analyze,
    analyze_text,
    cutriage,
    execute,
    flat,
    functions,
    supervised,
)
from harness.triaging import triage, write

PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp=temporary")
NET_TESTS = f"""
import ctypes, json, subprocess
import pytest

OOM = ("CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 8.00 GiB total capacity; "
       "7.50 GiB already allocated; 10.00 MiB free; 7.60 GiB reserved in total by PyTorch)")

def lookup(batch):
    return batch["label"]

def allocate():
    raise RuntimeError(OOM)

def test_key():
    print("step 1 loss 0.5")
    lookup({{}})

def test_sum():
    assert "CUDA error: misaligned address" in "all is well"

def test_oom():
    allocate()

def test_deliberate_oom():
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        allocate()
    print("RuntimeError:", OOM)

def test_deliberate_crash():
    assert subprocess.run([{str(BUGS)!r}, "assert"]).returncode != 0

def test_child():
    assert subprocess.run([{str(BUGS)!r}, "null"]).returncode == 0

@pytest.mark.xfail
def test_expected():
    allocate()

@pytest.fixture
def settings():
    return json.loads("{{")

def test_fixture(settings):
    pass

class TestNet:
    @pytest.mark.parametrize("name", ["a - b", "x::y"])
    def test_layer(self, name):
        try:
            lookup({{}})
        except KeyError as error:
            raise ValueError("no such layer") from error
"""
NET_FAILURES = {
    "tests/test_net.py::test_key": "app.error",
    "tests/test_net.py::test_sum": "app.error",
    "tests/test_net.py::test_oom": "gpu-oom.capacity",
    "tests/test_net.py::test_child": "app.error",
    "tests/test_net.py::test_fixture": "app.error",
    "tests/test_net.py::TestNet::test_layer[a - b]": "app.error",
    "tests/test_net.py::TestNet::test_layer[x::y]": "app.error",
}
CRASHING_TESTS = """
import ctypes

def test_before():
    assert 1 == 2

def test_read():
    ctypes.string_at(0)

def test_after():
    pass
"""


def test_each_failed_test_of_pytest_is_a_finding_in_its_recording_log_and_xml():
    write({"tests/test_net.py": NET_TESTS})
    done = supervised(*PYTEST, "-rA", "--junitxml=tests.xml")
    assert done.returncode == 1
    recorded = analyze()
    assert causes(recorded) == {**NET_FAILURES, "tests/test_net.py::test_child": "crash.native"}
    assert all(name in flat(done.stderr) for name in NET_FAILURES)
    assert "deliberate" not in done.stderr
    stacks = by_test(recorded, "stack")
    assert "model::measure" in functions(stacks["tests/test_net.py::test_child"])
    assert [
        (frame["function"], frame["line"]) for frame in stacks["tests/test_net.py::test_key"]
    ] == [
        ("lookup", 9),
        ("test_key", 16),
    ]

    from_xml = analyze("tests.xml")
    assert causes(from_xml) == NET_FAILURES
    assert by_test(analyze_text(done.stdout), "signature") == by_test(from_xml, "signature")
    stamped = "".join(f"2026-03-04T10:15:02.1234567Z {line}\n" for line in done.stdout.splitlines())
    assert by_test(analyze_text(stamped), "signature") == by_test(from_xml, "signature")
    assert causes(analyze("tests.xml", "job.log")) == NET_FAILURES
    largest = triage("tests.xml")["groups"][0]
    assert (largest["count"], largest["jobs"], len(largest["tests"])) == (2, ["tests.xml"], 2)


@pytest.mark.parametrize("style", ["short", "native", "no"])
def test_every_style_of_traceback_names_the_same_tests(style):
    write({"tests/test_net.py": NET_TESTS})
    log = execute(*PYTEST, "-qs", f"--tb={style}", env={"COLUMNS": 300}).stdout
    found = causes(analyze_text(log))
    assert found.keys() == NET_FAILURES.keys()
    assert found["tests/test_net.py::test_oom"] == "gpu-oom.capacity"
    assert found["tests/test_net.py::test_key"] == "app.error"


def test_tests_of_pytest_that_pass_by_provoking_errors_give_nothing():
    write({"tests/test_net.py": NET_TESTS})
    done = supervised(*PYTEST, "-s", "-k", "deliberate or expected", "--junitxml=tests.xml")
    assert done.returncode == 0
    assert "CUDA out of memory" in done.stdout
    for report in (analyze(), analyze_text(done.stdout), analyze("tests.xml")):
        assert (report["failed"], report["diagnoses"], report["notes"]) == (False, [], [])


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("-q", {"test_io.py::test_read": "crash.native"}),
        ("-v", {"test_io.py::test_read": "crash.native", "test_io.py::test_before": "app.error"}),
        ("-n1", {"test_io.py::test_read": "crash.native", "test_io.py::test_before": "app.error"}),
    ],
)
def test_a_crash_of_pytest_itself_is_laid_on_the_running_test(option, expected):
    write({"test_io.py": CRASHING_TESTS})
    done = supervised(*PYTEST, option, stderr=subprocess.STDOUT)
    assert causes(analyze()) == expected
    assert analyze()["diagnoses"][0]["confidence"] == "certain"
    assert causes(analyze_text(done.stdout.split("\ncutriage: ")[0])) == expected


def test_the_tests_after_a_kernels_fault_are_one_problem_with_it():
    fail = '    raise RuntimeError("CUDA error: an illegal memory access was encountered")\n'
    write({"test_gpu.py": "".join(f"def test_{name}():\n{fail}" for name in "abc")})
    write({"job.log": execute(*PYTEST).stdout})
    assert [(group["cause"], group["count"]) for group in triage("job.log")["groups"]] == [
        ("kernel.illegal-address", 3)
    ]


def test_more_failed_tests_than_a_log_keeps_events_all_have_their_own():
    write({"test_many.py": "".join(f"def test_{n}():\n    {{}}['key']\n" for n in range(80))})
    report = analyze_text(execute(*PYTEST).stdout)
    assert all(f"KeyError in test_{n} " in report["diagnoses"][n]["summary"] for n in range(80))
    assert "and 49 more" in cutriage("analyze", "job.log").stdout
