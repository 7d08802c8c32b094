"""Short logs with known causes, written for these tests in the wordings of real programs.

In logs/*.txt each starts with a line "=== cause: title". The labels are model-labelled.
"""

import re
from pathlib import Path
from typing import NamedTuple


class Log(NamedTuple):
    cause: str | None
    title: str
    text: str


def read_logs():
    for path in sorted((Path(__file__).parents[1] / "logs").glob("*.txt")):
        parts = re.split(r"^=== (\S+): (.*)\n", path.read_text(), flags=re.MULTILINE)[1:]
        for cause, title, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            yield Log(None if cause == "none" else cause, f"{cause}: {title}", text)


LOGS = list(read_logs())
