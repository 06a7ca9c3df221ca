"""The sign-off report: one HTML file that loads nothing."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tieout.checks.report import RunReport
from tieout_cli import run_table


def as_page(runs: Sequence[RunReport], scope: Mapping[str, str], *, is_dated: bool) -> str:
    """Where no query has a date in it, a business time would only mislead the reader."""
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: run_table.as_text(str(value)),
    )
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    made_at = datetime.now().astimezone().isoformat(" ", "minutes")
    return template.render(runs=runs, scope=scope, is_dated=is_dated, made_at=made_at, text=run_table)
