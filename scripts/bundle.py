"""Copies what a portable build needs from its conda toolchain: libraries, and their licences.

bundle.py keep-licences TOOLCHAIN PACKAGE...   PACKAGE is one that cutriage is compiled against
bundle.py install TOOLCHAIN PREFIX PROGRAM
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

LOADED_AT_A_CRASH = "libunwind.so.8"
# These packages have no file with the text of their licence.
GCC_RUNTIME = {"libgcc", "libstdcxx"}
LICENCE_ENDS_HEADER = {"lua": "lua.h", "pugixml": "pugixml.hpp"}


def packages(toolchain: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_text()) for path in sorted(toolchain.glob("conda-meta/*.json"))]


def tool(toolchain: Path, name: str, *arguments: str | Path) -> str:
    program = next(toolchain.glob(f"bin/*-conda-linux-gnu-{name}"))
    return subprocess.check_output([program, *arguments], text=True)


def origin(package: dict[str, Any], info: Path) -> str:
    recipes = [*info.glob("recipe/rendered_recipe.yaml"), *info.glob("recipe/meta.yaml")]
    source = re.search(
        r"^ *source:\n(?:.*\n){0,8}?.*\burl:\s+(?:- )?(\w+://\S+)",
        "".join(path.read_text() for path in recipes),
        re.MULTILINE,
    )
    lines = [
        f"{package['name']} {package['version']}",
        f"Licence: {package.get('license')}",
        f"Built by conda-forge as {package['fn']}, which holds its recipe and patches.",
    ]
    return "\n".join([*lines, f"Source: {source[1]}"] if source else lines) + "\n"


def keep_licences(toolchain: Path, compiled_against: list[str]) -> None:
    """Licences are only in the installer's cache, which may be cleaned before the next build."""
    kept = toolchain / "licences"
    for package in packages(toolchain):
        info = Path(package["link"]["source"], "info")
        folder = kept / package["name"]
        folder.mkdir(parents=True)
        (folder / "ORIGIN").write_text(origin(package, info))
        for path in info.glob("licenses/**/*"):
            if path.is_file():
                shutil.copyfile(path, folder / path.name)
    for name, header in LICENCE_ENDS_HEADER.items():
        text = (toolchain / "include" / header).read_text()
        (kept / name / "LICENSE").write_text(
            text[text.rindex("/**") : text.rindex("*/") + 2] + "\n"
        )
    gpl = next(kept.glob("binutils_impl*/COPYING3"))
    # The LGPL 3 and GCC's exception are both additions to the GPL 3.
    for name in ("elfutils", *GCC_RUNTIME):
        shutil.copy(gpl, kept / name)
    for name in GCC_RUNTIME:
        shutil.copy(toolchain / "share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION", kept / name)
    (kept / "compiled-against").write_text("\n".join(compiled_against))


def needed_libraries(toolchain: Path, program: Path) -> set[str]:
    """Those that the toolchain has, which is all but glibc."""
    found = {LOADED_AT_A_CRASH}
    waiting = [program, toolchain / "lib" / LOADED_AT_A_CRASH]
    while waiting:
        for name in re.findall(r"NEEDED +(\S+)", tool(toolchain, "objdump", "-p", waiting.pop())):
            library = toolchain / "lib" / name
            if name not in found and library.exists():
                found.add(name)
                waiting.append(library)
    return found


def install(toolchain: Path, prefix: Path, program: Path) -> None:
    libraries = needed_libraries(toolchain, program)
    (prefix / "lib/cutriage").mkdir(parents=True, exist_ok=True)
    for name in libraries:
        # Each looks for the others in its own folder already.
        source, copy = toolchain / "lib" / name, prefix / "lib/cutriage" / name
        if ".debug_info" in tool(toolchain, "objdump", "-h", source):
            tool(toolchain, "strip", "--strip-unneeded", source, "-o", copy)
        else:
            shutil.copy(source, copy)
        copy.chmod(0o755)

    kept = toolchain / "licences"
    compiled_against = {*(kept / "compiled-against").read_text().split(), *GCC_RUNTIME}
    for package in packages(toolchain):
        shipped = sorted(name for name in libraries if f"lib/{name}" in package["files"])
        if not shipped and package["name"] not in compiled_against:
            continue
        folder = prefix / "share/doc/cutriage/licences" / package["name"]
        shutil.copytree(kept / package["name"], folder, dirs_exist_ok=True)
        if len(list(folder.iterdir())) < 2:
            sys.exit(f"The package {package['name']} has no licence text.")
        with (folder / "ORIGIN").open("a") as notice:
            notice.write(f"Shipped as: {', '.join(shipped) or 'part of cutriage itself'}\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["keep-licences"]:
        keep_licences(Path(sys.argv[2]), sys.argv[3:])
    elif sys.argv[1:2] == ["install"]:
        install(*map(Path, sys.argv[2:]))
    else:
        sys.exit(__doc__)
