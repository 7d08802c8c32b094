"""The rows of docs/performance.md. scripts/bench installs what they need, and runs this."""

import os
import sys
import tempfile

from reading import logs
from side_by_side import HERE
from watching import (
    crash,
    cuda,
    malloc,
    memory,
    processes,
    recorders,
    relay,
    start,
    step,
    tensor,
    training,
)

ROWS = {
    row.__name__: row
    for row in (
        training,
        step,
        recorders,
        tensor,
        malloc,
        cuda,
        processes,
        start,
        relay,
        crash,
        memory,
        logs,
    )
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(ROWS):
        sys.exit(f"no such row: {', '.join(unknown)}; the rows are {', '.join(ROWS)}")
    print("| Work | Measured | Against | Ratio | Target |\n|---|---|---|--:|---|")
    for name in names or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            ROWS[name]()
            os.chdir(HERE)


if __name__ == "__main__":
    main(sys.argv[1:])
