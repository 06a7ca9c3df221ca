"""Joins the differences of several checks into one CSV file."""

import csv
import shutil
from collections.abc import Sequence
from typing import TextIO

from tieout.checks.differences import spreadsheet_text
from tieout.engines.columns import MAX_ROW_BYTES
from tieout_cli.check_worker import Check


def join_csv_files(compared: Sequence[Check], of: Sequence[Check], out: TextIO) -> None:
    """Of several checks, each line starts with its rule, and of a range with its business time too.

    There is a column for every dimension of any rule.
    """
    dimensions = list(dict.fromkeys(pair.source for check in compared for pair in check.rule.dimensions))
    labels = ["rule", "business_time"] if len({check.name for check in of}) < len(of) else ["rule"]
    writer = csv.writer(out)
    csv.field_size_limit(2 * MAX_ROW_BYTES + 3)
    if len(of) > 1:
        writer.writerow([*labels, "kind", *map(spreadsheet_text, dimensions), "metric", "source", "target", "diff"])
    for check in compared:
        with check.path("csv").open(encoding="utf-8", newline="") as file:
            if len(of) == 1:
                shutil.copyfileobj(file, out)
                continue
            label = [spreadsheet_text(check.name), check.business_time.isoformat()][: len(labels)]
            names, lines = [pair.source for pair in check.rule.dimensions], csv.reader(file)
            next(lines)
            for kind, *cells in lines:
                key = dict(zip(names, cells, strict=False))
                writer.writerow([*label, kind, *map(key.get, dimensions), *cells[len(names) :]])
