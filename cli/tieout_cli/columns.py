"""Text in aligned columns, also where characters are two cells wide."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], first_on_right: int | None = None) -> list[str]:
    """The first row is the heading. Columns from `first_on_right` on are set to the right, as numbers are."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def pad(cell: str, position: int) -> str:
        space = " " * (widths[position] - _width(cell))
        return cell + space if first_on_right is None or position < first_on_right else space + cell

    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return ["  ".join(map(pad, row, range(len(row)))).rstrip() for row in ruled]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # its tables are slow to load

    return int(wcswidth(text))
