"""`tieout projects`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from tieout_cli.client import Client
from tieout_cli.listing import print_items
from tieout_cli.subcommands import Actions, report, run_action

run = run_action
_AUDIT_COLUMNS = ("at", "actor", "action", "section", "name", "fields")


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("list", "those that the token reaches", _list)
    actions.add_listing("audit", "the project's latest changes", _audit, _AUDIT_COLUMNS, limit=50)
    actions.add("delete", "delete an empty one", _delete, "name")


def _list(client: Client, args: Namespace) -> int:
    return print_items(args, client.every("/v1", "projects"), ["name", "timezone", "language"])


def _audit(client: Client, _args: Namespace) -> Iterable[Any]:
    return ({**entry, "fields": list(entry["changes"])} for entry in client.every("audit"))


def _delete(client: Client, args: Namespace) -> int:
    client.call("DELETE", "/v1", "projects", args.name)
    return report(args, {"deleted": args.name}, f"Deleted {args.name}.")
