"""`tieout users`."""

from argparse import ArgumentParser

from tieout_cli.commands.destinations import add_confirm_action
from tieout_cli.subcommands import Actions, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add_object_actions("users", ["email", "verified", "phone", "feishu"])
    add_confirm_action(actions, "users")
