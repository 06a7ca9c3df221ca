"""`tieout destinations`."""

from argparse import ArgumentParser, Namespace

from tieout_cli.client import Client
from tieout_cli.subcommands import Actions, report, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add_object_actions("destinations", ["type", "format", "address", "verified", "description"])
    add_confirm_action(actions, "destinations")


def add_confirm_action(actions: Actions, path: str) -> None:
    def confirm(client: Client, args: Namespace) -> int:
        return report(
            args, client.post(path, args.name, "confirm"), "A new link is on its way, and the old one is void."
        )

    actions.add("confirm", "send the confirmation link again", confirm, "name")
