"""Finds a rule's columns among those that a query returned."""

import re
from collections.abc import Sequence

from tieout.checks.failure import CheckError
from tieout.checks.rule import Rule, Side
from tieout.engines.columns import Column, clip

_TABLE_PREFIX = re.compile(r"^[^\W\d]\w*\.(?=.)")


def bare_name(name: str) -> str:
    """Hive returns `orders.total` for `total`."""
    return _TABLE_PREFIX.sub("", name)


class ColumnNames:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._names = [column.name for column in columns]
        self._by_full_name: dict[str, list[int]] = {}
        self._by_bare_name: dict[str, list[int]] = {}
        for position, name in enumerate(self._names):
            self._by_full_name.setdefault(name.casefold(), []).append(position)
            self._by_bare_name.setdefault(bare_name(name).casefold(), []).append(position)

    def position(self, name: str) -> int:
        folded = name.casefold()
        found = self._by_full_name.get(folded) or self._by_bare_name.get(folded)
        found = found or self._by_bare_name.get(bare_name(folded), [])
        if len(found) != 1:
            problem = "is repeated" if found else "is missing"
            raise CheckError(f"the column '{name}' {problem}; the query returned: {clip(', '.join(self._names), 600)}")
        return found[0]

    def dimensions(self, rule: Rule, side: Side) -> list[int]:
        return [self.position(getattr(pair, side)) for pair in rule.dimensions]

    def metric_names(self, rule: Rule, side: Side) -> list[str]:
        if rule.metrics != "all":
            return [getattr(metric, side) for metric in rule.metrics]
        keys = self.dimensions(rule, side)
        names = [self._shortest(name) for position, name in enumerate(self._names) if position not in keys]
        if not names:
            raise CheckError("`metrics: all` finds nothing to compare: every column is a dimension")
        return names

    def metrics(self, rule: Rule, side: Side) -> list[int]:
        positions = [self.position(name) for name in self.metric_names(rule, side)]
        if rule.metrics == "all" and len({*positions, *self.dimensions(rule, side)}) < len(self._names):
            raise CheckError(f"a column's name is repeated; the query returned: {clip(', '.join(self._names), 600)}")
        return positions

    def _shortest(self, name: str) -> str:
        return bare_name(name) if len(self._by_bare_name[bare_name(name).casefold()]) == 1 else name
