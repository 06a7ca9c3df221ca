"""Reads one side of a rule into a file."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import BinaryIO
from zoneinfo import ZoneInfo

from tieout.checks.column_names import ColumnNames
from tieout.checks.failure import CheckError
from tieout.checks.report import Findings
from tieout.checks.rows import Manifest, RowWriter
from tieout.checks.rule import SIDES, Rule, Side
from tieout.engines.columns import Column
from tieout.engines.connection import Terms
from tieout.engines.query import RunningQuery, Spare
from tieout.engines.source import Source


def read_side(
    rule: Rule,
    side: Side,
    source: Source,
    business_time: datetime,
    out: BinaryIO,
    progress: Callable[[int], None] | None = None,
    spare: Spare | None = None,
) -> Manifest:
    """Writes every row to `out`, or raises CheckError, within `rule.timeout_seconds` and 42 seconds more.

    `progress` gets the count of rows so far, several times a second. If it raises, the query is stopped.
    """
    try:
        sql = rule.sql_at(side, business_time)
    except ValueError as error:
        raise CheckError(str(error)) from None
    local_time = business_time.astimezone(ZoneInfo(source.timezone)) if source.timezone else business_time
    writer = RowWriter(out)
    terms = Terms(rule.timeout_seconds, local_time)
    try:
        with RunningQuery(
            source, sql, terms, lambda: progress(writer.rows) if progress else None, spare=spare
        ) as query:
            for batch in query:
                if not writer.rows:  # now, not after two million rows
                    _check_columns(rule, side, query.columns)
                writer.write(batch)
                check_row_count(rule, writer.rows)
        _check_columns(rule, side, query.columns)
        check_row_count(rule, writer.rows)
        return writer.finish(query.columns, source.timezone)
    except OSError as error:
        raise CheckError(f"cannot store its rows: {error.strerror or error}") from None


def check_row_count(rule: Rule, rows: int) -> None:
    if not rule.dimensions and rows != 1:
        found = "several rows" if rows else "no row"
        raise CheckError(f"the query returned {found}, but a rule without dimensions needs exactly one")


def failed_to_read(errors: Mapping[Side, str], rule: Rule) -> Findings:
    """The verdict when a side could not be read: which side, which source, and why."""
    reasons = (f"{side} ({rule.query(side).use}): {errors[side]}" for side in SIDES if side in errors)
    return Findings(status="error", error="; ".join(reasons))


def _check_columns(rule: Rule, side: Side, columns: list[Column]) -> None:
    names = ColumnNames(columns)
    names.dimensions(rule, side)
    names.metrics(rule, side)
