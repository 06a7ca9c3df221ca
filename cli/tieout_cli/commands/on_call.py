"""`tieout on-call`."""

from argparse import ArgumentParser, Namespace

from tieout_cli.client import Client
from tieout_cli.listing import print_items
from tieout_cli.subcommands import Actions, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add_object_actions("on-call", ["users", "every", "starts"])
    now = actions.add("now", "who is on call now, and next", _now)
    now.add_argument("name", nargs="?", metavar="NAME", help="default: every rota")
    now.add_argument("--count", type=int, default=2, metavar="N", help="how many shifts to show")


def _now(client: Client, args: Namespace) -> int:
    names = [args.name] if args.name else [rota["name"] for rota in client.every("on-call")]
    shifts = [
        {"rota": name, **shift} for name in names for shift in client.every("on-call", name, "shifts", count=args.count)
    ]
    return print_items(args, shifts, ["rota", "user", "start", "end"])
