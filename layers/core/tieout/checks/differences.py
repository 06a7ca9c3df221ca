"""Keeps the largest differences for display, and writes all of them as CSV."""

import csv
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from heapq import nsmallest
from typing import Literal, NamedTuple, TextIO

from tieout.checks.report import Difference
from tieout.checks.rows import shown
from tieout.engines.columns import clip

KEPT = 100
UNMEASURABLE = Decimal("Infinity")
_KEPT_BYTES = 128 * 1024
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]|NULL\Z")


class Found(NamedTuple):
    kind: Literal["different", "only_in_source", "only_in_target"]
    metric: int  # its place in the rule
    source: bytes | None
    target: bytes | None
    gap: Decimal | None = None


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
        self._largest: list[tuple[Decimal, bytes, int, Found]] = []  # minus the size, then what breaks ties
        self._csv_metric_names = list(map(spreadsheet_text, metric_names))
        self._csv = csv.writer(out) if out else None
        if self._csv:
            self._csv.writerow(["kind", *map(spreadsheet_text, key_names), "metric", "source", "target", "diff"])

    def add(self, sizes: Sequence[Decimal], keys: Sequence[bytes], describe: Callable[[int], Found]) -> None:
        """Takes differences in step. There may be millions, so `describe` is asked only for those that are wanted."""
        for rank, key, at in nsmallest(KEPT, zip(map(Decimal.copy_negate, sizes), keys, range(len(keys)), strict=True)):
            found = describe(at)
            self._largest.append((rank, key, found.metric, found))
        self._largest = sorted(self._largest)[:KEPT]
        if self._csv:
            self._csv.writerows(map(self._csv_line, keys, map(describe, range(len(keys)))))

    def _csv_line(self, key: bytes, found: Found) -> list[str]:
        kind, metric, source, target, gap = found
        values = _csv_cell(source), _csv_cell(target), "" if gap is None else format(gap, "f")
        return [kind, *map(_csv_cell, self._key_cells(key)), self._csv_metric_names[metric], *values]

    def largest(self) -> list[Difference]:
        kept, size = [], 0
        for _, key, _, (kind, metric, source, target, gap) in self._largest:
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
