"""Starts ipykernel under cutriage. `cutriage kernel install` copies this into the kernelspec.

Jupyter runs this script, which execs cutriage, which runs this script again as its job. Whatever
goes wrong on the way, the user gets a Jupyter kernel.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from pathlib import Path

SECOND_TIME = "CUTRIAGE_KERNEL"
JOB_FOLDER = "CUTRIAGE_JOB_FOLDER"
HERE = Path(__file__).resolve().parent


def become_cutriage(program: str, python_options: list[str]) -> None:
    command = [sys.executable, *python_options, *sys.argv]
    environment = {**os.environ, SECOND_TIME: "1"}
    environment.pop(JOB_FOLDER, None)  # inherited if cutriage watches the Jupyter server too
    os.execve(program, [program, "kernel-run", *command], environment)


def forget_this_folder() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != str(HERE)]


def interrupt_whole_group(kernel: object) -> None:
    """At an interrupt by message, ipykernel signals its process group only if it leads that group.

    cutriage has taken that place, so a cell's child processes would run on.
    """
    if os.getpgrp() != os.getppid():
        return
    for name in ("_send_interrupt_children", "_send_interupt_children"):  # as ipykernel 6 has it
        if hasattr(kernel, name):
            setattr(kernel, name, lambda: os.killpg(os.getpgrp(), signal.SIGINT))


def main() -> None:
    program, folder, cause = "", None, None
    try:
        is_second_time = os.environ.pop(SECOND_TIME, None)
        settings = json.loads((HERE / "kernel.json").read_text("utf-8"))["metadata"]["cutriage"]
        program = settings["program"]
        if not is_second_time:
            become_cutriage(program, settings["python_options"])
        folder = os.environ.get(JOB_FOLDER)
    except OSError as error:
        cause = f"{program or error.filename} cannot be used ({error.strerror})"
    except (ValueError, KeyError, TypeError):
        cause = f"{HERE / 'kernel.json'} has lost its metadata"
    problem = "CUTRIAGE_OFF is set, or else the Jupyter server's log says why"
    if cause:
        problem = f"{cause}; run cutriage kernel install again"
        print(f"cutriage: this kernel is not watched: {problem}", file=sys.stderr)

    forget_this_folder()  # Python has put it first, unless PYTHONSAFEPATH is set
    from ipykernel.kernelapp import IPKernelApp

    app = IPKernelApp.instance()
    app.initialize()
    if folder:
        interrupt_whole_group(app.kernel)
    try:
        sys.path.insert(0, str(HERE))
        import cutriage_notebook

        cutriage_notebook.attach(app, program, folder, problem)
    except Exception as error:
        app.log.warning("cutriage cannot follow this kernel's cells: %r", error)
    forget_this_folder()
    app.start()


if __name__ == "__main__":
    main()
