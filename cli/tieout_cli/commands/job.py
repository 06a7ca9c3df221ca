"""`tieout job run`: reports a command's start and end as a new attempt, then waits for its gate."""

import os
import signal
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from tieout_cli.client import Client
from tieout_cli.commands.gate import print_gate, wait_for_gate
from tieout_cli.outcome import CommandError
from tieout_cli.subcommands import Actions, run_action

run = run_action


def add_arguments(parser: ArgumentParser) -> None:
    action = Actions(parser).add("run", "run `-- COMMAND...` as the job, then wait for its gate", _run_job, "job")
    action.add_argument("--run-id", metavar="ID", help="default: a new one")
    action.add_argument("--at", metavar="TIME", help="the business time of the data that the command writes")
    action.add_argument("--timeout", type=float, metavar="SECONDS", help="how long to wait for the gate")
    action.add_argument("command_line", nargs="+", metavar="COMMAND")


def _run_job(client: Client, args: Namespace) -> int:
    run_id = args.run_id or f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(3).hex()}"
    # A number of its own, so that neither a wrong clock nor an attempt that never ended can give it an old answer.
    attempt = (client.get("jobs", args.job, "runs", run_id, "gate")["attempt"] or 0) + 1

    def tell(status: str, error: str | None = None) -> None:
        event = {
            "job": args.job,
            "run_id": run_id,
            "attempt": attempt,
            "status": status,
            "business_time": args.at,
            "error": error,
        }
        client.call("POST", "job-events", body=event, repeatable=True)

    tell("started")
    try:
        status, error = _execute(args.command_line, quiet=args.json)
    except OSError as failure:
        tell("failed", message := f"cannot run {args.command_line[0]}: {failure.strerror}")
        raise CommandError(message) from None
    tell(status, error)
    return print_gate(args, run_id, wait_for_gate(client, args.job, run_id, attempt, args.timeout))


def _execute(command: list[str], *, quiet: bool) -> tuple[str, str | None]:
    """The error names the program alone, since its arguments may hold secrets."""
    stopped = []
    with subprocess.Popen(command, stdout=sys.stderr if quiet else None) as process:

        def pass_on(number: int, _frame: object) -> None:
            stopped.append(number)
            process.send_signal(number)

        handlers = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
        code = process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if stopped:
        return "canceled", None
    how = f"exited with code {code}" if code > 0 else f"was killed by signal {-code}"
    return ("failed", f"{command[0]} {how}") if code else ("succeeded", None)
