"""Runs a rule the way `check` and the pipeline both do: read each side, then compare."""

from datetime import datetime
from io import BytesIO
from zoneinfo import ZoneInfo

from tieout.checks.compare import compare
from tieout.checks.failure import CheckError
from tieout.checks.reading import failed_to_read, read_side
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Rule
from tieout.engines.source import Source


def rule_of(source_sql="SELECT 1", target_sql="SELECT 1", **fields):
    queries = {"source": {"use": "left", "sql": source_sql}, "target": {"use": "right", "sql": target_sql}}
    return Rule.parse({"metrics": ["v"], **queries, **fields})


def read(source, rule, side="source", zone="UTC", progress=None):
    out, business_time = BytesIO(), datetime(2026, 12, 31, tzinfo=ZoneInfo(zone))
    manifest = read_side(rule, side, Source.parse(source), business_time, out, progress)
    return Manifest.model_validate_json(manifest.model_dump_json()), out


def check(source, source_sql, target, target_sql, zone="UTC", **fields):
    rule, stored, errors = rule_of(source_sql, target_sql, **fields), {}, {}
    for side, config in zip(SIDES, (source, target), strict=True):
        try:
            stored[side] = read(config, rule, side, zone)
        except CheckError as error:
            errors[side] = error.message
    return failed_to_read(errors, rule) if errors else compare(rule, stored["source"], stored["target"], ZoneInfo(zone))
