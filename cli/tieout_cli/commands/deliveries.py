"""`tieout deliveries`."""

from argparse import ArgumentParser, Namespace
from itertools import islice

from tieout_cli.client import Client
from tieout_cli.listing import print_items, print_object
from tieout_cli.subcommands import Actions, report, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    listing = actions.add("list", "the latest deliveries", _list)
    listing.add_argument("--failed", action="store_true", help="only what could not be delivered")
    listing.add_argument("--limit", type=int, default=50)
    actions.add(
        "show",
        "one, with its attempts",
        lambda client, args: print_object(args, client.get("deliveries", args.id)),
        "id",
    )
    actions.add("resend", "send one again", _resend, "id")


def _list(client: Client, args: Namespace) -> int:
    deliveries = islice(client.every("deliveries", status="failed" if args.failed else None), max(args.limit, 0))
    return print_items(args, deliveries, ["id", "status", "channel", "destination", "user", "title", "detail"])


def _resend(client: Client, args: Namespace) -> int:
    return report(args, client.post("deliveries", args.id, "resend"), "It is on its way again.")
