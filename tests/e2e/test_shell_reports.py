"""What real shells print when a signal ends their child."""

import os
import pty
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from harness.product import analyze_text, cause

CAUSES = {
    "KILL": "host-oom.killed",
    "TERM": "job.terminated",
    "SEGV": "crash.native",
    "ABRT": "crash.native",
    "BUS": "crash.native",
    "FPE": "crash.native",
    "ILL": "crash.illegal-instruction",
}
SHELLS = ["bash", "dash", "ksh", "mksh", "tcsh -f", "busybox sh", "zsh -f -i", "fish -N -i"]


def report_of(shell, signal):
    Path("train").write_text(f"#!/bin/sh\nulimit -c 0\nkill -{signal} $$\n")
    Path("train").chmod(0o755)
    Path("job.sh").write_text("./train\nexit\n")
    # zsh and fish report only commands that are typed at a terminal.
    is_typed = "-i" in shell
    ours, theirs = pty.openpty()
    if is_typed:
        os.write(ours, b"./train\nexit\n")
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        try:
            subprocess.run(
                ["setsid", "--ctty", *shell, *([] if is_typed else ["job.sh"])],
                stdin=theirs,
                stdout=theirs,
                stderr=theirs,
                env={"PATH": os.environ["PATH"], "HOME": str(Path.cwd()), "TERM": "dumb"},
                timeout=20,
                check=False,
            )
        finally:
            os.close(theirs)
        output = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := terminal.read(4096):
                output += chunk
    return output


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shells_report_of_a_signal_is_read(shell):
    words = shell.split()
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    found = {signal: cause(analyze_text(report_of(words, signal))) for signal in CAUSES}
    assert found == CAUSES
