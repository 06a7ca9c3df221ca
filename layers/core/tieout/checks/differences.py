"""Keeps the largest differences for display, and writes all of them as CSV."""

import csv
import re
from collections.abc import Sequence
from decimal import Decimal
from heapq import nsmallest
from typing import Literal, NamedTuple, TextIO

from tieout.checks.partitions import columns_of
from tieout.checks.report import Difference
from tieout.checks.rows import shown
from tieout.engines.columns import clip

KEPT = 100
UNMEASURABLE = Decimal("Infinity")
_KEPT_BYTES = 128 * 1024
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_ALL_HARMLESS = re.compile(rb"(?:(?:-[0-9]++(?:\.[0-9]++)?|(?!NULL\n)\w[ -\[\]-~]*+)\n)*+")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]|NULL\Z")


DifferenceKind = Literal["different", "only_in_source", "only_in_target"]
# Minus the size, key and metric, by which they sort; then kind, source, target and gap.
_Kept = tuple[Decimal, bytes, int, DifferenceKind, bytes | None, bytes | None, Decimal | None]


class Found(NamedTuple):
    """Differences of one kind, column by column: there may be millions."""

    kind: DifferenceKind
    keys: Sequence[bytes]
    sizes: Sequence[Decimal]
    metrics: Sequence[int]  # places in the rule
    sources: Sequence[bytes] | None  # None for the side that lacks the groups
    targets: Sequence[bytes] | None
    gaps: Sequence[Decimal | None] | None


def spreadsheet_text(text: str | None) -> str:
    """An apostrophe keeps as text what a spreadsheet would run, and tells the word NULL from a NULL."""
    if text is None:
        return "NULL"
    return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def displayed(cell: bytes | None) -> str | None:
    text = None if cell is None else shown(cell)
    return text and clip(text)


def displayed_gap(gap: Decimal | None) -> str | None:
    return None if gap is None else displayed(format(gap, "f").encode())


class Differences:
    def __init__(self, key_names: Sequence[str], metric_names: Sequence[str], out: TextIO | None) -> None:
        self._key_names, self._metric_names = key_names, metric_names
        self._largest: list[_Kept] = []
        self._csv_metric_names = list(map(spreadsheet_text, metric_names))
        self._csv = csv.writer(out) if out else None
        if self._csv:
            self._csv.writerow(["kind", *map(spreadsheet_text, key_names), "metric", "source", "target", "diff"])

    def wanted(self, sizes: Sequence[Decimal]) -> Sequence[int]:
        """The places of the differences that it is any use to add."""
        return range(len(sizes)) if self._csv else self._large(sizes)

    def _large(self, sizes: Sequence[Decimal]) -> Sequence[int]:
        if len(self._largest) < KEPT:
            return range(len(sizes))
        least_kept = self._largest[-1][0].copy_negate()
        return [at for at, size in enumerate(sizes) if size >= least_kept]

    def add(self, found: Found) -> None:
        kind, keys, sizes, metrics, sources, targets, gaps = found
        large = self._large(sizes)
        ranks = map(Decimal.copy_negate, map(sizes.__getitem__, large))
        for rank, key, at in nsmallest(KEPT, zip(ranks, map(keys.__getitem__, large), large, strict=True)):
            source, target = sources[at] if sources else None, targets[at] if targets else None
            self._largest.append((rank, key, metrics[at], kind, source, target, gaps[at] if gaps else None))
        self._largest = sorted(self._largest)[:KEPT]
        if self._csv and keys:
            blank = [""] * len(keys)
            columns = (
                [kind] * len(keys),
                *map(_csv_column, columns_of(keys, len(self._key_names))),
                map(self._csv_metric_names.__getitem__, metrics),
                *(_csv_column(cells) if cells else blank for cells in (sources, targets)),
                ["" if gap is None else format(gap, "f") for gap in gaps] if gaps else blank,
            )
            self._csv.writerows(zip(*columns, strict=True))

    def largest(self) -> list[Difference]:
        kept, size = [], 0
        for _, key, metric, kind, source, target, gap in self._largest:
            difference = Difference(
                kind=kind,
                key=dict(zip(self._key_names, map(displayed, self._key_cells(key)), strict=True)),
                metric=self._metric_names[metric],
                source=displayed(source),
                target=displayed(target),
                diff=displayed_gap(gap),
            )
            size += len(difference.model_dump_json().encode())
            if size > _KEPT_BYTES:
                break
            kept.append(difference)
        return kept

    def _key_cells(self, key: bytes) -> list[bytes]:
        return key.split(b"\t") if self._key_names else []


def _csv_column(cells: Sequence[bytes]) -> list[str]:
    if _ALL_HARMLESS.fullmatch(block := b"\n".join(cells) + b"\n"):
        return block.decode().split("\n")[:-1]
    return [spreadsheet_text(shown(cell)) for cell in cells]
