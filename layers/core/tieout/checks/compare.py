"""Compares the two sides of a rule, row for row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from decimal import Decimal, localcontext
from itertools import compress
from operator import ne
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TextIO, TypeVar

from tieout.checks.differences import UNMEASURABLE, Differences, Found, displayed, displayed_gap
from tieout.checks.failure import CheckError
from tieout.checks.layout import Layout, blaming
from tieout.checks.partitions import Partition, Partitions, columns_of, deal, fold_case
from tieout.checks.report import Findings, Groups, MetricValues, RowCounts
from tieout.checks.rows import NULL, Manifest
from tieout.checks.rule import SIDES, Rule, Side
from tieout.checks.values import EXACT

T = TypeVar("T")
_SPILL_AFTER_BYTES = 8 * 1024 * 1024
_MOST_METRICS_SHOWN = 50
_MOST_FLOAT_NOTES = 5


def compare(
    rule: Rule,
    source: tuple[Manifest, BinaryIO],
    target: tuple[Manifest, BinaryIO],
    zone: tzinfo,
    csv: TextIO | None = None,
    dealt: Mapping[Side, Partitions] = {},
) -> Findings:
    """`zone` is the rule's. `csv`, opened with `newline=""`, gets every difference; after an error, discard it.

    A caller with processes to spare may have `dealt` either side already.
    """
    try:
        layout = Layout(rule, {"source": source[0], "target": target[0]}, zone)
        with localcontext(EXACT), SpooledTemporaryFile(_SPILL_AFTER_BYTES) as spill:
            sides = [
                dealt.get(side) or deal(layout, side, rows, spill)
                for side, (_, rows) in zip(SIDES, (source, target), strict=True)
            ]
            comparison = _Comparison(layout, csv)
            for pair in zip(*(each.load(layout) for each in sides), strict=True):
                comparison.add(*pair)
            return comparison.findings(RowCounts(source=source[0].rows, target=target[0].rows))
    except CheckError as error:
        return Findings(status="error", error=error.message)


def _picked(items: list[T], places: Sequence[int]) -> list[T]:
    """`places` are in order, and none is repeated."""
    return items if len(places) == len(items) else [items[at] for at in places]


class _Comparison:
    def __init__(self, layout: Layout, csv: TextIO | None) -> None:
        self._layout, self._tests = layout, layout.tests
        self._differences = Differences(layout.key_names, [test.name for test in self._tests], csv)
        self._counts: Counter[str] = Counter()
        self._skips_equal_rows = all(test.meeting.same_spelling_is_same_value for test in self._tests)
        self._case_would_match = False
        self._only_zeros = False
        self._metric_values: list[MetricValues] = []

    def add(self, source: Partition, target: Partition) -> None:
        source_keys, target_rows = set(source.keys), dict(zip(target.keys, target.metrics, strict=True))
        self._check_keys_are_unique(source, len(source_keys), "source")
        self._check_keys_are_unique(target, len(target_rows), "target")
        partners = list(map(target_rows.get, source.keys))
        positions = range(len(partners))
        suspects = list(compress(positions, map(ne, source.metrics, partners)) if self._skips_equal_rows else positions)
        source_only = [at for at in suspects if partners[at] is None]
        target_only = []
        if len(target_rows) > len(source_keys) - len(source_only):
            target_only = [at for at, key in enumerate(target.keys) if key not in source_keys]
        paired = [at for at in suspects if partners[at] is not None] if source_only else suspects

        self._counts["paired"] += len(source_keys) - len(source_only)
        if paired:
            self._compare_metrics(source, paired, [partners[at] or b"" for at in paired])
        if source_only:
            self._add_unmatched(source, source_only, "source")
        if target_only:
            self._add_unmatched(target, target_only, "target")
        if source_only and target_only and self._layout.has_text_key and not self._case_would_match:
            folded = {fold_case(source.keys[at]) for at in source_only}
            self._case_would_match = any(fold_case(target.keys[at]) in folded for at in target_only)
        if not self._layout.keys and source.metrics:
            self._describe_only_row(source.metrics[0], target.metrics[0])

    def _check_keys_are_unique(self, partition: Partition, distinct: int, side: Side) -> None:
        if distinct < len(partition.keys):
            key, times = Counter(partition.keys).most_common(1)[0]
            cells = map(displayed, partition.labels[partition.keys.index(key)].split(b"\t"))
            named = zip(self._layout.key_names, cells, strict=True)
            label = ", ".join(f"{name}={'NULL' if cell is None else repr(cell)}" for name, cell in named)
            with blaming(side, self._layout.rule):
                raise CheckError(f"the key {label[:600]} is repeated: it occurs {times} times, and must be unique")

    def _compare_metrics(self, source: Partition, positions: list[int], partners: list[bytes]) -> None:
        width, labels = len(self._tests), _picked(source.labels, positions)
        lefts, rights = columns_of(_picked(source.metrics, positions), width), columns_of(partners, width)
        differing: set[int] = set()
        for number in range(width):
            differing.update(self._compare_metric(number, labels, lefts[number], rights[number]))
        self._counts["different"] += len(differing)

    def _compare_metric(self, number: int, labels: list[bytes], left: list[bytes], right: list[bytes]) -> list[int]:
        rows, gaps = self._tests[number].differences(left, right)
        sizes = [UNMEASURABLE if gap is None else abs(gap) for gap in gaps]
        keys, sources, targets = (_picked(cells, rows) for cells in (labels, left, right))
        self._differences.add(Found("different", keys, sizes, [number] * len(rows), sources, targets, gaps))
        return rows

    def _add_unmatched(self, partition: Partition, positions: list[int], side: Side) -> None:
        """A group on one side only is one difference, shown by its largest number."""
        self._counts[side] += len(positions)
        columns = columns_of(_picked(partition.metrics, positions), len(self._tests))
        sizes = [test.meeting.sizes(cells, side) for test, cells in zip(self._tests, columns, strict=True)]
        largest = list(map(max, *sizes)) if len(sizes) > 1 else sizes[0]
        wanted = self._differences.wanted(largest)
        positions, largest = _picked(positions, wanted), _picked(largest, wanted)
        columns, sizes = [_picked(each, wanted) for each in columns], [_picked(each, wanted) for each in sizes]
        metrics = list(map(tuple.index, zip(*sizes, strict=True), largest))
        cells = [columns[number][row] for row, number in enumerate(metrics)]
        keys = _picked(partition.labels, positions)
        if side == "source":
            self._differences.add(Found("only_in_source", keys, largest, metrics, cells, None, None))
        else:
            self._differences.add(Found("only_in_target", keys, largest, metrics, None, cells, None))

    def _describe_only_row(self, source: bytes, target: bytes) -> None:
        self._only_zeros = True
        for test, left, right in zip(self._tests, source.split(b"\t"), target.split(b"\t"), strict=True):
            (before,), (after,) = test.meeting.values([left], "source"), test.meeting.values([right], "target")
            nothing = (NULL, 0) if test.meeting.domain == "number" else (NULL, b"0")
            self._only_zeros &= before in nothing and after in nothing
            gap = after - before if isinstance(before, Decimal) and isinstance(after, Decimal) else None
            self._metric_values.append(
                MetricValues(metric=test.name, source=displayed(left), target=displayed(right), diff=displayed_gap(gap))
            )

    def findings(self, rows: RowCounts) -> Findings:
        counts = self._counts
        if (counts["paired"] + counts["source"], counts["paired"] + counts["target"]) != (rows.source, rows.target):
            raise CheckError("not every row that was read was compared")
        groups = Groups(
            total=counts["paired"] + counts["source"] + counts["target"],
            matched=counts["paired"] - counts["different"],
            different=counts["different"],
            only_in_source=counts["source"],
            only_in_target=counts["target"],
        )
        agree = groups.matched == groups.total
        empty = agree and (groups.total == 0 or self._only_zeros)
        lacks_rows = empty and self._layout.rule.needs_rows
        notes = [test.note() for test in self._tests if test.suggests_tolerance][:_MOST_FLOAT_NOTES]
        if self._case_would_match:
            notes.append("Some unmatched keys differ only by case; `ignore_case: true` would join them.")
        if empty:
            notes.append("Both sides are empty" + (", and the rule requires rows." if lacks_rows else "."))
        return Findings(
            status="passed" if agree and not lacks_rows else "failed",
            groups=groups,
            differences=self._differences.largest(),
            empty=empty,
            notes=notes,
            rows=rows,
            metrics=self._metric_values[:_MOST_METRICS_SHOWN],
        )
