"""The worker processes of `check`."""

import multiprocessing
import os
import signal
import sys
from collections.abc import MutableSequence, Sequence
from concurrent.futures import ProcessPoolExecutor
from threading import Thread
from typing import Any

from tieout_cli.check_worker import Check, share


def start_processes(
    checks: Sequence[Check], counters: list[int], workers: int
) -> tuple[ProcessPoolExecutor, MutableSequence[int]]:
    """Also returns the counters, in memory that all of them share."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    shared = context.RawArray("q", counters)
    return ProcessPoolExecutor(workers, context, _start_worker, (checks, shared)), shared


def _start_worker(checks: Sequence[Check], counters: MutableSequence[int]) -> None:
    share(checks, counters)
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_IGN)  # the parent says when to stop
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
