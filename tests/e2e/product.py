"""Runs the built product, and reads its reports."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUTRIAGE_BUILD", ROOT / "build"))
CUTRIAGE = BUILD / "bin/cutriage"
INJECTOR = BUILD / "lib/libcutriage.so"
SAMPLES = BUILD / "samples"
PROGRAMS = BUILD / "tests/programs"
CUDASIM = BUILD / "cudasim"
CRASHER = PROGRAMS / "crasher"
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/report.schema.json").read_text()))


def execute(*command, env=None, **options):
    options = {
        "timeout": 60,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        **options,
    }
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    extra = {name: str(value) for name, value in (env or {}).items()}
    return subprocess.run(
        [str(word) for word in command],
        env={**os.environ, **extra},
        check=False,
        **options,
    )


def cutriage(*arguments, **options):
    return execute(CUTRIAGE, *arguments, **options)


def supervised(*command, **options):
    return cutriage("run", "--out", "out", "--", *command, **options)


def preloaded(*command, env=None, **options):
    return execute(
        *command, env={"LD_PRELOAD": INJECTOR, "CUTRIAGE_OUT": "out", **(env or {})}, **options
    )


def analyze(*arguments, **options):
    """The JSON report, checked against its schema."""
    done = cutriage("analyze", "--format", "json", *(arguments or ["out"]), **options)
    assert (done.returncode, done.stderr) == (0, "")
    report = json.loads(done.stdout)
    SCHEMA.validate(report)
    return report


def analyze_text(text, *arguments):
    Path("job.log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return analyze(*arguments, "job.log")


def cause(report):
    return report["diagnoses"][0]["cause"] if report["diagnoses"] else None


def threads(report):
    return [thread for process in report["processes"] for thread in process["threads"]]


def crashed_frames(report):
    return next(thread["frames"] for thread in threads(report) if thread["crashed"])


def functions(frames):
    return [frame["function"].split("(")[0] for frame in frames if frame["function"]]


def cuda_calls(report):
    return [call for process in report["processes"] for call in process["cuda_calls"]]


def flat(text):
    """Without the line breaks that fit a report to the screen."""
    return " ".join(text.split())


def assert_one_line(done, status, *words):
    assert done.returncode == status
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert done.stderr.startswith("cutriage: ")
    for word in words:
        assert word in done.stderr


def assert_golden(path, text):
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()
