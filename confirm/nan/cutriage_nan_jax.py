"""Has JAX raise at its first NaN, and reports the operation that it names."""

from __future__ import annotations

import os
import re
import sys
import traceback
from types import TracebackType

import cutriage_nan_record as record


def origin_of(error: BaseException) -> record.Origin | None:
    named = re.match(r"invalid value \(nan\) encountered in (\S+?)\.?(\s|$)", str(error))
    if not isinstance(error, FloatingPointError) or not named:
        return None
    origin = record.Origin(named[1], "jax")
    # For a gradient, JAX gives the forward operation's stack as the cause.
    is_backward = type(error.__cause__).__name__ == "JaxStackTraceBeforeTransformation"
    source = error.__cause__ if is_backward and error.__cause__ else error
    for frame in traceback.extract_tb(source.__traceback__):
        if not record.is_library(frame.filename):
            origin.file, origin.line = frame.filename, frame.lineno or -1
    return origin


def install() -> None:
    os.environ["JAX_DEBUG_NANS"] = "1"
    show = sys.excepthook

    def report_and_show(
        kind: type[BaseException], error: BaseException, stack: TracebackType | None
    ) -> None:
        origin = origin_of(error)
        if origin:
            record.report(origin)
        show(kind, error, stack)

    sys.excepthook = report_and_show
