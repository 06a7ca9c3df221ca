"""Finds the command, and imports it alone: start-up is most of a small check's time."""

import argparse
import gc
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from tieout_cli.outcome import ERROR, CommandError, print_json

COMMANDS = {
    "check": "run a file's rules here and now: no AWS, no alerts",
    "init": "write a rule for each table of two databases",
    "demo": "play the whole story on a throw-away local stack",
    "local": "serve the application on loopback",
    "console": "sign in to the web console",
    "apply": "make a project match a file",
    "export": "print a project as a file",
    "run": "start a run of a saved rule",
    "test-send": "send a test notification through its real channel",
    "job": "run a command as a job, and wait for its gate",
    "gate": "wait for a job run's gate, or release it",
    "ack": "acknowledge an alert",
    "rules": "search and manage rules",
    "runs": "show a run, or download its differences",
    "sources": "list, test and preview sources",
    "destinations": "list and confirm destinations",
    "jobs": "list jobs, their runs and blocked gates",
    "users": "list users",
    "on-call": "list rotas, and who is on call",
    "alerts": "list alerts, and show their timelines",
    "deliveries": "list and resend deliveries",
    "projects": "list projects, and their audit logs",
    "tokens": "make and revoke tokens",
    "doctor": "check the deployment's health, and redrive dead letters",
}
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CommandError(f"{message}\n{self.format_usage().strip()}")


def _parser(arguments: list[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="tieout", description="Data checks and job notifications.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if arguments[:1] == [name]:
            module = import_module(f"tieout_cli.commands.{name.replace('-', '_')}")
            command.add_argument("--json", action="store_true", help="print JSON, and nothing else, on standard output")
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(100_000)  # importing makes many objects and no garbage
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale: data may hold any character
    try:
        args = _parser(arguments).parse_args(arguments)
        return int(args.run(args))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except CommandError as error:
        message = str(error)
    except Exception as error:  # Python's own exit code, 1, would read as "the data differs"
        message = f"unexpected {type(error).__name__}: {error}"
    print(f"tieout: {message}", file=sys.stderr)
    if "--json" in arguments:
        print_json({"error": message})
    return ERROR
