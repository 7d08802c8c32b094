"""Test programs that fail, and a report's findings by test."""

import pytest

from harness.product import PROGRAMS, SAMPLES

GOOGLETEST = PROGRAMS / "googletest_job"
BUGS = SAMPLES / "assorted_bugs"


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    for name in ("PYTEST_XDIST_WORKER", "PYTEST_ADDOPTS", "CI"):
        monkeypatch.delenv(name, raising=False)


def causes(report):
    found = {each["test"]: each["cause"] for each in report["diagnoses"]}
    assert len(found) == len(report["diagnoses"])
    return found


def by_test(report, key):
    return {each["test"]: each[key] for each in report["diagnoses"]}
