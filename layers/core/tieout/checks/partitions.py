"""Deals a side's rows into partitions by key, so that memory holds one partition of each side at a time."""

from collections.abc import Iterable, Sequence
from typing import IO, BinaryIO, NamedTuple
from zlib import crc32

from tieout.checks.layout import Layout
from tieout.checks.rows import Manifest, read_blocks
from tieout.checks.rule import Side

_PARTITION_ROWS = 10_000  # these are small enough for the processor's cache to help
_PARTITION_BYTES = 2 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024


class Partition(NamedTuple):
    """Rows in step. Within each, cells are joined by tabs."""

    keys: list[bytes]  # spelled alike on both sides
    metrics: list[bytes]
    labels: list[bytes]  # the keys before their case was folded


def partition_count(manifests: Iterable[Manifest]) -> int:
    return 1 + max(max(each.rows // _PARTITION_ROWS, each.size // _PARTITION_BYTES) for each in manifests)


def fold_case(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")


class Partitions:
    def __init__(self, layout: Layout, side: Side, count: int, spill: IO[bytes]) -> None:
        self._layout, self._side, self._spill = layout, side, spill
        self._buffers: list[list[bytes]] = [[] for _ in range(count)]
        self._extents: list[list[tuple[int, int]]] = [[] for _ in range(count)]

    def fill(self, manifest: Manifest, file: BinaryIO) -> None:
        buffered = 0
        for blocks in read_blocks(manifest, file):
            self._deal(blocks)
            buffered += sum(map(len, blocks))
            if buffered > _BUFFER_BYTES:
                self._flush()
                buffered = 0
        self._flush()

    def load(self, number: int) -> Partition:
        lines: list[bytes] = []
        for start, length in self._extents[number]:
            self._spill.seek(start)
            lines += self._spill.read(length).split(b"\n")
        if self._layout.rule.ignore_case:
            return Partition(lines[0::3], lines[1::3], lines[2::3])
        keys = lines[0::2]
        return Partition(keys, lines[1::2], keys)

    def _deal(self, blocks: list[bytes]) -> None:
        layout, side = self._layout, self._side
        metrics = _rows([blocks[position] for position in layout.metric_positions[side]])
        keyed = zip(layout.keys, layout.key_positions[side], strict=True)
        key_blocks = [meeting.keys(blocks[position], side) for meeting, position in keyed]
        keys = folded = _rows(key_blocks) if key_blocks else [b""] * len(metrics)
        if layout.has_text_key:  # even without ignore_case, so that keys which differ only by case can be noticed
            folded_blocks = [
                fold_case(block) if meeting.is_text else block
                for meeting, block in zip(layout.keys, key_blocks, strict=True)
            ]
            folded = keys if folded_blocks == key_blocks else _rows(folded_blocks)
        fields = (folded, metrics, keys) if layout.rule.ignore_case else (keys, metrics)
        extend, count = [lines.extend for lines in self._buffers], len(self._buffers)
        # Not hash(), which differs between processes, and with it the order of the CSV.
        for code, row in zip(map(crc32, folded), zip(*fields, strict=True), strict=True):
            extend[code % count](row)

    def _flush(self) -> None:
        start = self._spill.seek(0, 2)
        for lines, extents in zip(self._buffers, self._extents, strict=True):
            if lines:
                length = self._spill.write(b"\n".join(lines))
                extents.append((start, length))
                start += length
                lines.clear()


def _rows(blocks: Sequence[bytes]) -> list[bytes]:
    columns = [block.split(b"\n") for block in blocks]
    return columns[0] if len(columns) == 1 else list(map(b"\t".join, zip(*columns, strict=True)))


def columns_of(rows: Sequence[bytes], width: int) -> list[list[bytes]]:
    cells = b"\t".join(rows).split(b"\t") if rows else []
    return [cells[position::width] for position in range(width)]
