import resource
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import installs, product  # noqa: E402


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("tmp")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    # Either variable would make the samples miss the simulated GPU.
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


@pytest.fixture(params=["supervised", "preloaded"])
def watched(request):
    """Runs a command under the supervisor or by LD_PRELOAD. Records in ./out."""
    return getattr(product, request.param)


@pytest.fixture
def user():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="cutriage-install-", dir="/tmp") as folder:
        yield installs.User(Path(folder))


@pytest.fixture
def run_folder(tmp_path_factory, request):
    """A temporary folder that all workers of this pytest run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if hasattr(request.config, "workerinput") else base
