"""`tieout rules`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import islice

from tieout_cli.client import Client
from tieout_cli.listing import print_items, print_object
from tieout_cli.outcome import ERROR, OK
from tieout_cli.subcommands import Actions, run_action

run = run_action
_FILTERS = ("engine", "source", "owner", "job", "tag", "state", "last_result")
_BATCH = 100


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    search = actions.add("list", "search them", _search)
    search.add_argument(
        "text", nargs="?", metavar="TEXT", help="words in the name, description, owner, tags or sources"
    )
    for name in _FILTERS:
        search.add_argument(f"--{name.replace('_', '-')}")
    actions.add("show", "show one", lambda client, args: print_object(args, client.get("rules", args.name)), "name")
    actions.add("runs", "its latest runs", _runs, "name").add_argument("--limit", type=int, default=20)
    actions.add("results", "its last seven days", _results, "name")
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


def _search(client: Client, args: Namespace) -> int:
    rules = client.every("rules", limit=200, q=args.text, **{name: getattr(args, name) for name in _FILTERS})
    return print_items(args, rules, ["name", "enabled", "last_result", "owner", "trigger"])


def _runs(client: Client, args: Namespace) -> int:
    runs = islice(client.every("rules", args.name, "runs"), max(args.limit, 0))
    return print_items(args, runs, ["id", "status", "business_time", "origin", "created_at"])


def _results(client: Client, args: Namespace) -> int:
    return print_items(
        args,
        client.every("rules", args.name, "results"),
        ["business_time", "status", "metric", "source", "target", "diff"],
    )


def _act(action: str, option: str | None, client: Client, args: Namespace) -> int:
    given = {option: getattr(args, option)} if option else {}
    results = [
        result
        for start in range(0, len(args.names), _BATCH)
        for result in client.post("rule-batches", action=action, names=args.names[start : start + _BATCH], **given)[
            "items"
        ]
    ]
    print_items(args, results, ["name", "ok", "detail"])
    return OK if all(result["ok"] for result in results) else ERROR
