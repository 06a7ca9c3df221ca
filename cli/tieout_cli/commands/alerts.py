"""`tieout alerts`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from tieout_cli.client import Client
from tieout_cli.subcommands import Actions, run_action

run = run_action
_COLUMNS = ("id", "rule", "state", "failed_count", "opened_at", "acknowledged_by")


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    listing = actions.add_listing("list", "the latest alerts", _alerts, _COLUMNS, limit=50)
    listing.add_argument("--open", action="store_true", help="only those that still fail")
    actions.add_show("alerts", "one, with its timeline", "id")


def _alerts(client: Client, args: Namespace) -> Iterable[Any]:
    return client.every("alerts", state="open" if args.open else None)
