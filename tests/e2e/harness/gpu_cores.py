"""Wraps real cubins in GPU core dumps, after NVIDIA's cudacoredump.h, and asks cuda-gdb about them.

This shares no code with the simulator's writer, and has the rows of the newest driver.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness import nvidia
from harness.product import execute

SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")
INSTRUCTION = 16
STORE, CALL = 0x186, 0x143
BLOCK, THREAD = [3, 1, 0], [37, 0, 0]
# CudbgSectionHeaderTypes, less SHT_LOUSER
GLOBAL, REGISTERS, CUBIN, CALLS, DEVICES, CONTEXTS, SMS, GRIDS = 2, 5, 7, 8, 9, 10, 11, 12
BLOCKS, WARPS, THREADS, MODULES, PREDICATES = 13, 14, 15, 16, 17


class Cubin:
    """A cubin with its code at an address, as a driver would relocate it."""

    def __init__(self, path: Path, base: int = 0x7F0000000000) -> None:
        image = self.image = bytearray(path.read_bytes())
        self.base = base
        start, flags, count = struct.unpack_from("<QI8xH", image, 40)
        self.capability = (flags if image[7] == 0x33 else flags >> 8) & 0xFF
        places = [start + SECTION.size * i for i in range(count)]
        sections = [SECTION.unpack_from(image, place) for place in places]
        addresses = [base + each[4] if each[2] & 4 else 0 for each in sections]
        for place, address in zip(places, addresses, strict=True):
            struct.pack_into("<Q", image, place + 16, address)
        self.functions: dict[str, range] = {}
        values = []
        table = next(each for each in sections if each[1] == 2)
        for place in range(table[4], table[4] + table[5], SYMBOL.size):
            name, info, _, home, value, size = SYMBOL.unpack_from(image, place)
            values.append(value + (addresses[home] if home < count else 0))
            struct.pack_into("<Q", image, place + 8, values[-1])
            if info & 15 == 2:
                text = image[sections[table[6]][4] + name :].split(b"\0", 1)[0].decode()
                self.functions[text] = range(values[-1], values[-1] + size, INSTRUCTION)
        for _, kind, _, _, offset, size, _, target, _, row in sections:
            for place in range(offset, offset + size, row) if kind in (4, 9) else ():
                within, how, symbol = struct.unpack_from("<QII", image, place)
                at = sections[target][4] + within
                if how == 2:
                    (addend,) = struct.unpack_from("<Q", image, place + 16 if kind == 4 else at)
                    struct.pack_into("<Q", image, at, values[symbol] + addend)

    def find(self, function: str, operation: int) -> list[int]:
        """The addresses of a function's instructions of one kind."""
        return [
            address
            for address in self.functions[function]
            if struct.unpack_from("<H", self.image, address - self.base)[0] & 0x1FF == operation
        ]


@dataclass
class Dump:
    cubin: Cubin
    kernel: str
    pc: int
    exception: int = 14
    returns: Sequence[int] = ()
    thread_pc: int = 0  # by default, the next instruction
    has_error_pc: bool = True
    has_exited: bool = False
    other_cubins: Sequence[Cubin] = ()
    global_memory: int = 0  # bytes, which take no room on the disk
    more_sections: int = 0
    _headers: list[bytes] = field(default_factory=list)
    _body: bytearray = field(default_factory=bytearray)
    _names: bytearray = field(default_factory=bytearray)

    def _add(
        self, name: str, kind: int, rows: Sequence[bytes], link: int = 0, info: int = 0
    ) -> int:
        at, row = len(self._names), len(rows[0])
        self._names += (name if kind == 0 else f".cudbg.{name}").encode() + b"\0"
        content = b"".join(rows) if name != ".shstrtab" else bytes(self._names)
        place = (len(self._body), len(content), link, info, 1, row if kind > CUBIN else 0)
        self._headers.append(SECTION.pack(at, 0x80000000 + kind if kind else 3, 0, 0, *place))
        self._body += content + bytes(-len(content) % 8)
        return len(self._headers) - 1

    def _add_warps(self, sms: int) -> None:
        """A block whose second warp has the exception, in its sixth and seventh threads."""
        pack, entry = struct.pack, self.cubin.functions[self.kernel].start
        block = pack("<Q3I36x", 9, *BLOCK)
        blocks = self._add("ctatbl.dev0.sm1", BLOCKS, [block], sms, 1)
        exception = 0 if self.has_exited else self.exception
        faulted = exception != 0 and self.has_error_pc
        rows = [
            pack("<Q5I4xI44x", self.pc * n, n, 0xFF, 0x60, 0, n and faulted, 32) for n in (0, 1)
        ]
        warps = self._add("wptbl.dev0.sm1.cta0", WARPS, rows, blocks)
        pc = self.thread_pc or self.pc + INSTRUCTION
        offset = pc - max(f.start for f in self.cubin.functions.values() if f.start <= pc)
        for warp in (0, 1):
            name, depth = f"dev0.sm1.cta0.wp{warp}", len(self.returns)
            raised = [exception * (warp == 1 and lane in (5, 6)) for lane in range(8)]
            rows = [
                pack("<2Q6I16x", pc, offset, lane, 32 * warp + lane, 0, 0, own, depth)
                for lane, own in enumerate(raised)
            ]
            threads = self._add(f"lntbl.{name}", THREADS, rows, warps, warp)
            calls = [pack("<2QI4x", to - entry, to, n) for n, to in enumerate(self.returns)]
            for lane in range(8):
                self._add(f"regs.{name}.ln{lane}", REGISTERS, [bytes(128)], threads, lane)
                self._add(f"pred.{name}.ln{lane}", PREDICATES, [bytes(4)] * 8, threads, lane)
                if calls:
                    self._add(f"bt.{name}.ln{lane}", CALLS, calls, threads, lane)

    def write(self, path: str = "a.nvcudmp") -> Path:
        pack, cubins = struct.pack, [*self.other_cubins, self.cubin]
        self._headers, self._body, self._names = [b""], bytearray(64), bytearray(1)
        self._add(".strtab", 0, [f"\0GPU\0sm_{self.cubin.capability}\0".encode()])
        shape = (2, 64, 32, 255, 8, *divmod(self.cubin.capability, 10), INSTRUCTION)
        devices = self._add("devtbl", DEVICES, [pack("<3Q12x8I20x", 1, 1, 5, *shape)])
        contexts = self._add("ctxtbl.dev0", CONTEXTS, [pack("<Q28xI", 7, 100)], devices)
        handles = [pack("<Q", 1 + n) for n in range(len(cubins))]
        modules = self._add("modtbl.dev0.ctx0", MODULES, handles, contexts)
        for n, cubin in enumerate(cubins):
            self._add("relfimg.dev0.ctx0", CUBIN, [bytes(cubin.image)], modules, n)
        entry = self.cubin.functions[self.kernel].start
        grid = pack("<5Q24x10I32x", 9, 7, entry, entry, len(cubins), 2, 32, 4, 2, 1, 64, 1, 1, 0, 1)
        self._add("gridtbl.dev0", GRIDS, [grid], devices)
        fault = (self.exception, self.has_error_pc, self.pc) if self.has_exited else (0, 0, 0)
        rows = [bytes(48), pack("<Q2IQ24x", 1, *fault)]
        sms = self._add("smtbl.dev0", SMS, rows, devices)
        self._headers += [SECTION.pack(0, 0x80000000 + GLOBAL, 0, 0, 64, 0, 0, 0, 1, 0)] * (
            self.more_sections
        )
        self._add_warps(sms)
        if self.global_memory:
            memory = (0, 1 << 40, 1 << 30, self.global_memory, 0, 0, 1, 0)
            self._headers.append(SECTION.pack(0, 0x80000000 + GLOBAL, *memory))
        names = self._add(".shstrtab", 0, [b""])

        # Past 0xff00 sections, ELF has both numbers in the first section's header.
        is_long = names >= 0xFF00
        self._headers[0] = SECTION.pack(
            0, 0, 0, 0, 0, is_long * (names + 1), is_long * names, 0, 0, 0
        )
        start = (1 << 30) + self.global_memory if self.global_memory else len(self._body)
        counts = (0, 0xFFFF) if is_long else (names + 1, names)
        self._body[:64] = pack(
            "<16s2HI16xQ4xH4x3H", b"\x7fELF\2\1\1\x33\7", 4, 190, 1, start, 64, 64, *counts
        )
        with Path(path).open("wb") as file:
            file.write(self._body)
            file.seek(start)
            file.write(b"".join(self._headers))
        return Path(path)


def debugged(dump: Path, *commands: str) -> str:
    """What cuda-gdb prints as it opens the dump."""
    options = [word for step in (f"target cudacore {dump}", *commands) for word in ("-ex", step)]
    done = execute(nvidia.debugger(), "-nx", "-batch", *options)
    assert done.returncode == 0, done.stdout + done.stderr
    return str(done.stdout)
