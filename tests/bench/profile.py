# SPDX-License-Identifier: GPL-2.0
"""Where the instructions that a profiler adds go, and which cache lines a switch touches."""

import bisect
import functools
import mmap
import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vm import host
from vm.guest import Guest

from . import cases, switches
from .cases import Profiler, Work

# The file of counter.c.
BLOCK = struct.Struct("<QQII8s")
LINE = struct.Struct("<QQ")
BLOCKS_AT = 8
LINES_AT = BLOCKS_AT + (BLOCK.size << 21)
FILE_SIZE = LINES_AT + (LINE.size << 21)
LINE_SIZE = 64
PAGE = 4096
KERNEL = 1 << 63
READER = host.TOP / "offcpu-read"
SHOWN = 40


@dataclass(frozen=True)
class Block:
    runs: int
    address: int
    instructions: int
    size: int
    code: bytes


class Symbols:
    def __init__(self, listing: str) -> None:
        found = re.findall(r"(?m)^([0-9a-f]+) [tTwWi] ([^\s@]+)\S*(?:\t\[(\w+)\])?", listing)
        self._items = sorted((int(at, 16), name, module) for at, name, module in found)

    def at(self, address: int) -> tuple[str, str]:
        """The function, and its kernel module."""
        return self._items[bisect.bisect(self._items, (address + 1,)) - 1][1:]


@functools.cache
def _program(path: Path) -> tuple[bytes, Symbols]:
    # Without its debug file, a library's inner functions get the names of exported ones.
    build_id = re.search(r"Build ID: (..)(\w+)", host.run("readelf", "-n", path))
    debug = Path("/usr/lib/debug/.build-id/{}/{}.debug".format(*build_id.groups()))
    source = [debug] if debug.exists() else [path] if path == READER else ["--dynamic", path]
    listing = host.run("nm", "--defined-only", *source)
    return path.read_bytes(), Symbols(listing)


class Counts:
    """What counter.c has counted since clear()."""

    def __init__(self, folder: Path, with_lines: bool) -> None:
        plugin, path = folder / "counter.so", folder / "counts"
        source = Path(__file__).parent / "counter.c"
        host.run("gcc", "-O2", "-shared", "-fPIC", "-o", plugin, source)
        with path.open("wb+") as file:
            file.truncate(FILE_SIZE)
            self._data = mmap.mmap(file.fileno(), FILE_SIZE)
        self.plugin = f"{plugin},counts={path}" + ",lines=on" * with_lines

    def _blocks_end(self) -> int:
        return BLOCKS_AT + BLOCK.size * int.from_bytes(self._data[:BLOCKS_AT], "little")

    def clear(self) -> None:
        for at in range(BLOCKS_AT, self._blocks_end(), BLOCK.size):
            self._data[at:at + 8] = bytes(8)
        self._data[LINES_AT:] = bytes(FILE_SIZE - LINES_AT)

    def blocks(self) -> list[Block]:
        rows = BLOCK.iter_unpack(self._data[BLOCKS_AT:self._blocks_end()])
        return [Block(*row) for row in rows if row[0]]

    def lines(self) -> Iterator[tuple[int, int]]:
        return LINE.iter_unpack(self._data[LINES_AT:])


def _name(block: Block, kernel: Symbols, maps: list[tuple[int, int, int, Path]]) -> str:
    if block.address >= KERNEL:
        name, module = kernel.at(block.address)
        return f"{'module' if module == 'offcpu' else 'kernel'}: {name.partition('.')[0]}"
    for start, end, offset, path in maps:
        if start <= block.address < end:
            code, symbols = _program(path)
            at = block.address - start + offset
            if block.code in (code[at:at + len(block.code)], bytes(len(block.code))):
                return f"reader: {symbols.at(at)[0].partition('.')[0]}"
    return "others: user mode"


def _by_function(guest: Guest, counts: Counts, work: Work, profiler: Profiler, amount: int):
    """The instructions of a whole run, and its switches."""
    guest.reset()
    counts.clear()
    [[_, _, switched, *_]] = switches.runs(guest, work, profiler, amount)
    blocks = counts.blocks()
    guest.run("cat /proc/kallsyms >symbols")
    kernel = Symbols(guest.read("symbols").decode())
    maps = [
        (int(start, 16), int(end, 16), int(offset, 16),
         READER if path.endswith(READER.name) else Path(path))
        for start, end, offset, path in re.findall(
            r"(\w+)-(\w+) r-xp (\w+) .* (/\S+)", guest.read("maps").decode()
        )
    ] if isinstance(profiler, cases.Offcpu) else []
    total = Counter[str]()
    for block in blocks:
        total[_name(block, kernel, maps)] += block.runs * block.instructions
    return total, switched


def _per_switch(guest: Guest, counts: Counts, work: Work, profiler: Profiler) -> Counter[str]:
    (less, fewer), (total, switched) = (
        _by_function(guest, counts, work, profiler, amount) for amount in work.amounts(profiler)
    )
    total.subtract(less)
    return Counter({name: count / (switched - fewer) for name, count in total.items()})


def show(guest: Guest, counts: Counts, work: Work, profilers: list[Profiler]) -> None:
    base = _per_switch(guest, counts, work, cases.NONE)
    for profiler in profilers:
        added = _per_switch(guest, counts, work, profiler)
        added.subtract(base)
        parts = Counter[str]()
        for name, count in added.items():
            parts[name.partition(":")[0]] += count
        print(f"\n{work.name}, {profiler.name}:", *(f"{k} {v:,.0f}" for k, v in parts.items()))
        for name, count in added.most_common(SHOWN):
            print(f"  {count:8,.1f}  {name}", flush=True)


def _hot_lines(guest: Guest, counts: Counts, profiler: Profiler) -> list[set[int]]:
    """The kernel's lines of data, and of code, that at least every fourth switch touches."""
    guest.reset()
    counts.clear()
    [[_, _, switched, *_]] = switches.runs(guest, cases.PING_PONG, profiler, 200_000)
    code = Counter[int]()
    for block in counts.blocks():
        first = block.address - block.address % LINE_SIZE
        for line in range(first, block.address + block.size, LINE_SIZE):
            code[line] += block.runs * (line >= KERNEL)
    return [
        {line for accesses, line in counts.lines() if accesses >= switched / 4},
        {line for line, runs in code.items() if runs >= switched / 4},
    ]


def show_lines(guest: Guest, counts: Counts, profilers: list[Profiler]) -> None:
    print("\nCache lines and pages of the kernel that the ping-pong keeps in use")
    for profiler in (cases.NONE, *profilers):
        sizes = [
            f"{kind} {len(lines):4} lines in {len({line // PAGE for line in lines}):3} pages"
            for kind, lines in zip(("data", "code"), _hot_lines(guest, counts, profiler))
        ]
        print(f"  {profiler.name:30}", *sizes, sep="    ", flush=True)
