"""The part of cutriage that lives in a Jupyter kernel: it notes which cell runs, and asks the
program for reports. lib/recording/store/notebook.h describes what it writes.
"""

from __future__ import annotations

import ast
import contextlib
import ctypes
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path
from typing import Any

from cutriage_variables import gpu_variables

FORMAT = 1
LONGEST_FIRST_LINE = 1000  # a secret that is cut short may no longer look like one
LONGEST_TIDYING = 30
LONGEST_REPORT = 120


def masked(text: str) -> str:
    """Masks secrets with the injector's function. Without the injector, no text is stored."""
    mask = getattr(ctypes.CDLL(None), "cutriage_mask_secrets", None)
    if mask is None:
        return ""
    buffer = ctypes.create_string_buffer(text.encode(errors="replace"))
    mask(buffer)
    return buffer.value.decode(errors="replace")


class Journal:
    """The Jupyter kernel's files in its job's folder. Errors in writing them are ignored."""

    def __init__(self, folder: Path, connection_file: str) -> None:
        self.folder = folder
        self.lock = threading.RLock()  # a request to shut down comes on another thread
        self.state: dict[str, Any] = {
            "format": FORMAT,
            "pid": os.getpid(),
            "name": notebook_name(),
            "connection_file": connection_file,
            "directory": os.path.realpath("."),
        }
        self.rings = list(folder.glob("*.ring"))
        self.begin(is_running=False)

    @property
    def activity(self) -> dict[str, Any]:
        return dict(self.state["activity"])

    def update(self, **changes: Any) -> None:
        with self.lock, contextlib.suppress(OSError):
            self.state.update(changes)
            overwrite(self.folder / "notebook.json", encoded(self.state))

    def begin(self, **activity: Any) -> None:
        self.update(
            activity={**activity, "since_ns": time.time_ns(), "output_since": self.output_sizes()}
        )

    def output_sizes(self) -> dict[str, int]:
        sizes = {}
        for ring in self.rings:
            with contextlib.suppress(OSError), ring.open("rb", buffering=0) as file:
                sizes[ring.name] = int.from_bytes(file.read(8), sys.byteorder)
        return sizes

    def add_cell_file(self, cell: int, name: str) -> None:
        with contextlib.suppress(OSError):  # noqa: SIM117 - Python 3.8 has no brackets for this
            with open(self.folder / "cells.txt", "ab", opener=open_privately) as file:
                file.write(f"{cell} {name}\n".encode(errors="replace"))

    def copy_process_file(self) -> None:
        """Keeps the state at the error: later cells may free the memory, or run out again."""
        for file in self.folder.glob(f"{os.getpid()}-*.rec"):
            copy = file.with_name(file.name + ".at-error")
            try:
                shutil.copy(file, copy)
            except OSError:
                copy.unlink(missing_ok=True)


class Interruption:
    """IPython swallows an interrupt that arrives during a hook. This raises it in the cell."""

    def visit(self, _: ast.AST) -> ast.AST:
        return ast.parse("raise KeyboardInterrupt")


class Watch:
    def __init__(self, shell: Any, program: str, journal: Journal) -> None:
        self.shell = shell
        self.program = program
        self.journal = journal
        self.outermost: Any = None  # magics such as %%capture run cells within a cell
        self.error: dict[str, Any] | None = None
        self.has_asked_for_news = False
        self.has_just_shown_verdict = False
        self.interruption = Interruption()
        self.owner = (os.getpid(), threading.get_ident())

    def is_in_kernel(self) -> bool:
        """A forked child finishes its parent's cell too, and a thread can run cells of its own."""
        return (os.getpid(), threading.get_ident()) == self.owner

    def before_cell(self, info: Any) -> None:
        try:
            if self.is_in_kernel() and cells_on_stack() <= 1:
                self.begin_cell(info)
        except KeyboardInterrupt:
            self.shell.ast_transformers.append(self.interruption)

    def begin_cell(self, info: Any) -> None:
        self.outermost = info
        self.has_just_shown_verdict = False
        first_line = info.raw_cell.strip().partition("\n")[0][:LONGEST_FIRST_LINE]
        self.journal.begin(is_running=True, first_line=masked(first_line))
        # Front ends run code of their own with no history, and show nothing of its output.
        if info.store_history and not self.has_asked_for_news:
            self.has_asked_for_news = True
            verdict = self.ask("news").stdout.decode(errors="replace")
            self.has_just_shown_verdict = "\n\n" in verdict
            print(verdict, end="", file=sys.stderr, flush=True)

    def on_compile(self, name: str, number: int) -> None:
        """IPython's versions differ in when they count a cell, but not in the number given here."""
        if self.outermost is None or not self.outermost.store_history or not self.is_in_kernel():
            return
        if "cell" not in self.journal.activity:
            self.journal.update(activity={**self.journal.activity, "cell": number})
        self.journal.add_cell_file(self.journal.activity["cell"], name)

    def after_cell(self, result: Any) -> None:
        if self.interruption in self.shell.ast_transformers:
            self.shell.ast_transformers.remove(self.interruption)
        if self.outermost is None or not self.is_in_kernel():
            return
        try:
            if result is not None and self.outermost.store_history:
                self.note(result.error_before_exec or result.error_in_exec)
        finally:
            if cells_on_stack() == 0:
                self.outermost = None
                self.journal.begin(is_running=False)

    def note(self, error: BaseException | None) -> None:
        """Keeps text only: the exception would keep its frames, and their tensors."""
        from IPython.core.error import UsageError

        if error is None or isinstance(error, UsageError):
            return
        ending = {"until_ns": time.time_ns(), "output_until": self.journal.output_sizes()}
        self.journal.copy_process_file()
        self.error = {
            "format": FORMAT,
            "activity": {**self.journal.activity, **ending},
            "traceback": "".join(
                traceback.format_exception(type(error), error, error.__traceback__)
            ),
        }

    def ask(
        self, what: str, *options: str, text: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        command = [self.program, "kernel-report", what, str(self.journal.folder), *options]
        environment = dict(os.environ)
        environment.pop("LD_PRELOAD", None)
        try:
            return subprocess.run(
                command,
                input=text,
                env=environment,
                capture_output=True,
                timeout=LONGEST_TIDYING if what == "tidy" else LONGEST_REPORT,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(command, 2, b"", f"cutriage: {error}\n".encode())

    def explain(self, line: str) -> None:
        """Explain the last error of this kernel, or else the death of the one before it.

        %cutriage [--format text|json|markdown|html] [-o FILE] [--anonymize] [--rules DIR]
        """
        from IPython.core.error import UsageError

        try:
            # Path would turn "" into ".", and refuse an unknown user.
            options = [os.path.expanduser(word) for word in shlex.split(line)]  # noqa: PTH111
        except ValueError as error:
            raise UsageError(f"%cutriage: {error}") from None
        if {"-h", "--help"} & set(options):
            print((self.explain.__doc__ or "").replace("\n        ", "\n").strip())
            return
        if self.error is not None:
            account = {**self.error, "variables": gpu_variables(self.shell)}
            done = self.ask("error", *options, text=encoded(account))
        elif options or not self.has_just_shown_verdict:
            done = self.ask("death", *options)
        else:
            return
        if done.returncode != 0:
            problem = done.stderr.decode(errors="replace").strip()
            raise UsageError(problem.replace("cutriage kernel-report", "%cutriage"))
        print(done.stdout.decode(errors="replace"), end="")


def cells_on_stack() -> int:
    frames = traceback.walk_stack(sys._getframe())
    return sum(frame.f_code.co_name == "run_cell_async" for frame, _ in frames)


def notebook_name() -> str:
    """Empty under `!papermill` or the like, where the variable names the outer notebook."""
    name = os.environ.get("JPY_SESSION_NAME", "")
    with contextlib.suppress(OSError, KeyError):
        inherited = Path("/proc", os.environ["JPY_PARENT_PID"], "environ").read_bytes()
        if os.fsencode(f"JPY_SESSION_NAME={name}") in inherited.split(b"\0"):
            return ""
    return name


def overwrite(path: Path, content: bytes) -> None:
    """Removes the file if it cannot be written: stale content would name the wrong cell."""
    draft = path.with_name(path.name + ".part")
    with contextlib.suppress(OSError):
        with open(draft, "wb", opener=open_privately) as file:
            file.write(content)
        draft.replace(path)
        return
    try:
        with path.open("r+b") as old:  # this needs no room on the disk
            old.write(content)
            old.truncate()
    except OSError:
        path.unlink()


def open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def encoded(content: dict[str, Any]) -> bytes:
    """A lone surrogate, as from a file's name, would make the JSON invalid."""
    return json.dumps(content, ensure_ascii=False).encode(errors="replace")


def quietly(hook: Any) -> Any:
    """IPython would print a hook's exception into the user's cell."""

    def call(argument: Any) -> None:
        with contextlib.suppress(Exception):
            hook(argument)

    return call


def follow_cells(watch: Watch) -> None:
    compiler = watch.shell.compile
    cache = compiler.cache

    def cache_and_note(code: str, number: int = 0, *more: Any, **named: Any) -> Any:
        name = cache(code, number, *more, **named)
        with contextlib.suppress(Exception):
            watch.on_compile(name, number)
        return name

    compiler.cache = cache_and_note
    watch.shell.events.register("pre_run_cell", quietly(watch.before_cell))
    watch.shell.events.register("post_run_cell", quietly(watch.after_cell))


def notice_shutdown(kernel: Any, journal: Journal) -> None:
    """Jupyter kills a kernel that is slow to go, and libraries crash on their way out."""
    shut_down = kernel.do_shutdown

    def note_and_shut_down(restart: bool) -> Any:
        journal.update(is_closing=True)
        return shut_down(restart)

    kernel.do_shutdown = note_and_shut_down


def leave_with_server(server: int, journal: Journal) -> None:
    """ipykernel exits when its parent dies. Here that is cutriage, so watch cutriage's parent."""
    stat = Path(f"/proc/{os.getppid()}/stat")

    def grandparent() -> int:
        return int(stat.read_bytes().rpartition(b")")[2].split()[1])

    def poll(is_direct: bool) -> None:
        while True:
            time.sleep(1)
            with contextlib.suppress(OSError, MemoryError, IndexError):
                if (grandparent() != server) if is_direct else (grandparent() == 1):
                    journal.update(is_closing=True)
                    os._exit(1)

    threading.Thread(
        target=poll, args=[grandparent() == server], name="cutriage", daemon=True
    ).start()


def attach(app: Any, program: str, folder: str | None, problem: str) -> None:
    """Registers %cutriage. If there is no job folder, the magic only prints `problem`."""
    if folder is None:
        message = f"cutriage does not watch this kernel: {problem}."
        app.shell.register_magic_function(lambda _: print(message), "line", "cutriage")
        return
    journal = Journal(Path(folder), app.abs_connection_file)
    if app.parent_handle > 1:
        leave_with_server(app.parent_handle, journal)
    notice_shutdown(app.kernel, journal)
    watch = Watch(app.shell, program, journal)
    app.shell.register_magic_function(watch.explain, "line", "cutriage")
    follow_cells(watch)
    watch.ask("tidy")
