"""`tieout check`: a file's rules, here and now."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from tieout.checks.business_time import parse_time
from tieout.checks.report import RunReport
from tieout.config.project import Project
from tieout_cli.check_csv import join_csv_files
from tieout_cli.check_runner import Check, run_checks
from tieout_cli.config_file import load_checks
from tieout_cli.outcome import CommandError, exit_code, print_json
from tieout_cli.run_table import print_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a project's config file")
    parser.add_argument("--rule", action="append", default=[], metavar="NAME", help="only this rule; repeatable")
    parser.add_argument("--tag", action="append", default=[], help="only the rules with this tag; repeatable")
    parser.add_argument("--at", metavar="TIME", help="the business time (default: the last whole period)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write every difference to this file")


def run(args: Namespace) -> int:
    project = load_checks(args.file, args.rule, args.tag)
    now = datetime.now(UTC)
    with TemporaryDirectory(prefix="tieout-") as directory:
        checks = [
            _plan(project, name, args, now, Path(directory, str(number))) for number, name in enumerate(project.rules)
        ]
        with _open_csv(args.csv) if args.csv else nullcontext() as csv:  # first, so that a bad path costs no query
            findings = run_checks(checks)
            if csv:
                join_csv_files(
                    [check for check in checks if findings[check.name].status != "error"], len(checks) > 1, csv
                )
    runs = [
        RunReport(
            id=os.urandom(12).hex(),
            rule=check.name,
            business_time=check.business_time,
            business_time_assumed=args.at is None,
            **dict(findings[check.name]),
        )
        for check in checks
    ]
    if args.json:
        print_json({"runs": [each.model_dump(mode="json") for each in runs]})
    else:
        print_runs(runs)
    return exit_code(each.status for each in runs)


def _plan(project: Project, name: str, args: Namespace, now: datetime, stem: Path) -> Check:
    rule = project.rules[name]
    zone = project.zone_of(rule)
    try:
        at = rule.assumed_business_time(now.astimezone(zone)) if args.at is None else parse_time(args.at, zone)
    except ValueError as error:
        raise CommandError(f"--at: {error}") from None
    sources = {use: project.sources[use] for use in (rule.source.use, rule.target.use)}
    return Check(name, rule, sources, at, zone, stem, writes_csv=args.csv is not None)


def _open_csv(path: Path) -> TextIO:
    try:
        return path.open("w", encoding="utf-8-sig", newline="")  # without the mark, Excel misreads all but ASCII
    except OSError as error:
        raise CommandError(f"--csv: cannot write {path}: {error.strerror}") from None
