"""`tieout doctor`: is the deployment keeping up, and has it given anything up?"""

from argparse import ArgumentParser, Namespace

from tieout_cli.aws_stack import add_stack_option, reporting_aws_errors
from tieout_cli.listing import print_items
from tieout_cli.outcome import FAILED, OK


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--redrive", action="store_true", help="send dead letters back to their queues")
    add_stack_option(parser)


def run(args: Namespace) -> int:
    with reporting_aws_errors():
        from tieout_cli.health import Checkup

        findings = Checkup(args.stack).findings(redrive=args.redrive)
    print_items(args, [each._asdict() for each in findings], ["check", "ok", "detail"])
    return OK if all(each.ok for each in findings) else FAILED
