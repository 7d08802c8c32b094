"""Packs what the checks saw into a few archives that are small enough to carry anywhere."""

from __future__ import annotations

import gzip
import tarfile
from pathlib import Path

# With the table, these make 8 files of under 16 MiB.
MOST_ARCHIVES = 7
MOST_BYTES = 16_000_000
# Compressing more would take too long. Recordings are mostly holes, which cost little.
MOST_UNPACKED_BYTES = 1 << 30
LARGEST_FILE = 128 << 20
END = gzip.compress(bytes(2 * tarfile.BLOCKSIZE))


def member(path: Path, name: str) -> bytes:
    """A file as part of a .tar.gz. Such parts can be joined, and each has a known size."""
    data = path.read_bytes()
    header = tarfile.TarInfo(name)
    header.size, header.mtime = len(data), int(path.stat().st_mtime)
    padding = bytes(-len(data) % tarfile.BLOCKSIZE)
    return gzip.compress(header.tobuf() + data + padding, compresslevel=3)


def pack_findings(folder: Path, out: Path) -> list[str]:
    """Small files go first. Returns the names of those that found no room."""
    archives: list[bytearray] = []
    left_out = []
    unpacked = 0
    files = [path for path in folder.rglob("*") if path.is_file()]
    for size, path in sorted((path.stat().st_size, path) for path in files):
        name = str(path.relative_to(folder.parent))
        unpacked += size
        part = (
            member(path, name) if size <= LARGEST_FILE and unpacked <= MOST_UNPACKED_BYTES else None
        )
        spare = [bytearray()] if len(archives) < MOST_ARCHIVES else []
        for archive in [*archives, *spare]:
            if part is not None and len(archive) + len(part) + len(END) <= MOST_BYTES:
                if not archive:
                    archives.append(archive)
                archive += part
                break
        else:
            left_out.append(name)
    for earlier in out.glob("findings-?.tar.gz"):
        earlier.unlink()
    for number, archive in enumerate(archives, 1):
        (out / f"findings-{number}.tar.gz").write_bytes(archive + END)
    return left_out
