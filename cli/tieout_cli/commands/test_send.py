"""`tieout test-send`: exits 0 only if every channel took its notice."""

from argparse import ArgumentParser, Namespace

from tieout_cli.client import add_project_option, connect
from tieout_cli.listing import warn
from tieout_cli.outcome import FAILED, OK, CommandError, print_json
from tieout_cli.run_table import as_text


def add_arguments(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("destination", nargs="?", metavar="DESTINATION")
    what.add_argument("--job", help="each saved notification of this job")
    what.add_argument("--rule", help="the saved alert of this rule")
    parser.add_argument("--message", metavar="TEXT", help="a message template to try")
    parser.add_argument("--kind", help="whose test values to use: transfer (default), datamart, workflow or rule")
    add_project_option(parser)


def run(args: Namespace) -> int:
    client = connect(args)
    if args.destination:
        answer = client.post("test-send", destination=args.destination, message=args.message, kind=args.kind)
        warn(answer["warnings"])
    elif args.message or args.kind:
        raise CommandError("--message and --kind go with a DESTINATION; a saved job or rule has its own")
    else:
        answer = client.post(*(("jobs", args.job) if args.job else ("rules", args.rule)), "test-send")
    deliveries = answer.get("items", [answer])
    if args.json:
        print_json(answer)
    else:
        for each in deliveries:
            recipient = each["destination"] or each["user"]
            print(as_text(f"{each['status']}: {recipient} ({each['channel']}): {each['detail']}"))
    return OK if all(each["status"] == "delivered" for each in deliveries) else FAILED
