"""A process that ends as PyTorch's NCCL watchdog ends it from 2.15: with a log line and abort()."""

import sys
from pathlib import Path

import pytest

from harness.product import analyze, cause, cutriage


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("timeout - timeout watchdog detected operation timeout", "dist.timeout"),
        ("error - timeout watchdog detected operation error", "dist.network"),
        ("error - nccl hit async error: unhandled system error", "dist.network"),
        ("error - nccl hit async error: remote process exited", "dist.peer-died"),
    ],
)
def test_the_watchdogs_abort_is_no_native_crash(reason, expected):
    line = f"[TC][rank=0][name=0] Aborting process on rank 0 due to {reason}"
    Path("job.py").write_text(f"import os, sys\nprint({line!r}, file=sys.stderr)\nos.abort()\n")
    cutriage("run", "--out", "runs", "--", sys.executable, "job.py")
    (folder,) = (each for each in Path("runs").iterdir() if not each.is_symlink() and each.is_dir())
    assert cause(analyze(folder)) == expected
