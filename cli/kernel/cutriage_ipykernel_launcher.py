"""Starts ipykernel under cutriage. `cutriage kernel install` copies this into the kernelspec.

Jupyter runs it, it becomes cutriage, and cutriage runs it again. Whatever goes wrong on the way,
the user gets a kernel.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

SECOND_TIME = "CUTRIAGE_KERNEL"
JOB_FOLDER = "CUTRIAGE_JOB_FOLDER"
HERE = Path(__file__).resolve().parent


def become_cutriage(program: str, python_options: list[str]) -> None:
    command = [sys.executable, *python_options, *sys.argv]
    environment = {**os.environ, SECOND_TIME: "1"}
    environment.pop(JOB_FOLDER, None)  # that of a cutriage around the server
    os.execve(program, [program, "kernel-run", *command], environment)


def main() -> None:
    settings = json.loads((HERE / "kernel.json").read_text("utf-8"))["metadata"]["cutriage"]
    folder = None
    problem = "CUTRIAGE_OFF is set, or else the Jupyter server's log says why"
    if os.environ.pop(SECOND_TIME, None):
        folder = os.environ.get(JOB_FOLDER)
    else:
        try:
            become_cutriage(settings["program"], settings["python_options"])
        except OSError as error:
            problem = (
                f"{settings['program']} cannot be run ({error.strerror}); "
                "run cutriage kernel install again"
            )
            print(f"cutriage: this kernel is not watched: {problem}", file=sys.stderr)

    # Python has put this folder first on its path, unless PYTHONSAFEPATH is set.
    sys.path.insert(0, str(HERE))
    import cutriage_notebook

    sys.path[:] = [entry for entry in sys.path if entry != str(HERE)]
    from ipykernel.kernelapp import IPKernelApp

    app = IPKernelApp.instance()
    app.initialize()
    try:
        cutriage_notebook.attach(app, settings["program"], folder, problem)
    except Exception as error:
        app.log.warning("cutriage cannot follow this kernel's cells: %r", error)
    app.start()


if __name__ == "__main__":
    main()
