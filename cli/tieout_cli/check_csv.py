"""Joins the differences of several rules into one CSV file."""

import csv
import shutil
from collections.abc import Sequence
from typing import TextIO

from tieout.checks.differences import spreadsheet_text
from tieout.engines.columns import MAX_ROW_BYTES
from tieout_cli.check_runner import Check


def join_csv_files(checks: Sequence[Check], several: bool, out: TextIO) -> None:
    """Of several rules, each line starts with its rule, and there is a column for every dimension of any."""
    dimensions = list(dict.fromkeys(pair.source for check in checks for pair in check.rule.dimensions))
    writer = csv.writer(out)
    csv.field_size_limit(2 * MAX_ROW_BYTES + 3)
    if several:
        writer.writerow(["rule", "kind", *map(spreadsheet_text, dimensions), "metric", "source", "target", "diff"])
    for check in checks:
        with check.path("csv").open(encoding="utf-8", newline="") as file:
            if not several:
                shutil.copyfileobj(file, out)
                continue
            names, lines = [pair.source for pair in check.rule.dimensions], csv.reader(file)
            next(lines)
            for kind, *cells in lines:
                key = dict(zip(names, cells, strict=False))
                writer.writerow([spreadsheet_text(check.name), kind, *map(key.get, dimensions), *cells[len(names) :]])
