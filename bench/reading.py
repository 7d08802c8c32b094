"""The rows of docs/performance.md for reading logs."""

import os
from pathlib import Path
from statistics import median

import training_log
from side_by_side import CUTRIAGE, MIB, Command, ratios, run, show

REAL_LOGS = os.environ.get("CUTRIAGE_REAL_LOGS", "")


def analysis(work: str, log: Path, name: str, other: Command, most: float, rounds: int) -> None:
    pairs = [(run([CUTRIAGE, "analyze", log]), run(other)) for _ in range(rounds)]
    for field, label, target in ("seconds", work, most), ("cpu_seconds", f"{work}, CPU", None):
        ours, theirs = (
            [getattr(each, field) for each in side] for side in zip(*pairs, strict=True)
        )
        against = f"{name} {median(theirs) * 1000:.1f} ms"
        show(label, f"{median(ours) * 1000:.0f} ms", against, ratios(ours, theirs), target)
    peak = max(ours.peak_bytes for ours, _ in pairs) / MIB
    show(f"{work}, memory", f"{peak:.0f} MiB", "100 MiB", [peak / 100], 1)


def logs() -> None:
    log = Path("train.log")
    search: Command = ["rg", "-ci", "error|killed|traceback|nan", log]
    if REAL_LOGS:
        with log.open("wb") as joined:
            joined.writelines(path.read_bytes() for path in sorted(Path(REAL_LOGS).glob("*.log")))
        analysis(f"real logs, {log.stat().st_size / 1e6:.1f} MB", log, "rg", search, 10, 11)
    training_log.write_varied(log, 8 * MIB)
    analysis("8 MiB of varied jobs", log, "rg", search, 10, 11)
    for name, size, tail in (
        ("1 GiB regular log", 1 << 30, training_log.no_tail),
        ("1 GiB with ids", 1 << 30, training_log.an_id),
        ("128 MiB with names", 128 * MIB, training_log.a_name),
    ):
        training_log.write(log, size, tail)
        analysis(name, log, "rg", search, 3, 5)
    training_log.write(log, 5000)
    analysis("50-line log", log, "python3 -c pass", ["/usr/bin/python3", "-c", "pass"], 1.5, 41)
