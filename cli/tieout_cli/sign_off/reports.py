"""The options that ask for reports, and writing them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TextIO

from tieout.checks.report import RunReport
from tieout.checks.rule import Rule
from tieout.engines.columns import clip
from tieout_cli.listing import warn
from tieout_cli.outcome import CommandError, exit_code, print_json
from tieout_cli.run_table import print_runs


def add_report_options(parser: ArgumentParser) -> None:
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a sign-off report: one page, ready to print")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="write the verdicts as JUnit XML")


class Reports(ExitStack):
    """Opens its files at once, so that a bad path costs no query, and an earlier verdict cannot outlive a crash."""

    def __init__(self, args: Namespace) -> None:
        super().__init__()
        self._args = args
        self._html, self._junit = self.open("html"), self.open("junit")

    def open(self, option: str, encoding: str = "utf-8") -> TextIO | None:
        path: Path | None = getattr(self._args, option)
        try:
            return self.enter_context(path.open("w", encoding=encoding, newline="")) if path else None
        except OSError as error:
            raise CommandError(f"--{option}: cannot write {path}: {error.strerror}") from None

    def sign_off(
        self, runs: Sequence[RunReport], rules: Iterable[Rule], scope: Mapping[str, str], disabled: Sequence[str]
    ) -> int:
        """`scope` says what was checked, by label. Returns the exit code."""
        if disabled:  # or "197 of 197 agree" would be signed for 200 tables
            scope = {**scope, "Disabled, so not checked": ", ".join(disabled)}
            warn([f"disabled, so not checked: {clip(', '.join(disabled), 600)}"])
        # Imported late: most checks want neither, and start-up is most of a small one's time.
        if self._html:
            from tieout_cli.sign_off.page import as_page

            self._html.write(as_page(runs, scope, is_dated=any(rule.depends_on_time for rule in rules)))
        if self._junit:
            from tieout_cli.sign_off.junit import as_junit

            self._junit.write(as_junit(runs))
        if self._args.json:
            print_json({"runs": [run.model_dump(mode="json") for run in runs]})
        else:
            print_runs(runs)
        return exit_code(run.status for run in runs)
