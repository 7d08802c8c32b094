"""What the NaN probe tells cutriage: one JSON file for each process, beside this module."""

from __future__ import annotations

import contextlib
import json
import os
import sysconfig
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import time

FOLDER = Path(__file__).parent
STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep


@dataclass
class Origin:
    """The operation that made a value that is not finite. See FirstNan in analyzer/model."""

    operation: str
    reason: str
    phase: str = ""
    dtype: str = ""
    module: str = ""
    file: str = ""
    line: int = -1
    library_line: str = ""
    step: int = -1
    inputs: list[str] = field(default_factory=list)
    finite_in: list[str] = field(default_factory=list)
    time: float = field(default_factory=time)


notes: list[str] = []
reported: Origin | None = None


def is_library(file: str) -> bool:
    folders = ("site-packages", "dist-packages")
    return file.startswith((STANDARD_LIBRARY, "<frozen", f"{FOLDER}/")) or any(
        f"/{each}/" in file for each in folders
    )


def save() -> None:
    rank = os.environ.get("RANK", "")
    found = {**asdict(reported), "rank": int(rank) if rank.isdigit() else -1} if reported else {}
    path = FOLDER / f"{os.uname().nodename}-{os.getpid()}.part"
    with contextlib.suppress(OSError):
        path.write_text(json.dumps({"first_nan": found, "notes": notes}))
        path.replace(path.with_suffix(".json"))


def report(origin: Origin | None) -> None:
    global reported
    if origin is not reported:
        reported = origin
        save()


def note(text: str) -> None:
    if text not in notes:
        notes.append(text)
        save()
