"""A table's rule: its count of rows, each column's count of values, and the sums of its numbers."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from tieout.checks.business_time import without_variables
from tieout.checks.rule import MAX_QUERY_SECONDS, SIDES, Side
from tieout.engines.catalog import Catalog, Number
from tieout.engines.tables import catalog_of
from tieout_cli.run_table import as_text
from tieout_cli.scaffold.databases import Database
from tieout_cli.scaffold.table_pairs import Pair, Survey, Table

_COLUMNS_A_RULE = 50  # a wider table gets several rules, each within the limit on SQL
_LABEL_BYTES = 56  # PostgreSQL cuts a name at 63
_NAME_LENGTH = 120
_HUGE = "1e290"  # no sum of smaller floats overflows, and NaN and the infinities are not smaller
# In percent. The first covers the order of adding; the second, rounding to 32 bits on one side alone.
_ORDER_NOISE, _SINGLE_NOISE = "0.0000001", "0.00001"


class _Figure(NamedTuple):
    label: str
    sql: dict[Side, str]
    tolerance: str | None = None


class _Names(set[str]):
    def claim(self, wanted: str) -> str:
        """`wanted`, numbered if another has taken it."""
        numbered = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        name = next(name for name in numbered if name.casefold() not in self)
        self.add(name.casefold())
        return name


class RuleWriter:
    def __init__(self, databases: dict[Side, Database], tag: str) -> None:
        self._databases, self._tag = databases, tag
        self._catalogs = {side: catalog_of(database.source) for side, database in databases.items()}
        self._unsummed: list[str] = []

    def rules(self, survey: Survey) -> dict[str, Any]:
        rules, names = {}, _Names()
        for table in survey.tables:
            name = re.sub("[/%]", "_", as_text(f"{self._tag}.{table.names.name}"))[:_NAME_LENGTH].strip()
            for start in range(0, max(len(table.columns), 1), _COLUMNS_A_RULE):
                rules[names.claim(name)] = self._rule(table, table.columns[start : start + _COLUMNS_A_RULE])
        survey.note("Counted but not summed, being numbers on one side only", self._unsummed)
        return rules

    def _rule(self, table: Table, columns: list[Pair]) -> dict[str, Any]:
        figures = [_Figure("row_count", dict.fromkeys(SIDES, "COUNT(*)"))]
        figures += [figure for column in columns for figure in self._figures(table, column)]
        labels = _Names()
        figures = [figure._replace(label=labels.claim(_plain(figure.label))) for figure in figures]
        rule: dict[str, Any] = {"description": f"Counts and sums of {table.names.name}", "tags": [self._tag]}
        for side, catalog in self._catalogs.items():
            selected = ",\n  ".join(f"{figure.sql[side]} AS {catalog.quote(figure.label)}" for figure in figures)
            sql = f"SELECT {selected}\nFROM {catalog.quote(table.names.on(side))}"
            rule[side] = {"use": self._databases[side].name, "sql": without_variables(sql)}
        metrics = [{"column": label, "pct_diff_over": over} if over else label for label, _, over in figures]
        is_exact = not any(figure.tolerance for figure in figures)
        return rule | {"metrics": "all" if is_exact else metrics, "timeout_seconds": MAX_QUERY_SECONDS}

    def _figures(self, table: Table, column: Pair) -> Iterator[_Figure]:
        catalogs = self._catalogs
        quoted = {side: catalogs[side].quote(column.on(side)) for side in SIDES}
        yield _Figure(f"count_{column.name}", {side: f"COUNT({quoted[side]})" for side in SIDES})
        types = {side: table.types[side][name] for side in SIDES if (name := getattr(column, side))}
        numbers = {side: number for side in types if (number := catalogs[side].number(types[side]))}
        if len(numbers) < len(types):
            self._unsummed += [f"{table.names.name}.{column.name}"] * len(numbers)
            return
        precisions = {number.precision for number in numbers.values()}
        values = {side: numbers.get(side, Number("exact")).value.format(quoted[side]) for side in SIDES}
        if precisions == {"exact"}:
            if any(number.may_be_non_finite for number in numbers.values()):
                yield _Figure(f"finite_{column.name}", {side: f"COUNT({values[side]})" for side in SIDES})
            yield _Figure(f"sum_{column.name}", {side: catalogs[side].exact_sum.format(values[side]) for side in SIDES})
        else:
            tolerance = _SINGLE_NOISE if "single" in precisions and len(precisions) > 1 else _ORDER_NOISE
            yield from _float_figures(column.name, values, catalogs, tolerance)


def _float_figures(name: str, values: dict[Side, str], catalogs: dict[Side, Catalog], over: str) -> Iterator[_Figure]:
    """Each sign is summed apart: where they cancel, the error of rounding is no small share of the total."""
    doubles = {side: catalogs[side].as_double.format(values[side]) for side in SIDES}
    for label, sql, tolerance in (
        ("finite", "COUNT(CASE WHEN ABS({0}) < {1} THEN 1 END)", None),
        ("sum_positive", "SUM(CASE WHEN {0} > 0 AND {0} < {1} THEN {0} END)", over),
        ("sum_negative", "SUM(CASE WHEN {0} < 0 AND {0} > -{1} THEN {0} END)", over),
    ):
        yield _Figure(f"{label}_{name}", {side: sql.format(doubles[side], _HUGE) for side in SIDES}, tolerance)


def _plain(label: str) -> str:
    """A name that every engine takes, and gives back unchanged."""
    words = re.split(r"[\W_\U00010000-\U0010ffff]+", label.lower())
    return "_".join(filter(None, words)).encode()[:_LABEL_BYTES].decode(errors="ignore")
