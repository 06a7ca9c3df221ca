"""The options that choose what business times to check: --at, or --from and --to."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from datetime import datetime, tzinfo
from itertools import islice

from tieout.checks.business_time import parse_end_of_range, parse_time
from tieout.checks.rule import Rule
from tieout_cli.outcome import CommandError

_MOST_RUNS = 10_000


def add_time_options(parser: ArgumentParser) -> None:
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--at", metavar="TIME", help="the business time (default: the last whole period)")
    start.add_argument("--from", dest="first", metavar="TIME", help="check every period from the one with this time")
    parser.add_argument("--to", dest="last", metavar="TIME", help="up to and with this one (default: the last whole)")


def is_assumed(args: Namespace) -> bool:
    return args.at is None and args.first is None


def business_times(
    args: Namespace, rules: Iterable[tuple[str, Rule, tzinfo]], now: datetime
) -> list[tuple[str, datetime]]:
    """Each rule's name with each of its business times, in its zone."""
    if args.last is not None and args.first is None:
        raise CommandError("--to needs --from")
    wanted = ((name, at) for name, rule, zone in rules for at in _times_of(rule, args, now.astimezone(zone), zone))
    if len(runs := list(islice(wanted, _MOST_RUNS + 1))) > _MOST_RUNS:
        raise CommandError(f"this would make more than the limit of {_MOST_RUNS:,} runs; check it in parts")
    return runs


def _times_of(rule: Rule, args: Namespace, now: datetime, zone: tzinfo) -> Iterable[datetime]:
    if args.first is None:
        return [rule.assumed_business_time(now) if args.at is None else _parse("--at", args.at, zone)]
    first = _parse("--from", args.first, zone)
    last = rule.assumed_business_time(now) if args.last is None else _parse("--to", args.last, zone)
    if last.timestamp() < rule.effective_period.shift(first, 0).timestamp():
        raise CommandError(f"--from is after {'--to' if args.last else 'the last whole period'}")
    return rule.effective_period.starts(first, last)


def _parse(option: str, text: str, zone: tzinfo) -> datetime:
    try:
        return (parse_end_of_range if option == "--to" else parse_time)(text, zone)
    except ValueError as error:
        raise CommandError(f"{option}: {error}") from None
