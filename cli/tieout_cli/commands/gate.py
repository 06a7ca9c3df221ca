"""`tieout gate`: waits for a job run's gate."""

from argparse import ArgumentParser, Namespace
from typing import Any

from tieout_cli.client import Client, UnavailableError, add_project_option, connect, poll
from tieout_cli.outcome import exit_code
from tieout_cli.run_table import as_text
from tieout_cli.subcommands import report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB")
    parser.add_argument("run_id", metavar="RUN_ID")
    parser.add_argument("--attempt", type=int, metavar="N", help="default: the latest")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="give up after this long, with exit code 2")
    parser.add_argument("--release", metavar="REASON", help="open a blocked gate instead of waiting")
    add_project_option(parser)


def run(args: Namespace) -> int:
    client = connect(args)
    if args.release is not None:
        gate = client.post(
            "jobs", args.job, "runs", args.run_id, "gate", "release", reason=args.release, attempt=args.attempt
        )
    else:
        gate = wait_for_gate(client, args.job, args.run_id, args.attempt, args.timeout)
    return print_gate(args, args.run_id, gate)


def wait_for_gate(client: Client, job: str, run_id: str, attempt: int | None, seconds: float | None) -> Any:
    client.get("jobs", job, "runs", run_id, "gate", attempt=attempt)  # a wrong address is told at once

    def read() -> Any:
        try:
            return client.get("jobs", job, "runs", run_id, "gate", attempt=attempt)
        except UnavailableError as error:  # but an outage during a long wait is waited out
            return {"state": "pending", "attempt": attempt, "reasons": [str(error)]}

    return poll(read, lambda gate: gate["state"] != "pending", seconds)


def print_gate(args: Namespace, run_id: str, gate: Any) -> int:
    state = "still pending when the wait ended" if gate["state"] == "pending" else gate["state"]
    lines = [f"The gate of {args.job} run {run_id} is {state}.", *(f"  {reason}" for reason in gate["reasons"])]
    return report(
        args, {"job": args.job, "run_id": run_id, **gate}, "\n".join(map(as_text, lines)), exit_code([gate["state"]])
    )
