"""Runs a rule the way `check` and the pipeline both do: read each side, then compare."""

from datetime import datetime
from io import BytesIO
from zoneinfo import ZoneInfo

from tieout.checks.compare import compare
from tieout.checks.failure import CheckError
from tieout.checks.reading import failed_to_read, read_side
from tieout.checks.rows import Manifest, RowWriter
from tieout.checks.rule import SIDES, Rule
from tieout.engines.columns import Column
from tieout.engines.source import Source


def rule_of(source_sql="SELECT 1", target_sql="SELECT 1", **fields):
    queries = {"source": {"use": "left", "sql": source_sql}, "target": {"use": "right", "sql": target_sql}}
    return Rule.parse({"metrics": ["v"], **queries, **fields})


def read(source, rule, side="source", zone="UTC", progress=None):
    out, business_time = BytesIO(), datetime(2026, 12, 31, tzinfo=ZoneInfo(zone))
    manifest = read_side(rule, side, Source.parse(source), business_time, out, progress)
    return Manifest.model_validate_json(manifest.model_dump_json()), out


def check(source, source_sql, target, target_sql, zone="UTC", **fields):
    rule, sides, errors = rule_of(source_sql, target_sql, **fields), {}, {}
    for side, config in zip(SIDES, (source, target), strict=True):
        try:
            sides[side] = read(config, rule, side, zone)
        except CheckError as error:
            errors[side] = error.message
    return failed_to_read(errors, rule) if errors else compare(rule, sides["source"], sides["target"], ZoneInfo(zone))


def stored(columns, rows, timezone=None, batch_rows=1000):
    """A side without a database. `columns` is like "k:integer v:decimal"; a cell is text, bytes or None."""
    out = BytesIO()
    writer = RowWriter(out)
    cells = [[cell if cell is None or isinstance(cell, bytes) else str(cell).encode() for cell in row] for row in rows]
    for start in range(0, len(cells), batch_rows):
        writer.write(list(zip(*cells[start : start + batch_rows], strict=True)))
    return writer.finish([Column(*column.split(":")) for column in columns.split()], timezone), out


def compared(source, target, zone="UTC", csv=None, **fields):
    return compare(rule_of(**fields), source, target, ZoneInfo(zone), csv)
