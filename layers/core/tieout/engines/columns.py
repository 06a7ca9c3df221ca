"""What every engine turns its results into: typed columns of cells, each cell the bytes of a value's spelling."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

Kind = Literal[
    "integer",  # digits with no leading zero
    "decimal",
    "float",
    "number",  # integers and floats in one column, as SQLite allows
    "boolean",  # 0 or 1
    "date",
    "datetime",  # a wall-clock time in the source's zone
    "instant",  # a time with its UTC offset
    "time",  # a time of day, or a span
    "text",
    "binary",
    "null",  # nothing but NULLs, and no type
]
Cells = Sequence[bytes | None]
Batch = list[Cells]  # some rows, column by column
Respell = Callable[[bytes], bytes]

MAX_ROW_BYTES = 2**24 - 1


class Column(NamedTuple):
    name: str
    kind: Kind


def respell(batch: Batch, spellings: Sequence[Respell | None]) -> Batch:
    return [
        cells if spell is None else [None if cell is None else spell(cell) for cell in cells]
        for cells, spell in zip(batch, spellings, strict=True)
    ]


def strip_padding(cell: bytes) -> bytes:
    return cell.rstrip(b" ")


def cell_text(cell: bytes) -> str:
    """A cell for people to read. Bytes that are not text are shown in hexadecimal."""
    try:
        return cell.decode()
    except UnicodeDecodeError:
        return f"0x{cell.hex()}"


def clip(text: str, length: int = 200) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
