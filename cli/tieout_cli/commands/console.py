"""`tieout console`: a one-time link that signs a browser in with this token's role."""

import sys
import webbrowser
from argparse import ArgumentParser, Namespace

from tieout_cli.client import add_project_option, connect
from tieout_cli.outcome import OK, print_json


def add_arguments(parser: ArgumentParser) -> None:
    add_project_option(parser)


def run(args: Namespace) -> int:
    client = connect(args)
    link = client.post("/v1", "sign-in-links", project=client.project)
    if args.json:
        print_json(link)
        return OK
    print(link["url"], flush=True)
    if sys.stdout.isatty():
        print("This link works once, for 15 minutes.", file=sys.stderr)
        webbrowser.open(link["url"])
    return OK
