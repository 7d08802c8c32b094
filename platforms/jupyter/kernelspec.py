"""Writes or removes a Jupyter kernelspec, in the user's Python, which knows where Jupyter looks.

Arguments: install|remove PROGRAM NAME DISPLAY_NAME [FILE CONTENT]... The names may be empty.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import warnings
import zlib
from pathlib import Path
from typing import Any

LAUNCHER = "cutriage_ipykernel_launcher.py"


class Refusal(Exception):
    pass


def spec_of_ours(folder: Path) -> dict[str, Any] | None:
    try:
        spec: dict[str, Any] = json.loads((folder / "kernel.json").read_text("utf-8"))
        # The metadata may have been lost when the file was edited by hand.
        is_ours = (folder / LAUNCHER).is_file() and str(folder / LAUNCHER) in spec["argv"]
        is_ours = is_ours or spec["metadata"]["cutriage"]
        return spec if is_ours and not folder.is_symlink() else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_for_this_python(folder: Path) -> bool:
    spec = spec_of_ours(folder)
    if spec is None:
        return False
    settings = spec.get("metadata", {}).get("cutriage")
    if settings is None:
        return bool(spec["argv"][0] == sys.executable)
    return bool(settings.get("environment") == environment_id())


def environment_id() -> str:
    return f"{os.path.realpath(sys.prefix)} {sys.version_info[0]}.{sys.version_info[1]}"


def environment_name() -> str:
    prefix = Path(sys.prefix)
    if sys.prefix == sys.base_prefix and not (prefix / "conda-meta").is_dir():
        return f"python{sys.version_info[0]}.{sys.version_info[1]}"
    return prefix.parent.name if prefix.name in (".venv", "venv", "env", ".env") else prefix.name


def default_name(kernels: Path) -> str:
    """Adds a checksum if another environment of the same name has a kernelspec."""
    name = "cutriage-" + re.sub(r"[^a-z0-9._-]+", "-", environment_name().lower())
    longer = f"{name}-{zlib.crc32(os.fsencode(environment_id())):08x}"
    is_taken = os.path.lexists(kernels / name) and not is_for_this_python(kernels / name)
    return longer if is_taken or is_for_this_python(kernels / longer) else name


def refuse_to_hide_another(folder: Path) -> None:
    from jupyter_client.kernelspec import KernelSpecManager

    other = folder if os.path.lexists(folder) else None
    other = other or KernelSpecManager().find_kernel_specs().get(folder.name)
    if other and not spec_of_ours(Path(other)):
        raise Refusal(f"'{folder.name}' is another kernel, in {other}; choose another --name")


def new_spec(folder: Path, program: str, display_name: str) -> dict[str, Any]:
    from ipykernel.kernelspec import get_kernel_dict

    earlier = spec_of_ours(folder) or {}
    spec: dict[str, Any] = {**earlier, **get_kernel_dict()}  # the user's "env" stays
    # As ipykernel's own installer has it, for the debugger.
    options = ["-Xfrozen_modules=off"] if sys.version_info[1] >= 11 else []
    spec["argv"] = [sys.executable, *options, str(folder / LAUNCHER), "-f", "{connection_file}"]
    spec["display_name"] = (
        display_name or earlier.get("display_name") or f"{environment_name()} (cutriage)"
    )
    spec.setdefault("metadata", {})["cutriage"] = {
        "program": program,
        "python_options": options,
        "environment": environment_id(),
    }
    return spec


def replace(file: Path, text: str) -> None:
    draft = file.with_name(file.name + ".part")
    try:
        draft.write_text(text, "utf-8")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def install(folder: Path, program: str, display_name: str, files: dict[str, str]) -> None:
    from ipykernel.kernelspec import RESOURCES

    refuse_to_hide_another(folder)
    spec = new_spec(folder, program, display_name)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for logo in Path(RESOURCES).glob("logo-*"):
            shutil.copyfile(logo, folder / logo.name)
        for name, content in files.items():
            replace(folder / name, content)
        replace(folder / "kernel.json", json.dumps(spec, indent=1) + "\n")
    except OSError:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    print(f"Installed the kernel '{folder.name}' for {sys.executable}, in {folder}")
    print(f'Choose "{spec["display_name"]}" in Jupyter. After an error, run %cutriage in a cell.')


def remove(folder: Path, files: dict[str, str]) -> None:
    if not os.path.lexists(folder):
        ours = [each.name for each in sorted(folder.parent.glob("*")) if spec_of_ours(each)]
        hint = f"; --name can be {', '.join(ours)}" if ours else ""
        raise Refusal(f"there is no kernel '{folder.name}' in {folder.parent}{hint}")
    if not spec_of_ours(folder):
        raise Refusal(f"cutriage did not install the kernel in {folder}, and leaves it alone")
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    for file in [*folder.glob("logo-*"), *(folder / name for name in [*files, "kernel.json"])]:
        file.unlink(missing_ok=True)
    print(f"Removed the kernel '{folder.name}' from {folder.parent}")
    if any(folder.iterdir()):
        print(f"{folder} stays, since it has other files.")
    else:
        folder.rmdir()


def main(action: str, program: str, name: str, display_name: str, *contents: str) -> None:
    if sys.version_info[1] < 8:
        raise Refusal(f"a watched kernel needs Python 3.8 or later, which {sys.executable} is not")
    from jupyter_core.paths import jupyter_data_dir

    files = {contents[i]: contents[i + 1] for i in range(0, len(contents), 2)}
    kernels = Path(jupyter_data_dir()).absolute() / "kernels"
    if name and not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9._-]*", name):
        raise Refusal(
            f"a kernel's name has only letters, digits, '.', '_' and '-', unlike {name!r}"
        )
    folder = kernels / (name.lower() or default_name(kernels))
    if action == "install":
        install(folder, program, display_name, files)
    else:
        remove(folder, files)


def explain(error: Exception) -> str:
    if isinstance(error, ImportError):
        return (
            f"{sys.executable} cannot import ipykernel ({error}); "
            "install that with pip or conda, or name another Python with --python"
        )
    if isinstance(error, OSError):
        return f"cannot write {error.filename}: {error.strerror}"
    return str(error)


if __name__ == "__main__":
    sys.path[:] = filter(None, sys.path)  # a file in the current folder must not pass for a module
    warnings.simplefilter("ignore", DeprecationWarning)
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # ipykernel imports a debugger, which warns
    try:
        main(*sys.argv[1:])
    except (Refusal, ImportError, OSError) as failure:
        print(f"cutriage: {explain(failure)}", file=sys.stderr)
        sys.exit(2)
