"""debian_licences.py PACKAGES PREFIX installs the licences of what a cross-built release ships.

PACKAGES is the folder of `scripts/sysroot MACHINE release`.
"""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

SHARED = {
    "elfutils": "libdw.so.1, libelf.so.1",
    "libunwind": "libunwind.so.8",
    "nettle": "libnettle.so.8",
}
COMMON = Path("/usr/share/common-licenses")


def install(packages: Path, prefix: Path) -> None:
    for line in (packages / "packages").read_text().splitlines():
        package, source, version = line.split()
        folder = prefix / "share/doc/cutriage/licences" / source
        folder.mkdir(parents=True, exist_ok=True)
        text = (packages / "usr/share/doc" / package / "copyright").read_text()
        (folder / "copyright").write_text(text)
        # Debian only refers to these texts. The LGPL 3 is an addition to the GPL 3.
        names = set(re.findall(rf"{COMMON}/(\w+(?:[-.]\w+)*)", text))
        for name in names | ({"GPL-3"} if names & {"LGPL", "LGPL-3"} else set()):
            shutil.copyfile(COMMON / name, folder / name)
        (folder / "ORIGIN").write_text(
            f"{source} {version}, from Debian\n"
            f"Source: https://snapshot.debian.org/package/{source}/\n"
            f"Shipped as: {SHARED.get(source, 'part of cutriage itself')}\n"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    install(Path(sys.argv[1]), Path(sys.argv[2]))
