"""Real programs and libraries from conda-forge and PyPI, cached outside the checkout."""

import fcntl
import os
import shutil
import subprocess
import zipfile
import zlib
from pathlib import Path

import pytest

from harness.product import execute

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cutriage"


def environment(name, *packages, options=(), variables=None):
    """The folder of an environment with these packages. Skips if it cannot be installed."""
    folder = CACHE / f"{name}-{zlib.crc32(repr((packages, options)).encode()):08x}"
    ready = folder / "ready"
    if ready.exists():
        return folder
    installer = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    if installer is None:
        pytest.skip(f"installing {name} needs micromamba, mamba or conda")
    CACHE.mkdir(parents=True, exist_ok=True)
    # One at a time, since tests run in parallel and installers share a cache.
    with (CACHE / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if ready.exists():
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        source = ["--override-channels", "--channel", "conda-forge"]
        done = subprocess.run(
            [
                installer,
                "create",
                "--yes",
                "--quiet",
                "--prefix",
                folder,
                *source,
                *options,
                *packages,
            ],
            env={**os.environ, **(variables or {})},
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            pytest.skip(f"{name} cannot be installed: {done.stderr.strip()[-300:]}")
        ready.touch()
    return folder


def ci_tools():
    return environment("ci-tools", "actionlint", "check-jsonschema", "pip")


def from_pypi(requirement):
    """The wheel of a package, for the files in it."""
    folder = CACHE / "wheels" / requirement
    python = ci_tools() / "bin/python"
    if not list(folder.glob("*.whl")):
        options = ("--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder)
        done = execute(python, "-m", "pip", "download", *options, requirement, timeout=300)
        if done.returncode != 0:
            pytest.skip(f"{requirement} cannot be downloaded: {done.stderr[-300:]}")
    return zipfile.ZipFile(next(folder.glob("*.whl")))
