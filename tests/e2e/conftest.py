import resource

import pytest

pytest.register_assert_rewrite("product", "python_frames")

import product  # noqa: E402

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


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    # Either would make the samples miss the simulated GPU.
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.fixture(params=["supervised", "preloaded"])
def watched(request):
    """Runs a command with the injector, in each of the two ways. It records in ./out."""
    return getattr(product, request.param)
