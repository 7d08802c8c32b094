"""Real pytest, GoogleTest and CTest: each test that fails is a finding, and none that passes is."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.gpus import machine
from harness.launchers import srun
from harness.product import (
    PROGRAMS,
    SAMPLES,
    analyze,
    analyze_text,
    assert_one_line,
    cutriage,
    execute,
    flat,
    functions,
    supervised,
)
from harness.triaging import traceback, triage, write

GOOGLETEST = PROGRAMS / "googletest_job"
BUGS = SAMPLES / "assorted_bugs"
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


@pytest.fixture(autouse=True)
def _plain_pytest(monkeypatch):
    for name in ("PYTEST_XDIST_WORKER", "PYTEST_ADDOPTS", "CI"):
        monkeypatch.delenv(name, raising=False)


def causes(report):
    found = {each["test"]: each["cause"] for each in report["diagnoses"]}
    assert len(found) == len(report["diagnoses"])
    return found


def by_test(report, key):
    return {each["test"]: each[key] for each in report["diagnoses"]}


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


GOOGLETEST_FAILURES = {
    "Failing.Sum": "app.error",
    "Failing.Throws": "app.error",
    "Failing.ExpectsAnError": "app.error",
    "Few/Sizes.AreZero/1": "app.error",
    "Few/Sizes.AreZero/2": "app.error",
}


@pytest.mark.parametrize("option", ["--gtest_brief=1", "--gtest_death_test_style=threadsafe"])
def test_each_failed_test_of_googletest_is_a_finding(option):
    done = supervised(
        GOOGLETEST, option, "--gtest_filter=-Crash*:Memory*", "--gtest_output=xml:t.xml"
    )
    assert done.returncode == 1
    recorded = analyze()
    assert causes(recorded) == GOOGLETEST_FAILURES
    assert not any(t["crashed"] for each in recorded["processes"] for t in each["threads"])
    assert by_test(analyze("t.xml"), "signature") == by_test(recorded, "signature")
    assert causes(analyze_text(done.stdout)) == GOOGLETEST_FAILURES


def test_a_recorded_cuda_error_goes_to_the_googletest_that_made_the_call():
    supervised(GOOGLETEST, "--gtest_filter=Passing*:Failing.Sum:Memory*", env=machine())
    assert causes(analyze()) == {"Memory.Fits": "gpu-oom.huge-request", "Failing.Sum": "app.error"}


def test_death_tests_and_a_deliberate_oom_give_nothing():
    done = supervised(GOOGLETEST, "--gtest_filter=Passing*", stderr=subprocess.STDOUT)
    assert done.returncode == 0
    assert "out of memory" in done.stdout
    for report in (analyze(), analyze_text(done.stdout)):
        assert (report["failed"], report["diagnoses"], report["notes"]) == (False, [], [])


@pytest.mark.parametrize("shell", [(), ("sh", "-c", '"$@"; exit 2', "sh")])
def test_a_crash_among_death_tests_is_told_from_theirs(shell):
    supervised(*shell, GOOGLETEST, "--gtest_filter=Passing*:Crashing*")
    report = analyze()
    assert causes(report) == {"Crashing.Writes": "crash.native"}
    assert "write_weights" in report["diagnoses"][0]["summary"]


CTEST_FAILURES = {
    "null": "crash.native",
    "wrapped": "crash.native",
    "kernel": "kernel.illegal-address",
    "oom": "gpu-oom.huge-request",
    "plain failure": "app.error",
    "slow": "job.hang",
    "missing": "app.error",
    "Failing.Sum": "app.error",
    "unit: Failing.Throws": "app.error",
    "unit: Crashing.Writes": "crash.native",
}


@pytest.mark.parametrize(
    "option",
    [
        "--no-label-summary",
        "--output-on-failure",
        pytest.param("--verbose", marks=pytest.mark.slow),
    ],
)
def test_each_failed_test_of_ctest_is_a_finding(option):
    if shutil.which("ctest") is None:
        pytest.skip("there is no ctest")
    Path("CTestTestfile.cmake").write_text(f"""
        add_test(null {BUGS} null)
        add_test(wrapped sh -c "{BUGS} throw || exit 3")
        add_test(kernel {BUGS} scatter)
        add_test(oom {BUGS} device-oom 9999)
        add_test("plain failure" sh -c "exit 3")
        add_test(slow sleep 60)
        add_test(missing ./not-built)
        add_test(Failing.Sum {GOOGLETEST} --gtest_filter=Failing.Sum)
        add_test(unit {GOOGLETEST} --gtest_filter=Passing*:Failing.Throws:Crashing*)
        add_test(deaths {GOOGLETEST} --gtest_filter=Passing*)
        add_test(will_fail {BUGS} device-oom 8888)
        add_test(skipped sh -c "exit 77")
        set_tests_properties(slow PROPERTIES TIMEOUT 0.2)
        set_tests_properties(will_fail PROPERTIES WILL_FAIL 1)
        set_tests_properties(skipped PROPERTIES SKIP_RETURN_CODE 77)
        set_tests_properties(kernel PROPERTIES ENVIRONMENT CUDASIM_BAD_KERNEL=700:bad_)
        """)
    done = supervised("ctest", "-j8", option, "--output-junit", "tests.xml", env=machine())
    shutil.rmtree("Testing")
    report = analyze()
    assert causes(report) == CTEST_FAILURES
    summaries = by_test(report, "summary")
    assert "width_of" in summaries["null"]
    assert "std::out_of_range" in summaries["wrapped"]
    assert "write_weights" in summaries["unit: Crashing.Writes"]
    assert all(name in done.stderr for name in CTEST_FAILURES)
    assert causes(analyze("tests.xml")).keys() == CTEST_FAILURES.keys()
    printed = causes(analyze_text(done.stdout))
    assert (printed["null"], printed["slow"]) == ("crash.native", "job.hang")
    if option != "--no-label-summary":
        assert printed.keys() == CTEST_FAILURES.keys()
        assert printed["kernel"] == "kernel.illegal-address"


def test_the_failed_tests_of_all_ranks_are_found_also_in_an_archive():
    for rank, chosen in enumerate(("Passing*:Failing.Sum", "Failing.Sum:Failing.Throws")):
        supervised(GOOGLETEST, f"--gtest_filter={chosen}", env=srun(rank, 2, None))
    shutil.make_archive("runs", "tar", base_dir="out")
    for path in ("out", "runs.tar"):
        report = analyze(path)
        assert causes(report) == {"Failing.Sum": "app.error", "Failing.Throws": "app.error"}
        assert all(
            each[0]["source"].startswith(path) for each in by_test(report, "evidence").values()
        )


def test_a_job_that_pytest_started_keeps_the_crash_of_its_child():
    supervised("sh", "-c", f"{BUGS} null; exit 3", env={"PYTEST_CURRENT_TEST": "a.py::test (call)"})
    assert "width_of" in by_test(analyze(), "summary")[None]


def test_a_failure_after_the_tests_is_a_finding_of_its_own():
    log = execute(GOOGLETEST, "--gtest_filter=Failing.Sum").stdout
    assert causes(analyze_text(log + "Error: Process completed with exit code 1.\n")) == {
        "Failing.Sum": "app.error"
    }
    assert causes(analyze_text(log + "OSError: [Errno 28] No space left on device\n")) == {
        None: "job.disk-full",
        "Failing.Sum": "app.error",
    }


SESSION = """\
=========================== short test summary info ============================
FAILED test_a.py::test_one - assert 1 == 2
============================== 1 failed in 0.02s ===============================
"""


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("cat error.txt >&2; exit 1", "job.disk-full"),
        ("exit 127", "unknown"),
        (f"{BUGS} assert; exit 3", "crash.native"),
    ],
    ids=["stderr", "exit code", "child"],
)
def test_a_failed_test_hides_nothing_else_that_fails_in_the_job(script, cause):
    write(
        {
            "tests.txt": SESSION,
            "error.txt": traceback("OSError: [Errno 28] No space left on device"),
        }
    )
    supervised("sh", "-c", f"cat tests.txt; {script}")
    assert causes(analyze()) == {None: cause, "test_a.py::test_one": "app.error"}


def test_triage_tells_of_failed_tests_in_a_job_that_exits_with_0():
    supervised("cat", input=SESSION)
    assert "1 of its tests failed" in triage("out", status=0)["notes"][0]


def test_tests_of_one_name_in_one_file_are_each_a_finding():
    second = SESSION.replace("assert 1 == 2", "OSError: [Errno 28] No space left on device")
    assert [each["cause"] for each in analyze_text(SESSION + second)["diagnoses"]] == [
        "job.disk-full",
        "app.error",
    ]


@pytest.mark.parametrize(
    ("text", "test"),
    [
        ("F.\n1 failed, 1 passed in 0.02s\n", None),
        (
            "t.cc:4: Failure\nbusy\n\n[  FAILED  ] A: SetUpTestSuite or TearDownTestSuite\n",
            "A: SetUpTestSuite or TearDownTestSuite",
        ),
        ('<testsuite name="gpu"><error message="cannot be set up"/></testsuite>', "gpu"),
    ],
    ids=["totals", "googletest", "junit"],
)
def test_a_failure_that_is_no_single_tests_is_found(text, test):
    assert causes(analyze_text(text)) == {test: "app.error"}


def test_junit_xml_of_another_tool_is_judged_by_its_text():
    write(
        {
            "t.xml": """<testsuite name="s"><testcase classname="Net" name="fits">
        <error message="CUDA error: no kernel image is available for execution on the device"/>
        </testcase><testcase name="passes"><system-err>Segmentation fault</system-err></testcase>
        </testsuite>"""
        }
    )
    assert causes(analyze("t.xml")) == {"Net.fits": "setup.arch-mismatch"}


def test_damaged_junit_xml_never_passes_for_a_success():
    start = '<testsuite><testcase name="a"/>\n'
    write({"cut.xml": start + "<testc"})
    assert_one_line(cutriage("analyze", "cut.xml"), 2, "cut.xml is damaged JUnit XML", "line 2")
    write({"cut.xml": start + '<testcase name="b"><failure message="no"/></testcase><testc'})
    report = analyze("cut.xml")
    assert causes(report) == {"b": "app.error"}
    assert "damaged" in report["notes"][0]


def test_junit_xml_has_no_entity_expanded():
    write({"private": "not for the report"})
    write(
        {
            "t.xml": """<!DOCTYPE testsuite [<!ENTITY text SYSTEM "private">]>
        <testsuite><testcase name="a"><failure message="&text;"/></testcase></testsuite>"""
        }
    )
    assert "not for the report" not in cutriage("analyze", "t.xml").stdout
