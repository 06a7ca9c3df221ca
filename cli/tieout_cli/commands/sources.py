"""`tieout sources`."""

from argparse import ArgumentParser, Namespace

from tieout_cli.client import Client
from tieout_cli.columns import aligned
from tieout_cli.outcome import ERROR
from tieout_cli.run_table import as_text
from tieout_cli.subcommands import Actions, report, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add_object_actions("sources", ["engine", "host", "database", "path"])
    actions.add("test", "connect and log in", _test, "name")
    actions.add("preview", "a query's columns and first rows", _preview, "name", "sql").add_argument(
        "--at", metavar="TIME"
    )


def _test(client: Client, args: Namespace) -> int:
    answer = client.post("sources", args.name, "test")
    if not answer["ok"]:
        return report(args, answer, as_text(answer["error"]), ERROR)
    return report(args, answer, as_text(f"Connected. The server's version is {answer['version']}."))


def _preview(client: Client, args: Namespace) -> int:
    answer = client.post("sources", args.name, "preview", sql=args.sql, business_time=args.at)
    if not answer["ok"]:
        return report(args, answer, as_text(answer["error"]), ERROR)
    heading = [f"{column['name']} ({column['kind']})" for column in answer["preview"]["columns"]]
    rows = [
        ["NULL" if cell is None else as_text(cell) for cell in row] for row in (heading, *answer["preview"]["rows"])
    ]
    return report(args, answer, "\n".join(aligned(rows)))
