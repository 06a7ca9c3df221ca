"""`tieout apply`: makes a project match a file."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tieout.config.problems import InvalidInput, Problem
from tieout.config.project import NOUNS, parse_project
from tieout_cli.client import Client, RefusedError, add_project_option, connect
from tieout_cli.config_file import ConfigFile
from tieout_cli.listing import warn
from tieout_cli.outcome import OK, CommandError, print_json

_SIGNS = {"create": "+", "update": "~", "delete": "-"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a project's config file")
    parser.add_argument("--dry-run", action="store_true", help="show the plan, and change nothing")
    parser.add_argument("--prune", action="store_true", help="also delete what the file does not have")
    add_project_option(parser)


def run(args: Namespace) -> int:
    file = ConfigFile(args.file)
    with file.locating_problems():
        if file.unset_variables:
            raise InvalidInput(file.unset_variables)
        parse_project(file.data)
        named = file.data.get("project")
        if named and getattr(args, "project", named) != named:
            raise CommandError(f"--project is {args.project}, but the file is for the project {named}")
        client = connect(args, named)
        changes, warnings = apply_document(client, file.data, dry_run=args.dry_run, prune=args.prune)
    warn(file.describe(warnings).splitlines())
    if args.json:
        print_json(
            {
                "project": client.project,
                "dry_run": args.dry_run,
                "changes": changes,
                "warnings": list(map(str, warnings)),
            }
        )
        return OK
    for change in changes:
        fields = f" ({', '.join(change['fields'])})" if change["fields"] else ""
        print(f"{_SIGNS[change['action']]} {NOUNS.get(change['section'], 'project')} {change['name']}{fields}")
    counts = {action: sum(change["action"] == action for change in changes) for action in _SIGNS}
    summary = ", ".join(
        f"{count} to {action}" if args.dry_run else f"{count} {action}d" for action, count in counts.items() if count
    )
    print(f"Project {client.project}: {summary or 'no changes'}{' (dry run)' if args.dry_run else ''}.")
    return OK


def apply_document(
    client: Client, document: Any, *, dry_run: bool = False, prune: bool = False
) -> tuple[list[Any], list[Problem]]:
    """Each request validates the whole file and writes for as long as it may. The next takes up what is left."""
    changes: list[Any] = []
    while True:
        try:
            answer = client.call(
                "POST", "apply", query={"dry_run": dry_run, "prune": prune}, body=document, repeatable=True
            )
        except RefusedError as error:
            raise InvalidInput(error.problems) if error.problems else error from None
        changes += answer["changes"]
        if not answer["remaining"]:
            return changes, [Problem(tuple(each["path"]), each["message"]) for each in answer["warnings"]]
        print(f"{len(changes):,} saved, {answer['remaining']:,} to go", file=sys.stderr)
