"""The lanes of tests. Their options are here, where pytest looks before it reads its arguments."""

import pytest

LANES = {
    "slow": ("--all", "downloads packages, or emulates another machine"),
    "gpu": ("--gpu", "needs a real GPU"),
}


def pytest_addoption(parser):
    for marker, (option, _) in LANES.items():
        parser.addoption(option, action="store_true", help=f"also run the tests marked {marker}")


def pytest_configure(config):
    for marker, (_, reason) in LANES.items():
        config.addinivalue_line("markers", f"{marker}: {reason}")


def pytest_runtest_setup(item):
    for marker, (option, reason) in LANES.items():
        if item.get_closest_marker(marker) and not item.config.getoption(option):
            pytest.skip(f"{reason}: run scripts/test {option}")
