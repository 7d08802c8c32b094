"""Defines the `slow` marker and --all. pytest loads this file before it parses its arguments."""

import pytest

WHY_SLOW = "takes long, downloads packages, or emulates another machine"


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    config.addinivalue_line("markers", f"slow: {WHY_SLOW}")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--all"):
        pytest.skip(f"{WHY_SLOW}: run scripts/test --all")
