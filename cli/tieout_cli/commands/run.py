"""`tieout run`: starts a run of a saved rule."""

import os
from argparse import ArgumentParser, Namespace
from typing import Any

from tieout.checks.report import VERDICTS, RunReport
from tieout_cli.client import Client, add_project_option, connect, poll
from tieout_cli.outcome import OK, exit_code, print_json
from tieout_cli.run_table import print_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE")
    parser.add_argument("--at", metavar="TIME", help="the business time (default: the last whole period)")
    parser.add_argument("--trial", action="store_true", help="record the run, but neither alert nor gate")
    parser.add_argument("--wait", action="store_true", help="wait for the verdict, and print it")
    add_project_option(parser)


def run(args: Namespace) -> int:
    client = connect(args)
    runs = [start_run(client, args.rule, args.at, trial=args.trial)]
    if args.wait:
        runs = [wait_for_run(client, each["id"]) for each in runs]
    if args.json:
        print_json({"runs": runs})
    elif args.wait:
        print_runs([RunReport.model_validate(each) for each in runs])
    else:
        print(*(f"Started run {each['id']} of {each['rule']}, for {each['business_time']}." for each in runs), sep="\n")
    return exit_code(each["status"] for each in runs) if args.wait else OK


def start_run(client: Client, rule: str, business_time: str | None, *, trial: bool = False) -> Any:
    once = {"idempotency-key": os.urandom(16).hex()}
    body = {"business_time": business_time, "trial": trial}
    return client.call("POST", "rules", rule, "runs", body=body, headers=once, repeatable=True)


def wait_for_run(client: Client, run_id: str) -> Any:
    return poll(lambda: client.get("runs", run_id), lambda run: run["status"] in VERDICTS)
