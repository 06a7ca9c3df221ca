"""`tieout demo`: a job loads bad data and is held; the data is fixed, and the rerun goes through."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from tieout_cli.outcome import OK, needing_local_extra, print_json


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace) -> int:
    with needing_local_extra():
        import ministack  # noqa: F401

        from tieout_cli.local.story import play_story
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the stack is stopped then too
    with TemporaryDirectory(prefix="tieout-demo-") as folder, redirect_stdout(sys.stderr if args.json else sys.stdout):
        events = play_story(Path(folder))
    if args.json:
        print_json(events)
    return OK
