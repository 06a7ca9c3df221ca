"""Pairs the two sides' columns, as a rule asks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import tzinfo
from zoneinfo import ZoneInfo

from tieout.checks.column_names import ColumnNames
from tieout.checks.conditions import MetricTest
from tieout.checks.failure import CheckError
from tieout.checks.meeting import Meeting, Party
from tieout.checks.metric import Metric
from tieout.checks.reading import check_row_count, failed_to_read
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Rule, Side


@contextmanager
def blaming(side: Side, rule: Rule) -> Iterator[None]:
    try:
        yield
    except CheckError as error:
        raise CheckError(failed_to_read({side: error.message}, rule).error or "") from None


class Layout:
    def __init__(self, rule: Rule, manifests: Mapping[Side, Manifest], zone: tzinfo) -> None:
        self.rule = rule
        self.key_names = [pair.source for pair in rule.dimensions]
        self.key_positions: dict[Side, list[int]] = {}
        self.metric_positions: dict[Side, list[int]] = {}
        self.manifests, self._zone = manifests, zone
        names = {side: ColumnNames(manifests[side].columns) for side in SIDES}
        for side in SIDES:
            with blaming(side, rule):
                check_row_count(rule, manifests[side].rows)
                self.key_positions[side] = names[side].dimensions(rule, side)
                self.metric_positions[side] = names[side].metrics(rule, side)
        metrics = self._pair_by_name(names) if rule.metrics == "all" else rule.metrics
        self.keys = self._meetings(self.key_positions)
        self.has_text_key = any(meeting.is_text for meeting in self.keys)
        self.tests = list(map(MetricTest, metrics, self._meetings(self.metric_positions)))

    def _pair_by_name(self, names: Mapping[Side, ColumnNames]) -> list[Metric]:
        """For `metrics: all`. Puts the target's columns in the source's order."""
        source, target = (names[side].metric_names(self.rule, side) for side in SIDES)
        for side, own, other in (("source", source, target), ("target", target, source)):
            partners = {name.casefold() for name in other}
            if lone := [name for name in own if name.casefold() not in partners]:
                raise CheckError(f"`metrics: all` found columns only in the {side}: {', '.join(lone[:20])}")
        with blaming("target", self.rule):
            self.metric_positions["target"] = [names["target"].position(name) for name in source]
        return [Metric.model_construct(source=name, target=name) for name in source]

    def _meetings(self, positions: Mapping[Side, list[int]]) -> list[Meeting]:
        source, target = ([self._party(side, position) for position in positions[side]] for side in SIDES)
        return list(map(Meeting, source, target))

    def _party(self, side: Side, position: int) -> Party:
        manifest = self.manifests[side]
        return Party(manifest.columns[position].kind, ZoneInfo(manifest.timezone) if manifest.timezone else self._zone)
