"""tidy.py [--all] FILE... runs clang-tidy on those of the files that may have a new finding.

A file is left out if it, the project's headers that it includes and its .clang-tidy files are as
they were in the commit that .ci/linted names, or as they were when it last passed on this machine.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PASSED = Path("build/tidy-passed")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def headers() -> list[str]:
    return output_of("git", "ls-files", "-co", "--exclude-standard", "*.h").splitlines()


@functools.cache
def included_by(file: str) -> list[str]:
    """Every header that a name could mean, whatever the include path."""
    names = re.findall(r'^#include ["<](.+)[">]', Path(file).read_text(), re.MULTILINE)
    endings = tuple(f"/{name}" for name in names)
    return [each for each in headers() if f"/{each}".endswith(endings) and Path(each).exists()]


def inputs_of(file: str) -> list[str]:
    found = [file]
    for each in found:
        found += [header for header in included_by(each) if header not in found]
    return found + [str(folder / ".clang-tidy") for folder in Path(file).parents]


def changed_since_linted(version: str) -> set[str] | None:
    """None if that cannot be told, as in a shallow clone or with another clang-tidy."""
    commit, linted_by = Path(".ci/linted").read_text().splitlines()[-1].split()
    try:
        changed = output_of("git", "diff", "--name-only", "--no-renames", commit)
    except subprocess.CalledProcessError:
        return None
    changed += output_of("git", "ls-files", "--others", "--exclude-standard")
    return set(changed.splitlines()) if linted_by in version.split() else None


def stamp_of(file: str, version: str) -> Path:
    digest = hashlib.sha256(version.encode())
    for path in map(Path, inputs_of(file)):
        digest.update(bytes(path) + (path.read_bytes() if path.exists() else b""))
    return PASSED / digest.hexdigest()


def commands_by_file() -> list[dict[str, str]]:
    """A command for each source file, as if it were compiled alone, with no precompiled header."""
    found: dict[str, dict[str, str]] = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        unit = entry["file"]
        command = re.sub(
            r" -Winvalid-pch -include \S+| --param\S+| -Wno-(shadow|subobject-linkage)",
            "",
            entry["command"],
        )
        is_unity = Path(unit).parent.name == "Unity"
        for file in re.findall(r'#include "(.+)"', Path(unit).read_text()) if is_unity else [unit]:
            found.setdefault(file, {**entry, "file": file, "command": command.replace(unit, file)})
    return list(found.values())


def main(arguments: list[str]) -> int:
    version = output_of("clang-tidy", "--version")
    stamps = {file: stamp_of(file, version) for file in arguments if file != "--all"}
    due = list(stamps)
    if "--all" not in arguments:
        changed = changed_since_linted(version)
        due = [file for file in due if changed is None or changed.intersection(inputs_of(file))]
        due = [file for file in due if not stamps[file].exists()]
    print(f"clang-tidy: {len(due)} of {len(stamps)} files may have changed.", flush=True)
    PASSED.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(commands_by_file()))

        def passes(file: str) -> bool:
            if subprocess.run(
                ["clang-tidy", "--quiet", "-p", folder, file], check=False
            ).returncode:
                return False
            stamps[file].touch()
            return True

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return 0 if all(list(pool.map(passes, due))) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
