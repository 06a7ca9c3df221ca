"""`tieout local`: the real application on loopback."""

import os
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from ipaddress import ip_network
from pathlib import Path
from shlex import quote, split

from tieout_cli.outcome import OK, CommandError, needing_local_extra, print_json
from tieout_cli.run_table import as_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["inbox"], help="print the mail, SMS and calls that it has sent")
    parser.add_argument("--port", type=int, default=4566, metavar="N", help="0 for any free one (default: 4566)")
    parser.add_argument("--state", type=Path, metavar="DIR", help="where its data is kept (default: .tieout)")
    parser.add_argument(
        "--allow", action="append", type=ip_network, default=[], metavar="CIDR", help="a private range for destinations"
    )


def run(args: Namespace) -> int:
    return _print_inbox(args) if args.action else _serve(args)


def _serve(args: Namespace) -> int:
    with needing_local_extra():
        import ministack  # noqa: F401

        from tieout_cli.local.stack import local_stack
    state, stopping = args.state or Path(".tieout"), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # also while stopping, which must not be cut short
        signal.signal(number, lambda *_: stopping.set())
    with local_stack(state, args.port, [str(each) for each in args.allow]) as stack:
        if args.json:
            print_json({"url": stack.url, "env": str(state / "env")})
        else:
            print(f"Tieout is ready at {stack.url}")
            print(f"In another shell:  . {quote(str(state.resolve() / 'env'))}")
            print("Ctrl-C stops it, and keeps its data.")
        sys.stdout.flush()
        while not stopping.wait(0.5):
            if not stack.is_running():
                raise CommandError(f"the emulator stopped by itself; see {state / 'log'}")
    return OK


def _print_inbox(args: Namespace) -> int:
    from tieout_cli.local.inbox import read_inbox

    state = args.state or Path(os.environ.get("TIEOUT_STATE", ".tieout"))
    if not (state / "env").is_file():
        raise CommandError(f"no local stack is running with its state in {state}; name its folder with --state")
    settings = dict(word.split("=", 1) for word in split((state / "env").read_text()) if "=" in word)
    messages = read_inbox(state, settings["AWS_ENDPOINT_URL"])
    if args.json:
        print_json({"items": messages})
        return OK
    for message in messages:
        print(f"── {message['channel']} to {message['to']}", *map(as_text, message["text"].splitlines()), "", sep="\n")
    if not messages:
        print("Nothing has been sent.")
    return OK
