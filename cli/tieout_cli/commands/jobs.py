"""`tieout jobs`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from tieout_cli.client import LARGEST_PAGE, Client
from tieout_cli.subcommands import Actions, run_action

run = run_action
_RUN_COLUMNS = ("job", "run_id", "attempt", "status", "gate", "business_time", "ended_at")
_REJECTION_COLUMNS = ("at", "source", "claimed", "reason")


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    search = actions.add_listing("list", "search them", _search, ("name", "kind", "match", "description"))
    search.add_argument("text", nargs="?", metavar="TEXT")
    actions.add_object_actions("jobs", None)
    actions.add_listing("runs", "its latest runs", _runs, _RUN_COLUMNS, "name", limit=50)
    actions.add_listing("blocked", "runs that a rule holds", _blocked, _RUN_COLUMNS)
    actions.add_listing("seen", "names reported lately that match no job", _seen, ("system", "name", "seen_at"))
    actions.add_listing("rejected", "bus events that could not be used", _rejected, _REJECTION_COLUMNS, limit=50)


def _search(client: Client, args: Namespace) -> Iterable[Any]:
    return client.every("jobs", limit=LARGEST_PAGE, q=args.text)


def _runs(client: Client, args: Namespace) -> Iterable[Any]:
    return map(_with_latest_attempt, client.every("jobs", args.name, "runs"))


def _blocked(client: Client, _args: Namespace) -> Iterable[Any]:
    return map(_with_latest_attempt, client.every("blocked-gates"))


def _with_latest_attempt(run: Any) -> dict[str, Any]:
    latest = run["attempts"][0]
    return {**run, **latest, "gate": latest["gate"]["state"]}


def _seen(client: Client, _args: Namespace) -> Iterable[Any]:
    return client.every("seen-jobs")


def _rejected(client: Client, _args: Namespace) -> Iterable[Any]:
    return client.every("rejected-events")
