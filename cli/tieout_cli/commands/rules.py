"""`tieout rules`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial
from typing import Any

from tieout_cli.client import LARGEST_PAGE, Client
from tieout_cli.listing import print_items
from tieout_cli.outcome import ERROR, OK
from tieout_cli.subcommands import Actions, run_action

run = run_action
_FILTERS = ("engine", "source", "owner", "job", "tag", "state", "last_result")
_RULE_COLUMNS = ("name", "enabled", "last_result", "owner", "trigger")
_RUN_COLUMNS = ("id", "status", "business_time", "origin", "created_at")
_RESULT_COLUMNS = ("business_time", "status", "metric", "source", "target", "diff")
_BATCH = 100


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    search = actions.add_listing("list", "search them", _search, _RULE_COLUMNS)
    search.add_argument(
        "text", nargs="?", metavar="TEXT", help="words in the name, description, owner, tags or sources"
    )
    for name in _FILTERS:
        search.add_argument(f"--{name.replace('_', '-')}")
    actions.add_show("rules", "show one", "name")
    actions.add_listing("runs", "its latest runs", partial(_of_rule, "runs"), _RUN_COLUMNS, "name", limit=20)
    actions.add_listing("results", "its last seven days", partial(_of_rule, "results"), _RESULT_COLUMNS, "name")
    for action, summary, option in (
        ("enable", "let them run", None),
        ("disable", "stop their runs and repeats", None),
        ("delete", "delete them", None),
        ("transfer", "give them another owner", "owner"),
        ("link", "run them when a job ends", "job"),
        ("unlink", "no longer run them when a job ends", "job"),
    ):
        batch = actions.add(action, summary, partial(_act, action, option))
        batch.add_argument("names", nargs="+", metavar="NAME")
        if option:
            batch.add_argument(f"--{option}", required=True)


def _search(client: Client, args: Namespace) -> Iterable[Any]:
    return client.every("rules", limit=LARGEST_PAGE, q=args.text, **{name: getattr(args, name) for name in _FILTERS})


def _of_rule(part: str, client: Client, args: Namespace) -> Iterable[Any]:
    return client.every("rules", args.name, part)


def _act(action: str, option: str | None, client: Client, args: Namespace) -> int:
    given, results = {option: getattr(args, option)} if option else {}, []
    for start in range(0, len(args.names), _BATCH):
        names = args.names[start : start + _BATCH]
        results += client.post("rule-batches", action=action, names=names, **given)["items"]
    print_items(args, results, ["name", "ok", "detail"])
    return OK if all(result["ok"] for result in results) else ERROR
