"""`tieout export`: a project as a config file. Its secrets are placeholders, which keep the stored values."""

from argparse import ArgumentParser, Namespace

from tieout_cli.client import add_project_option, connect
from tieout_cli.listing import print_object


def add_arguments(parser: ArgumentParser) -> None:
    add_project_option(parser)


def run(args: Namespace) -> int:
    return print_object(args, connect(args).get("export"))
