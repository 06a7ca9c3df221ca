"""`tieout run`: starts runs of saved rules."""

from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any
from zoneinfo import ZoneInfo

from tieout.checks.rule import SIDES, Rule
from tieout_cli.business_times import add_time_options, business_times, is_assumed
from tieout_cli.client import LARGEST_PAGE, Client, RefusedError, add_project_option, connect
from tieout_cli.outcome import ERROR, OK, CommandError, print_json
from tieout_cli.run_table import as_text
from tieout_cli.sign_off.reports import Reports, add_report_options
from tieout_cli.stack_runs import StackRun, not_started, start_runs, wait_for_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rules", nargs="*", metavar="RULE", help="a rule, or the written name of a `for_each` one")
    parser.add_argument("--tag", action="append", default=[], help="the enabled rules with this tag; repeatable")
    add_time_options(parser)
    parser.add_argument("--trial", action="store_true", help="record the runs, but neither alert nor gate")
    parser.add_argument("--wait", action="store_true", help="wait for the verdicts, and print them; reports imply it")
    add_report_options(parser)
    add_project_option(parser)


def run(args: Namespace) -> int:
    if not (args.rules or args.tag):
        raise CommandError("name a rule, or give --tag")
    client, now = connect(args), datetime.now(UTC)
    rules, unknown, disabled = _choose(client, args.rules, args.tag)
    if not rules:
        raise CommandError("; ".join(unknown.values()))
    project_zone = client.get().get("timezone", "UTC")
    zoned = ((name, rule, ZoneInfo(rule.timezone or project_zone)) for name, rule in rules.items())
    wanted = business_times(args, zoned, now)
    with Reports(args) as reports:
        runs = start_runs(client, wanted, assumed=is_assumed(args), trial=args.trial)
        runs += [not_started(name, now.replace(microsecond=0), reason) for name, reason in unknown.items()]
        if not (args.wait or args.html or args.junit):
            return _print_started(args, runs)
        scope = {side.title(): ", ".join(sorted({each.query(side).use for each in rules.values()})) for side in SIDES}
        scope |= {"Project": client.project, "Tags": ", ".join(args.tag)}
        return reports.sign_off(wait_for_runs(client, runs), rules.values(), scope, sorted(disabled - set(rules)))


def _choose(client: Client, names: list[str], tags: list[str]) -> tuple[dict[str, Rule], dict[str, str], set[str]]:
    """The rules by name; for each name that stands for none, the stack's words; and the tags' disabled rules."""
    saved: list[Any] = []
    unknown: dict[str, str] = {}
    disabled: set[str] = set()
    for name in names:
        try:
            saved.append(client.get("rules", name))
        except RefusedError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            alike = client.every("rules", q=name, limit=LARGEST_PAGE)
            made = [each for each in alike if each["name"].startswith(f"{name}.")]
            saved += made
            unknown |= {} if made else {name: str(error)}
    for tag in tags:
        tagged = list(client.every("rules", tag=tag, limit=LARGEST_PAGE))
        if not (enabled := [each for each in tagged if each["enabled"]]):
            raise CommandError(f"no enabled rule has the tag '{tag}'")
        saved += enabled
        disabled |= {each["name"] for each in tagged if not each["enabled"]}
    fields = Rule.model_fields.keys()
    rules = {each["name"]: Rule.parse({key: each[key] for key in fields & each.keys()}) for each in saved}
    return rules, unknown, disabled


def _print_started(args: Namespace, runs: list[StackRun]) -> int:
    if args.json:
        print_json({"runs": [each.model_dump(mode="json") for each in runs]})
    for each in [] if args.json else runs:
        what = f"{each.rule}, for {each.business_time.isoformat()}"
        print(as_text(f"Started run {each.id} of {what}." if each.id else f"{what}, was {each.error}"))
    return OK if all(each.id for each in runs) else ERROR
