"""Failed tests of any runner: on ranks, beside other failures, and in JUnit XML."""

import shutil

import pytest

from harness.failed_tests import (
    BUGS,
    GOOGLETEST,
    by_test,
    causes,
    plain_pytest,  # noqa: F401
)
from harness.launchers import srun
from harness.product import (
    analyze,
    analyze_text,
    assert_one_line,
    cutriage,
    execute,
    supervised,
)
from harness.triaging import traceback, triage, write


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
