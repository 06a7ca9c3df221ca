"""Prints what the API answered, for people or, with --json, for programs."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from tieout.engines.columns import clip
from tieout_cli.columns import aligned
from tieout_cli.outcome import OK, print_json
from tieout_cli.run_table import as_text

_WIDEST_CELL = 120


def as_yaml(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=120)


def print_object(args: Namespace, document: object) -> int:
    if args.json:
        print_json(document)
    else:
        print(as_yaml(document), end="")
    return OK


def print_items(args: Namespace, items: Iterable[dict[str, Any]], columns: Sequence[str]) -> int:
    items = list(items)
    if args.json:
        print_json({"items": items})
    elif items:
        heading = [name.replace("_", " ") for name in columns]
        rows = ([_cell(item.get(name)) for name in columns] for item in items)
        print(*aligned([heading, *rows]), sep="\n")
    else:
        print("There are none.")
    return OK


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"warning: {as_text(message)}", file=sys.stderr)


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, dict):
        return " ".join(f"{name}={_cell(each)}" for name, each in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else as_text(clip(str(value), _WIDEST_CELL))
