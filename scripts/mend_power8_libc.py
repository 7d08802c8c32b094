"""Makes a copy of glibc for ppc64le run on QEMU's POWER8. Usage: mend_power8_libc.py LIBRARY...

glibc uses POWER9's variants of the instruction mffs, because a POWER8 ignores the bits that tell
them apart. QEMU 7.2 raises SIGILL instead, so those bits are cleared here.
"""

import struct
import sys
from pathlib import Path

MFFS, OPCODE_BITS, VARIANT_BITS = 0xFC00048E, 0xFC0007FF, 0x001FF800
MFFSCRN, MFFSCRNI, MFFSL = 22, 23, 24

for library in map(Path, sys.argv[1:]):
    image = bytearray(library.read_bytes())
    for index, (word,) in enumerate(struct.iter_unpack("<I", image[: len(image) // 4 * 4])):
        if word & OPCODE_BITS == MFFS and word >> 16 & 0x1F in (MFFSCRN, MFFSCRNI, MFFSL):
            struct.pack_into("<I", image, 4 * index, word & ~VARIANT_BITS)
    library.write_bytes(image)
