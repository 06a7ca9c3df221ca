"""`tieout ack`: silences an alert for a while."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from tieout_cli.client import add_project_option, connect
from tieout_cli.subcommands import report


def _minutes(text: str) -> int:
    match = re.fullmatch(r"(?:([0-9]+)h)?(?:([0-9]+)(?:m|min)?)?", text.lower().replace(" ", ""))
    if not (match and any(match.groups())):
        raise ArgumentTypeError("write a duration like 30m, 2h or 1h30m")
    return int(match[1] or 0) * 60 + int(match[2] or 0)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("alert", metavar="ALERT_ID")
    parser.add_argument(
        "--for", dest="minutes", type=_minutes, default=60, metavar="DURATION", help="up to 23h59m (default: 1h)"
    )
    add_project_option(parser)


def run(args: Namespace) -> int:
    alert = connect(args).post("alerts", args.alert, "ack", minutes=args.minutes)
    return report(args, alert, f"{alert['rule']} is silent until {alert['acknowledged_until']}.")
