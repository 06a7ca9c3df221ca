"""Runs checks side by side, in worker processes: reading and comparing are both bound by the interpreter."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import Counter
from collections.abc import MutableSequence, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from threading import Thread
from typing import Any

from tieout.checks.compare import compare
from tieout.checks.failure import CheckError
from tieout.checks.reading import failed_to_read, read_side
from tieout.checks.report import Findings
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Rule, Side
from tieout.engines.registry import connection_class
from tieout.engines.source import Source
from tieout_cli.check_progress import ProgressLine

_MOST_WORKERS = 32
_STOP = 0  # the place of the flag in the shared counters; a count of rows for each side follows


@dataclass
class Check:
    name: str
    rule: Rule
    sources: dict[str, Source]
    business_time: datetime
    zone: tzinfo
    stem: Path
    writes_csv: bool

    def path(self, part: str) -> Path:
        return self.stem.with_suffix(f".{part}")


def run_checks(checks: Sequence[Check]) -> dict[str, Findings]:
    """On Ctrl-C or SIGTERM, stops the running queries on their servers before it lets the interruption through."""
    sources = {name: source for check in checks for name, source in check.sources.items()}
    for source in sources.values():
        connection_class(source.engine)  # imported once, for all workers
    Manifest.model_rebuild()
    Findings.model_rebuild()
    gc.freeze()
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    counters = context.RawArray("q", 1 + 2 * len(checks))
    workers = min(2 * len(checks), sum(source.max_concurrent_queries for source in sources.values()), _MOST_WORKERS)
    progress = ProgressLine(len(checks))
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ProcessPoolExecutor(workers, context, _start_worker, (checks, counters)) as pool:
        try:
            dispatcher = _Dispatcher(checks, pool, workers)
            while len(dispatcher.findings) < len(checks):
                dispatcher.step()
                progress.show(len(dispatcher.findings), sum(counters))
            return dispatcher.findings
        finally:
            counters[_STOP] = 1
            progress.clear()
            signal.signal(signal.SIGTERM, previous_handler)


class _Dispatcher:
    """Starts a query only when its source has room and a worker is free, so that waiting never counts against it."""

    def __init__(self, checks: Sequence[Check], pool: ProcessPoolExecutor, workers: int) -> None:
        self.findings: dict[str, Findings] = {}
        self._checks, self._pool, self._workers = checks, pool, workers
        self._waiting = [(number, side) for number in range(len(checks)) for side in SIDES]
        self._running: dict[Future[Any], tuple[int, Side | None]] = {}
        self._busy: Counter[str] = Counter()
        self._read: dict[int, dict[Side, Manifest | str]] = {number: {} for number in range(len(checks))}

    def step(self) -> None:
        self._start_queries()
        for future in wait(self._running, timeout=0.2, return_when=FIRST_COMPLETED).done:
            number, side = self._running.pop(future)
            if side is None:
                self.findings[self._checks[number].name] = future.result()
                continue
            self._busy[self._checks[number].rule.query(side).use] -= 1
            self._read[number][side] = future.result()
            if len(self._read[number]) == len(SIDES):
                self._running[self._pool.submit(_conclude, number, self._read.pop(number))] = (number, None)

    def _start_queries(self) -> None:
        for number, side in list(self._waiting):
            if len(self._running) >= self._workers:
                return
            use = self._checks[number].rule.query(side).use
            if self._busy[use] < self._checks[number].sources[use].max_concurrent_queries:
                self._busy[use] += 1
                self._waiting.remove((number, side))
                self._running[self._pool.submit(_read, number, side)] = (number, side)


# What follows runs in the workers.
_checks: Sequence[Check]
_counters: MutableSequence[int]


def _start_worker(checks: Sequence[Check], counters: MutableSequence[int]) -> None:
    global _checks, _counters
    _checks, _counters = checks, counters
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_IGN)  # the parent says when to stop
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read(number: int, side: Side) -> Manifest | str:
    check = _checks[number]
    source = check.sources[check.rule.query(side).use]
    if source.password and source.password.text is None:
        return "`tieout check` uses no AWS, so it cannot read a stored secret; give the password as {env: NAME}"

    def report(rows: int) -> None:
        _counters[1 + 2 * number + SIDES.index(side)] = rows
        if _counters[_STOP]:
            raise CheckError("interrupted")

    try:
        with check.path(side).open("wb") as out:
            return read_side(check.rule, side, source, check.business_time, out, report)
    except (CheckError, OSError) as error:
        return str(error)


def _conclude(number: int, read: dict[Side, Manifest | str]) -> Findings:
    check = _checks[number]
    source, target = read["source"], read["target"]
    try:
        if isinstance(source, str) or isinstance(target, str):
            return failed_to_read({side: each for side, each in read.items() if isinstance(each, str)}, check.rule)
        with (
            check.path("source").open("rb") as source_rows,
            check.path("target").open("rb") as target_rows,
            check.path("csv").open("w", encoding="utf-8", newline="") if check.writes_csv else nullcontext() as csv,
        ):
            return compare(check.rule, (source, source_rows), (target, target_rows), check.zone, csv)
    except Exception as error:  # a full disk, say: the other rules may still get their verdicts
        return Findings(status="error", error=f"cannot compare: {type(error).__name__}: {error}")
    finally:
        for side in SIDES:
            check.path(side).unlink(missing_ok=True)
