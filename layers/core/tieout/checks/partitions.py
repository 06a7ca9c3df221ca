"""Deals a side's rows into partitions by key, so that memory holds one partition of each side at a time."""

from collections.abc import Iterator, Sequence
from typing import IO, BinaryIO, NamedTuple
from zlib import crc32

from tieout.checks.layout import Layout, blaming
from tieout.checks.rows import read_blocks
from tieout.checks.rule import Side

_PARTITION_ROWS = 10_000  # these are small enough for the processor's cache to help
_PARTITION_BYTES = 2 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024


class Partition(NamedTuple):
    """Rows in step. Within each, cells are joined by tabs."""

    keys: list[bytes]  # spelled alike on both sides
    metrics: list[bytes]
    labels: list[bytes]  # the keys before their case was folded


Extents = list[list[tuple[int, int]]]  # for each partition, the start and length of its pieces in a file


class Partitions(NamedTuple):
    file: IO[bytes]
    extents: Extents

    def load(self, layout: Layout) -> Iterator[Partition]:
        for pieces in self.extents:
            lines: list[bytes] = []
            for start, length in pieces:
                self.file.seek(start)
                lines += self.file.read(length).split(b"\n")
            if layout.rule.ignore_case:
                yield Partition(lines[0::3], lines[1::3], lines[2::3])
            else:
                yield Partition(keys := lines[0::2], lines[1::2], keys)


def fold_case(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")


def deal(layout: Layout, side: Side, rows: BinaryIO, out: IO[bytes]) -> Partitions:
    """Adds to the end of `out`. A key lands in the same partition on either side."""
    sizes = (max(each.rows // _PARTITION_ROWS, each.size // _PARTITION_BYTES) for each in layout.manifests.values())
    buffers: list[list[bytes]] = [[] for _ in range(1 + max(sizes))]
    partitions, buffered = Partitions(out, [[] for _ in buffers]), 0
    with blaming(side, layout.rule):
        for blocks in read_blocks(layout.manifests[side], rows):
            _deal_batch(layout, side, blocks, buffers)
            buffered += sum(map(len, blocks))
            if buffered > _BUFFER_BYTES:
                _flush(buffers, partitions)
                buffered = 0
    _flush(buffers, partitions)
    return partitions


def _deal_batch(layout: Layout, side: Side, blocks: list[bytes], buffers: list[list[bytes]]) -> None:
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
    extend, count = [lines.extend for lines in buffers], len(buffers)
    # Not hash(), which differs between processes.
    for code, row in zip(map(crc32, folded), zip(*fields, strict=True), strict=True):
        extend[code % count](row)


def _flush(buffers: list[list[bytes]], partitions: Partitions) -> None:
    start = partitions.file.seek(0, 2)
    for lines, pieces in zip(buffers, partitions.extents, strict=True):
        if lines:
            length = partitions.file.write(b"\n".join(lines))
            pieces.append((start, length))
            start += length
            lines.clear()


def _rows(blocks: Sequence[bytes]) -> list[bytes]:
    columns = [block.split(b"\n") for block in blocks]
    return columns[0] if len(columns) == 1 else list(map(b"\t".join, zip(*columns, strict=True)))


def columns_of(rows: Sequence[bytes], width: int) -> list[list[bytes]]:
    cells = b"\t".join(rows).split(b"\t") if rows else []
    return [cells[position::width] for position in range(width)]
