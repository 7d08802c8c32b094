"""Runs the built product, and reads its reports."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("CUTRIAGE_BUILD", ROOT / "build"))
CUTRIAGE = BUILD / "bin/cutriage"
INJECTOR = BUILD / "lib/libcutriage.so"
SAMPLES = BUILD / "samples"
PROGRAMS = BUILD / "tests/programs"
CUDASIM = BUILD / "cudasim"
CRASHER = PROGRAMS / "crasher"
INCIDENTS = ROOT / "tests/e2e/incidents"
MIB = 1 << 20
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/report.schema.json").read_text()))


def environment_with(variables):
    """This process's environment plus `variables`, whose values may be paths or numbers."""
    return {**os.environ, **{name: str(value) for name, value in (variables or {}).items()}}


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
    return subprocess.run(
        [str(word) for word in command], env=environment_with(env), check=False, **options
    )


def outcome(done):
    return done.returncode, done.stdout, done.stderr


def installed_by(script, *arguments):
    """The path that an installer in scripts/ prints. Skips the test if it cannot install here."""
    done = execute(ROOT / "scripts" / script, *arguments, timeout=3600)
    unavailable = 3
    if done.returncode == unavailable:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr
    return ROOT / done.stdout.strip()


def cutriage(*arguments, **options):
    return execute(CUTRIAGE, *arguments, **options)


def supervised(*command, **options):
    return cutriage("run", "--out", "out", "--", *command, **options)


def preloaded(*command, env=None, **options):
    return execute(
        *command, env={"LD_PRELOAD": INJECTOR, "CUTRIAGE_OUT": "out", **(env or {})}, **options
    )


def parsed(text, schema=SCHEMA):
    """A JSON report, checked against its schema."""
    report = json.loads(text)
    schema.validate(report)
    return report


def report_of(done):
    """The JSON report that a command printed. The command must succeed with nothing on stderr."""
    assert (done.returncode, done.stderr) == (0, "")
    return parsed(done.stdout)


def analyze(*arguments, **options):
    return report_of(cutriage("analyze", "--format", "json", *(arguments or ["out"]), **options))


def dump(pid, *options, before=()):
    """The report of `cutriage dump`, run under the command `before`."""
    report = report_of(execute(*before, CUTRIAGE, "dump", "--format", "json", *options, pid))
    assert (report["failed"], report["diagnoses"]) == (False, [])
    return report


def analyze_text(text, *arguments):
    Path("job.log").write_bytes(text if isinstance(text, bytes) else text.encode())
    return analyze(*arguments, "job.log")


def cause(report):
    return report["diagnoses"][0]["cause"] if report["diagnoses"] else None


def cause_and_confidence(report):
    return cause(report), report["diagnoses"][0]["confidence"]


def cause_and_rank(report):
    return cause(report), report["first_failure"]["rank"]


def summary(report):
    return report["diagnoses"][0]["summary"]


def threads(report):
    return [thread for process in report["processes"] for thread in process["threads"]]


def crashed_frames(report):
    return next(thread["frames"] for thread in threads(report) if thread["crashed"])


def functions(frames):
    return [frame["function"].split("(")[0] for frame in frames if frame["function"]]


def cuda_calls(report):
    return [call for process in report["processes"] for call in process["cuda_calls"]]


def flat(text):
    """The text without the line breaks that fit a report to the screen."""
    return " ".join(text.split())


def line_of(source, text):
    (number,) = (i for i, line in enumerate(source.read_text().splitlines(), 1) if text in line)
    return number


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
