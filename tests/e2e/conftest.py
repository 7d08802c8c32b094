import resource
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("hostile", "browser", "notebooks", "product", "python_frames")

import installs  # noqa: E402
import product  # noqa: E402


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    # Either would make the samples miss the simulated GPU.
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.fixture(params=["supervised", "preloaded"])
def watched(request):
    """Runs a command with the injector, in each of the two ways. It records in ./out."""
    return getattr(product, request.param)


@pytest.fixture
def user():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="cutriage-install-", dir="/tmp") as folder:
        yield installs.User(Path(folder))


@pytest.fixture
def run_folder(tmp_path_factory, request):
    """One that all of pytest's workers share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if hasattr(request.config, "workerinput") else base
