"""`tieout alerts`."""

from argparse import ArgumentParser, Namespace
from itertools import islice

from tieout_cli.client import Client
from tieout_cli.listing import print_items, print_object
from tieout_cli.subcommands import Actions, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    listing = actions.add("list", "the latest alerts", _list)
    listing.add_argument("--open", action="store_true", help="only those that still fail")
    listing.add_argument("--limit", type=int, default=50)
    actions.add(
        "show", "one, with its timeline", lambda client, args: print_object(args, client.get("alerts", args.id)), "id"
    )


def _list(client: Client, args: Namespace) -> int:
    alerts = islice(client.every("alerts", state="open" if args.open else None), max(args.limit, 0))
    return print_items(args, alerts, ["id", "rule", "state", "failed_count", "opened_at", "acknowledged_by"])
