"""Keeps the largest differences for display, and writes all of them as CSV."""

import csv
import re
from collections.abc import Sequence
from decimal import Decimal
from heapq import nsmallest
from typing import Literal, TextIO

from tieout.checks.report import Difference
from tieout.checks.rows import shown
from tieout.engines.columns import clip

KEPT = 100
UNMEASURABLE = Decimal("-Infinity")
_KEPT_BYTES = 128 * 1024
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]|NULL\Z")

DifferenceKind = Literal["different", "only_in_source", "only_in_target"]
# Minus its size (so the largest sorts first), key, number of the metric, kind, source, target, and their difference.
Found = tuple[Decimal, bytes, int, DifferenceKind, bytes | None, bytes | None, Decimal | None]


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
        self._largest: list[Found] = []
        self._csv = csv.writer(out) if out else None
        if self._csv:
            self._csv.writerow(["kind", *map(spreadsheet_text, key_names), "metric", "source", "target", "diff"])

    def add(self, found: list[Found]) -> None:
        self._largest = nsmallest(KEPT, self._largest + found)
        if self._csv:
            names = list(map(spreadsheet_text, self._metric_names))
            self._csv.writerows(
                (kind, *map(_csv_cell, self._key_cells(key)), names[metric], _csv_cell(source), _csv_cell(target), gap)
                for _, key, metric, kind, source, target, diff in found
                for gap in ["" if diff is None else format(diff, "f")]
            )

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


def _csv_cell(cell: bytes | None) -> str:
    return "" if cell is None else spreadsheet_text(shown(cell))
