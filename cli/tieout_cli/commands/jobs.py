"""`tieout jobs`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import islice
from typing import Any

from tieout_cli.client import Client
from tieout_cli.listing import print_items
from tieout_cli.subcommands import Actions, run_action

run = run_action
_SHOWN = 50


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("list", "search them", _search).add_argument("text", nargs="?", metavar="TEXT")
    actions.add_object_actions("jobs", None)
    actions.add(
        "runs",
        "its latest runs",
        lambda client, args: _print_runs(args, client.every("jobs", args.name, "runs")),
        "name",
    )
    actions.add(
        "blocked", "runs that a rule holds", lambda client, args: _print_runs(args, client.every("blocked-gates"))
    )
    actions.add("seen", "names reported lately that match no job", _seen)
    actions.add("rejected", "events from the bus that could not be used", _rejected)


def _search(client: Client, args: Namespace) -> int:
    return print_items(args, client.every("jobs", limit=200, q=args.text), ["name", "kind", "match", "description"])


def _print_runs(args: Namespace, runs: Iterable[Any]) -> int:
    rows = [{**run, **run["attempts"][0], "gate": run["attempts"][0]["gate"]["state"]} for run in islice(runs, _SHOWN)]
    return print_items(args, rows, ["job", "run_id", "attempt", "status", "gate", "business_time", "ended_at"])


def _seen(client: Client, args: Namespace) -> int:
    return print_items(args, client.every("seen-jobs"), ["system", "name", "seen_at"])


def _rejected(client: Client, args: Namespace) -> int:
    return print_items(args, islice(client.every("rejected-events"), _SHOWN), ["at", "source", "claimed", "reason"])
