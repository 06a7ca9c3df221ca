"""`tieout deliveries`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from tieout_cli.client import Client
from tieout_cli.subcommands import Actions, report, run_action

run = run_action
_COLUMNS = ("id", "status", "channel", "destination", "user", "title", "detail")


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    listing = actions.add_listing("list", "the latest deliveries", _deliveries, _COLUMNS, limit=50)
    listing.add_argument("--failed", action="store_true", help="only what could not be delivered")
    actions.add_show("deliveries", "one, with its attempts", "id")
    actions.add("resend", "send one again", _resend, "id")


def _deliveries(client: Client, args: Namespace) -> Iterable[Any]:
    return client.every("deliveries", status="failed" if args.failed else None)


def _resend(client: Client, args: Namespace) -> int:
    return report(args, client.post("deliveries", args.id, "resend"), "It is on its way again.")
