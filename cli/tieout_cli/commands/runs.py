"""`tieout runs`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import httpx

from tieout.checks.report import RunReport
from tieout_cli.client import Client
from tieout_cli.outcome import OK, CommandError, print_json
from tieout_cli.run_table import print_runs
from tieout_cli.subcommands import Actions, report, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    actions = Actions(parser)
    actions.add("show", "print a run as `check` does", _show, "id")
    actions.add("csv", "download every difference of a failed run", _download, "id", "file")


def _show(client: Client, args: Namespace) -> int:
    run = client.get("runs", args.id)
    if args.json:
        print_json(run)
    else:
        print_runs([RunReport.model_validate(run)])
    return OK


def _download(client: Client, args: Namespace) -> int:
    url = client.get("runs", args.id, "differences.csv")
    try:
        with httpx.stream("GET", url, trust_env=client.http.trust_env) as reply:
            if not reply.is_success:
                raise CommandError(f"the download was refused with HTTP {reply.status_code}")
            with Path(args.file).open("wb") as file:
                file.writelines(reply.iter_bytes())
    except (OSError, httpx.HTTPError) as error:
        raise CommandError(f"cannot download to {args.file}: {error}") from None
    return report(args, {"file": args.file}, f"Wrote {args.file}.")
