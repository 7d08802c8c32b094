"""Puts its first argument into its output, a file's name, a function's name, a thread's name and
its own source, and then fails in the way that the second names: raise, hang or crash."""

import ctypes
import signal
import sys
from pathlib import Path


def fail():
    if sys.argv[2] == "raise":
        raise RuntimeError(sys.argv[1])
    if sys.argv[2] == "hang":
        Path("hanging").touch()
        signal.pause()
    ctypes.string_at(1)


text = sys.argv[1]
for line in ("::error::forged", "  ::add-mask::x", "```", "</details>", "# heading", text):
    print(line, file=sys.stderr)
PR_SET_NAME = 15
ctypes.CDLL(None).prctl(PR_SET_NAME, b"<img src=x>\x1b[5m")
source = Path("<img src=x>`.py").resolve()
fail.__code__ = fail.__code__.replace(co_name=text, co_filename=str(source))
fail()
