"""Commands with actions of their own, such as `tieout rules list`."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from tieout_cli.client import LARGEST_PAGE, Client, RefusedError, add_project_option, connect
from tieout_cli.listing import print_items, print_object, warn
from tieout_cli.outcome import OK, print_json

Action = Callable[[Client, Namespace], int]
Read = Callable[[Client, Namespace], Iterable[Any]]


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

    def add_listing(
        self, name: str, summary: str, read: Read, columns: Sequence[str], *positionals: str, limit: int | None = None
    ) -> ArgumentParser:
        """A list never ends early, or is empty for a mistyped project, without saying so."""

        def print_listing(client: Client, args: Namespace) -> int:
            items = iter(read(client, args))
            shown = list(islice(items, args.limit))
            print_items(args, shown, columns)
            if next(items, None):
                warn([f"these are the first {len(shown)}; raise --limit for more"])
            elif not shown:
                _warn_of_unknown_project(client)
            return OK

        parser = self.add(name, summary, print_listing, *positionals)
        parser.add_argument("--limit", type=_count, default=limit, metavar="N", help=f"default: {limit or 'all'}")
        return parser

    def add_show(self, path: str, summary: str, key: str) -> None:
        self.add("show", summary, lambda client, args: print_object(args, client.get(path, getattr(args, key))), key)

    def add_object_actions(self, path: str, columns: list[str] | None) -> None:
        """Objects are created and changed with `apply`."""

        def delete(client: Client, args: Namespace) -> int:
            client.call("DELETE", path, args.name)
            return report(args, {"deleted": args.name}, f"Deleted {args.name}.")

        def read(client: Client, _args: Namespace) -> Iterable[Any]:
            return client.every(path, limit=LARGEST_PAGE)

        if columns:
            self.add_listing("list", "list them", read, ["name", *columns])
        self.add_show(path, "show one", "name")
        self.add("delete", "delete one that is not in use", delete, "name")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError("must be a whole number")
    return int(text)


def _warn_of_unknown_project(client: Client) -> None:
    try:
        client.get()
    except RefusedError as error:
        warn([str(error)])


def run_action(args: Namespace) -> int:
    return int(args.action(connect(args), args))


def report(args: Namespace, document: Any, sentence: str, code: int = OK) -> int:
    if args.json:
        print_json(document)
    else:
        print(sentence)
    return code
