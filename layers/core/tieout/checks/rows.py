"""One side's rows in a file, and the manifest that proves the file whole.

The file is a run of blocks, one for each column of each batch: four bytes of length, then the cells, a line each.
Cells stay in this escaped form all through a comparison, so that they can be joined and split in bulk.
"""

from collections.abc import Iterator
from struct import Struct
from typing import BinaryIO, Literal
from zlib import crc32

from pydantic import BaseModel, ConfigDict

from tieout.checks.failure import CheckError
from tieout.engines.columns import Batch, Cells, Column, cell_text

MAX_ROWS = 2_000_000
MAX_BYTES = 256 * 1024 * 1024

# Escapes have no letters, so that folding case leaves them alone.
NULL = b"\\0"
_ESCAPES = ((b"\\", b"\\1"), (b"\n", b"\\2"), (b"\t", b"\\3"))
_LENGTH = Struct("<I")


class Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: Literal[1] = 1
    columns: list[Column]
    timezone: str | None = None  # of the source's wall-clock times, if it has one of its own
    rows: int
    size: int
    checksum: int


class RowWriter:
    def __init__(self, out: BinaryIO) -> None:
        self._out = out
        self._with_values: set[int] = set()
        self.rows = self._size = self._checksum = 0

    def write(self, batch: Batch) -> None:
        self.rows += len(batch[0])
        if self.rows > MAX_ROWS:
            raise CheckError(f"the query returned more than the limit of {MAX_ROWS:,} rows; group more coarsely")
        for position, cells in enumerate(batch):
            if position not in self._with_values and cells.count(None) < len(cells):
                self._with_values.add(position)
            block = _pack(cells)
            self._size += _LENGTH.size + len(block)
            if self._size > MAX_BYTES:
                raise CheckError(f"the query returned more than the limit of {MAX_BYTES // 2**20} MB")
            self._checksum = crc32(block, self._checksum)
            self._out.write(_LENGTH.pack(len(block)) + block)

    def finish(self, columns: list[Column], timezone: str | None) -> Manifest:
        self._out.flush()
        # Some servers call a bare NULL text, which would refuse a tolerance.
        nulls = set(range(len(columns))) - self._with_values if self.rows else set()
        columns = [
            column._replace(kind="null") if position in nulls and column.kind in ("text", "binary") else column
            for position, column in enumerate(columns)
        ]
        return Manifest(columns=columns, timezone=timezone, rows=self.rows, size=self._size, checksum=self._checksum)


def read_blocks(manifest: Manifest, file: BinaryIO) -> Iterator[list[bytes]]:
    """Each batch, as a block for each column. Raises unless the file is just what the manifest describes."""
    damaged = CheckError("its stored rows are not the ones that were read: some are missing or damaged")
    if file.seek(0, 2) != manifest.size:
        raise damaged
    file.seek(0)
    rows = checksum = 0
    while file.tell() < manifest.size:
        blocks = [file.read(min(int.from_bytes(file.read(4), "little"), manifest.size)) for _ in manifest.columns]
        if len(line_ends := {block.count(b"\n") for block in blocks}) != 1:
            raise damaged
        rows += line_ends.pop() + 1
        for block in blocks:
            checksum = crc32(block, checksum)
        yield blocks
    if (rows, checksum) != (manifest.rows, manifest.checksum):
        raise damaged


def shown(cell: bytes) -> str | None:
    if b"\\" in cell:
        if cell == NULL:
            return None
        for plain, escaped in reversed(_ESCAPES):
            cell = cell.replace(escaped, plain)
    return cell_text(cell)


def _pack(cells: Cells) -> bytes:
    try:
        block, nulls = b"\n".join(cells), 0  # type: ignore[arg-type]
    except TypeError:
        block, nulls = b"\n".join([NULL if cell is None else cell for cell in cells]), cells.count(None)
    if block.count(b"\n") == len(cells) - 1 and block.count(b"\\") == nulls and b"\t" not in block:
        return block
    return b"\n".join([NULL if cell is None else _escape(cell) for cell in cells])


def _escape(cell: bytes) -> bytes:
    for plain, escaped in _ESCAPES:
        cell = cell.replace(plain, escaped)
    return cell
