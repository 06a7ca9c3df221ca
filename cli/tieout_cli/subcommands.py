"""Commands with actions of their own, such as `tieout rules list`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from tieout_cli.client import Client, add_project_option, connect
from tieout_cli.listing import print_items, print_object
from tieout_cli.outcome import OK, print_json

Action = Callable[[Client, Namespace], int]


class Actions:
    def __init__(self, parser: ArgumentParser) -> None:
        add_project_option(parser)
        self._actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(self, name: str, summary: str, action: Action | None, *positionals: str) -> ArgumentParser:
        parser: ArgumentParser = self._actions.add_parser(name, help=summary, description=summary)
        parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON alone")
        add_project_option(parser)
        for positional in positionals:
            parser.add_argument(positional, metavar=positional.upper())
        parser.set_defaults(action=action)
        return parser

    def add_object_actions(self, path: str, columns: list[str] | None) -> None:
        """Objects are created and changed with `apply`."""

        def delete(client: Client, args: Namespace) -> int:
            client.call("DELETE", path, args.name)
            return report(args, {"deleted": args.name}, f"Deleted {args.name}.")

        if columns:
            self.add(
                "list",
                "list them",
                lambda client, args: print_items(args, client.every(path, limit=200), ["name", *columns]),
            )
        self.add("show", "show one", lambda client, args: print_object(args, client.get(path, args.name)), "name")
        self.add("delete", "delete one that is not in use", delete, "name")


def run_action(args: Namespace) -> int:
    return int(args.action(connect(args), args))


def report(args: Namespace, document: Any, sentence: str, code: int = OK) -> int:
    if args.json:
        print_json(document)
    else:
        print(sentence)
    return code
