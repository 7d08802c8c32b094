"""What following PyTorch's tensors costs, on the simulated GPU.

Usage: scripts/simulate python3 bench/tensors.py "$(scripts/framework torch-2.16)"
"""

import os
import sys
from pathlib import Path

from side_by_side import Command, run, show

HERE = Path(__file__).resolve().parent
CUTRIAGE = Path(os.environ.get("CUTRIAGE_BUILD", HERE.parent / "build")) / "bin/cutriage"
ROUNDS = 3


def main(python: str) -> None:
    job: Command = [python, HERE / "tensor_loops.py"]
    ways: dict[str, Command] = {
        "bare": job,
        "untracked": ["env", "CUTRIAGE_DISABLE=tensors,launch-lines", CUTRIAGE, "run", "--", *job],
        "tracked": [CUTRIAGE, "run", "--", *job],
    }
    # Other work on the machine only ever adds time, so the least of all rounds counts.
    least: dict[tuple[str, str], float] = {}
    for _ in range(ROUNDS):
        for way, command in ways.items():
            for line in run(command).output.splitlines():
                loop, _, time = line.partition(" takes ")
                if time:
                    least[way, loop] = min(float(time), least.get((way, loop), float(time)))
    print("| Work | Measured | Against | Ratio | Target |\n|---|---|---|--:|---|")
    added = least["tracked", "tensor"] - least["untracked", "tensor"]
    show("added to a tensor, 30 frames deep", f"{added:.3f} µs", "0.3 µs", added / 0.3, 1)
    for way in "untracked", "bare":
        ours, other = least["tracked", "step"], least[way, "step"]
        show("a launch-bound step", f"{ours:.0f} µs", f"{way} {other:.0f} µs", ours / other, 1.02)


if __name__ == "__main__":
    main(sys.argv[1])
