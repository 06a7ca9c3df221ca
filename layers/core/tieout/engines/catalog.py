"""How an engine lists its tables, quotes their names and sums their columns. `tieout init` writes rules from it."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

Precision = Literal["exact", "single", "double"]
Role = Literal["table", "view", "elsewhere"]  # the last is in a schema that the source does not look in


class Number(NamedTuple):
    precision: Precision
    value: str = "{}"  # the column, as something that can be summed without overflow
    may_be_non_finite: bool = False  # `value` is then NULL


def _name_and_type(row: list[str]) -> tuple[str, Role]:
    return row[0], "view" if re.search("VIEW|SEQUENCE", row[1], re.IGNORECASE) else "table"


class Catalog(NamedTuple):
    tables_query: str
    columns_query: str  # of the table {name}, or {literal} as a string. Each row starts with a name and a type
    quote_mark: str
    numbers: dict[str, Number]  # by a regular expression for the start of the type's name
    as_double: str = "CAST({} AS DOUBLE)"
    exact_sum: str = "SUM({})"
    read_table: Callable[[list[str]], tuple[str, Role]] = _name_and_type

    def quote(self, name: str) -> str:
        return self.quote_mark + name.replace(self.quote_mark, self.quote_mark * 2) + self.quote_mark

    def describe(self, table: str) -> str:
        return self.columns_query.format(name=self.quote(table), literal="'" + table.replace("'", "''") + "'")

    def number(self, type_name: str) -> Number | None:
        return next((each for start, each in self.numbers.items() if re.match(start, type_name, re.IGNORECASE)), None)
