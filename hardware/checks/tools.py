"""NVIDIA's profilers and its sanitizer, inside cutriage and around it."""

from __future__ import annotations

from functools import partial

from checks.check import PROGRAMS, Bench, Check, expect

OPTIONS = {
    "nsys": [
        "profile",
        "--sample=none",
        "--cpuctxsw=none",
        "--force-overwrite=true",
        "-o",
        "trace",
    ],
    "ncu": ["--launch-count", "1"],
    "compute-sanitizer": ["--error-exitcode", "1"],
}


def beside(name: str, bench: Bench) -> str:
    tool = [bench.tool(name), *OPTIONS[name]]
    program = PROGRAMS / "kernel_faults"
    bench.working(*tool, program)
    status = bench.bare(*tool, program, "address").status
    for nesting in ("inside", "around"):
        for bug in ("none", "address"):
            order = [*bench.watcher(), *tool] if nesting == "inside" else [*tool, *bench.watcher()]
            job = bench.bare(*order, program, bug)
            wanted = 0 if bug == "none" else status
            expect(job.status == wanted, f"{nesting} cutriage, it ended with {job.last_words()}")
        report = bench.verdict(job, "kernel.illegal-address")
        said = [*report["notes"], *(suspect["why"] for suspect in report["suspects"])]
        expect(any(name in text for text in said), f"{nesting} cutriage, it was not recognized")
    return "it is recognized, and ends as it does alone, in both nestings"


CHECKS = [
    Check(
        f"tool.{name}",
        "works beside cutriage, on a healthy job and a faulting one",
        partial(beside, name),
        90,
    )
    for name in OPTIONS
]
