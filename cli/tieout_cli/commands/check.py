"""`tieout check`: a file's rules, here and now."""

import os
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tieout.checks.report import RunReport
from tieout.checks.rule import SIDES, Side
from tieout.config.project import Project
from tieout_cli.business_times import add_time_options, business_times, is_assumed
from tieout_cli.check_csv import join_csv_files
from tieout_cli.check_runner import run_checks
from tieout_cli.check_selection import load_checks
from tieout_cli.check_worker import Check
from tieout_cli.sign_off.reports import Reports, add_report_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a project's config file")
    parser.add_argument("--rule", action="append", default=[], metavar="NAME", help="only this rule; repeatable")
    parser.add_argument("--tag", action="append", default=[], help="only the rules with this tag; repeatable")
    add_time_options(parser)
    parser.add_argument("--no-recheck", action="store_true", help="take the first verdict, whatever `recheck` says")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write every difference to this file")
    add_report_options(parser)


def run(args: Namespace) -> int:
    project = load_checks(args.file, args.rule, args.tag)
    rules = ((name, rule, project.zone_of(rule)) for name, rule in project.rules.items())
    wanted = business_times(args, rules, datetime.now(UTC))
    with Reports(args) as reports, TemporaryDirectory(prefix="tieout-") as directory:
        csv = reports.open("csv", "utf-8-sig")  # without the mark, Excel misreads all but ASCII
        checks = [
            _plan(project, name, at, args, Path(directory, str(number))) for number, (name, at) in enumerate(wanted)
        ]
        verdicts = list(zip(checks, run_checks(checks), strict=True))
        if csv:
            join_csv_files([check for check, found in verdicts if found.status != "error"], checks, csv)
        runs = [
            RunReport(
                id=os.urandom(12).hex(),
                rule=check.name,
                business_time=check.business_time,
                business_time_assumed=is_assumed(args),
                **dict(found),
            )
            for check, found in verdicts
        ]
        scope = {side.title(): _databases(project, side) for side in SIDES}
        scope |= {"Rules from": args.file.name, "Tags": ", ".join(args.tag)}
        return reports.sign_off(runs, project.rules.values(), scope, project.disabled)


def _plan(project: Project, name: str, at: datetime, args: Namespace, stem: Path) -> Check:
    rule = project.rules[name]
    if args.no_recheck:
        rule = rule.model_copy(update={"recheck": None})
    sources = {use: project.sources[use] for use in (rule.source.use, rule.target.use)}
    return Check(name, rule, sources, at, project.zone_of(rule), stem, writes_csv=args.csv is not None)


def _databases(project: Project, side: Side) -> str:
    used = {rule.query(side).use: project.sources[rule.query(side).use] for rule in project.rules.values()}
    return "; ".join(
        f"{name} ({each.engine}, {each.path or f'{each.host}:{each.effective_port}/' + (each.database or '')})"
        for name, each in used.items()
    )
