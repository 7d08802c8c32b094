"""Runs cutriage triage, and provides short logs of a few bugs."""

import json
from pathlib import Path

import jsonschema

from harness.product import ROOT, cutriage, parsed

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs/triage.schema.json").read_text()))

HEALTHY = "step 1 loss 2.1\nstep 2 loss 1.9\nTraining complete.\n"
PORT_IN_USE = (
    "RuntimeError: The server socket has failed to listen on any local network address. "
    "The server socket has failed to bind to [::]:29500 (errno: 98 - Address already in use).\n"
)


def traceback(error="KeyError: 'label'", function="collate", file="/srv/train.py", line=41):
    return (
        "Traceback (most recent call last):\n"
        f'  File "{file}", line 90, in <module>\n    main()\n'
        f'  File "{file}", line {line}, in {function}\n    step()\n{error}\n'
    )


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def triage(*arguments, status=1, **options):
    """The JSON report, checked against its schema."""
    done = cutriage("triage", "--format", "json", *arguments, **options)
    assert done.returncode == status, done.stderr
    return parsed(done.stdout, SCHEMA)


def jobs_by_group(report):
    return sorted(group["jobs"] for group in report["groups"])
