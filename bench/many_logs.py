"""How the time of cutriage triage grows with the number of logs, and how many cores it uses.

python3 bench/many_logs.py build/bin/cutriage [LOGS]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUGS = 10
ERRORS = (
    "KeyError: 'label'",
    "RuntimeError: CUDA error: an illegal memory access was encountered",
    "OSError: [Errno 28] No space left on device: '/scratch/{job}/last.pt'",
)


def log_of(job: int) -> str:
    """Forty lines of progress, and then one of ten bugs."""
    bug = job % BUGS
    steps = "".join(f"step {step} loss {9 / step:.3f} 412 samples/s\n" for step in range(1, 41))
    return (
        f"{steps}Traceback (most recent call last):\n"
        f'  File "/builds/{job}/train.py", line 90, in <module>\n    main()\n'
        f'  File "/builds/{job}/train.py", line {job % 70 + 1}, in stage_{bug}\n    step()\n'
        f"{ERRORS[bug % len(ERRORS)].format(job=job)}\n"
    )


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def measure(cutriage: str, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for job in range(count):
            Path(folder, f"{job}.log").write_text(log_of(job))
        started, cpu_before = time.monotonic(), cpu_seconds()
        command = [cutriage, "triage", "--format", "json", folder]
        done = subprocess.run(command, capture_output=True, check=False)
        seconds, cpu = time.monotonic() - started, cpu_seconds() - cpu_before
    counts = [group["count"] for group in json.loads(done.stdout)["groups"]]
    if len(counts) != BUGS or sum(counts) != count:
        sys.exit(f"{count} logs gave groups of {counts}")
    print(
        f"{count:6} logs {seconds:6.2f} s {1000 * seconds / count:6.2f} ms a log "
        f"{cpu / seconds:4.1f} of {len(os.sched_getaffinity(0))} cores busy "
        f"{resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024:4} MiB"
    )


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    most = int(sys.argv[2]) if len(sys.argv) == 3 else 10_000
    for count in (most // 4, most // 2, most):
        measure(sys.argv[1], count)


if __name__ == "__main__":
    main()
