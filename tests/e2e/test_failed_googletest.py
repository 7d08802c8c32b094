"""Real GoogleTest and CTest: each test that fails is a finding, and none that passes is."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness.failed_tests import (
    BUGS,
    GOOGLETEST,
    by_test,
    causes,
    plain_pytest,  # noqa: F401
)
from harness.gpus import machine
from harness.product import (
    analyze,
    analyze_text,
    supervised,
)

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
