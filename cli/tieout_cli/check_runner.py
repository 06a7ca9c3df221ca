"""Runs checks side by side, within each source's limit."""

import codecs
import gc
import signal
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, MutableSequence, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from math import ceil
from typing import Any

from tieout.checks.partitions import Extents
from tieout.checks.report import Findings
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Side
from tieout.engines.sql_guard import check_read_only
from tieout_cli import check_worker
from tieout_cli.check_worker import STOP, Check, Outcome, Query
from tieout_cli.progress import ProgressLine

_MOST_WORKERS = 32
_MOST_QUERIES_A_TURN = 25
_ROWS_WORTH_TWO_WORKERS = 20_000
_TICK_SECONDS = 0.2


def run_checks(checks: Sequence[Check], clock: Callable[[], float] = time.monotonic) -> list[Findings]:
    """On Ctrl-C or SIGTERM, stops the running queries on their servers before it lets the interruption through."""
    sources = {name: source for check in checks for name, source in check.sources.items()}
    for source in sources.values():
        check_read_only("SELECT 1", source.engine)  # imports its driver and builds its lexer once, for all workers
    codecs.lookup("idna")  # and what every connection would import
    Manifest.model_rebuild()
    Findings.model_rebuild()
    gc.freeze()
    limits = {name: source.max_concurrent_queries for name, source in sources.items()}
    workers = min(2 * len(checks), sum(limits.values()), _MOST_WORKERS)
    progress, (pool, counters) = ProgressLine("Checking", len(checks)), _pool_and_counters(checks, workers)
    previous_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    with pool:
        try:
            dispatcher = _Dispatcher(checks, pool, workers, limits, clock, progress.say)
            while len(dispatcher.findings) < len(checks):
                dispatcher.step()
                resting = f"{len(dispatcher.rechecks_due)} waiting to recheck" if dispatcher.rechecks_due else ""
                progress.show(len(dispatcher.findings), resting, f"{sum(counters[:]):,} rows read")
            return [dispatcher.findings[number] for number in range(len(checks))]
        finally:
            counters[STOP] = 1
            progress.clear()
            signal.signal(signal.SIGTERM, previous_handler)


def _pool_and_counters(checks: Sequence[Check], workers: int) -> tuple[Executor, MutableSequence[int]]:
    """Reading and comparing are bound by the interpreter, but a single row does not repay starting a process."""
    counters = [0] * (1 + 2 * len(checks))
    if len(checks) == 1 and not checks[0].rule.dimensions:
        check_worker.share(checks, counters)
        return ThreadPoolExecutor(workers), counters
    from tieout_cli.check_processes import start_processes

    return start_processes(checks, counters, workers)


class _Dispatcher:
    """Starts a query only when its source has room and a worker is free, so that waiting never counts against it."""

    def __init__(
        self,
        checks: Sequence[Check],
        pool: Executor,
        workers: int,
        limits: dict[str, int],
        clock: Callable[[], float],
        say: Callable[[str], None],
    ) -> None:
        self.findings: dict[int, Findings] = {}
        self.rechecks_due: dict[int, float] = {}
        self._checks, self._pool, self._workers, self._limits = checks, pool, workers, limits
        self._clock, self._say = clock, say
        self._waiting: dict[str, deque[Query]] = defaultdict(deque)
        self._running: dict[Future[Any], Callable[[Any], None]] = {}  # each with what takes its result
        self._read: dict[int, dict[Side, Outcome]] = defaultdict(dict)
        self._busy: Counter[str] = Counter()
        self._rechecks: Counter[int] = Counter()
        for number in range(len(checks)):
            self._enqueue(number)

    def step(self) -> None:
        for number in [number for number, due in self.rechecks_due.items() if due <= self._clock()]:
            del self.rechecks_due[number]
            self._enqueue(number)
        self._start_queries()
        if not self._running:
            time.sleep(_TICK_SECONDS)
        for future in wait(self._running, _TICK_SECONDS, FIRST_COMPLETED).done:
            self._running.pop(future)(future.result())

    def _enqueue(self, number: int) -> None:
        for side in SIDES:
            self._waiting[self._checks[number].rule.query(side).use].append((number, side))

    def _start_queries(self) -> None:
        while len(self._running) < self._workers:
            ready = [use for use, queries in self._waiting.items() if queries and self._busy[use] < self._limits[use]]
            if not ready:
                return
            use = min(ready, key=lambda use: self._waiting[use][0])
            self._busy[use] += 1
            # Turns shrink towards the end, so that the source's connections finish together.
            share = ceil(len(self._waiting[use]) / self._limits[use])
            turn = [self._waiting[use].popleft() for _ in range(min(share, _MOST_QUERIES_A_TURN))]
            self._running[self._pool.submit(check_worker.read_in_turn, turn)] = partial(self._take_sides, use, turn)

    def _take_sides(self, use: str, turn: list[Query], outcomes: list[Outcome]) -> None:
        self._busy[use] -= 1
        self._waiting[use].extendleft(reversed(turn[len(outcomes) :]))
        for (number, side), outcome in zip(turn, outcomes, strict=False):
            self._read[number][side] = outcome
            if len(self._read[number]) == len(SIDES):
                self._start_comparing(number)

    def _start_comparing(self, number: int) -> None:
        manifests = {side: each for side, each in self._read[number].items() if isinstance(each, Manifest)}
        if sum(each.rows >= _ROWS_WORTH_TWO_WORKERS for each in manifests.values()) < len(SIDES):
            self._conclude(number, {})
            return
        dealt: dict[Side, Extents | None] = {}

        def take_dealt(side: Side, extents: Extents | None) -> None:
            dealt[side] = extents
            if len(dealt) == len(SIDES):
                self._conclude(number, dealt)

        for side in SIDES:
            dealing = self._pool.submit(check_worker.deal_side, number, side, manifests)
            self._running[dealing] = partial(take_dealt, side)

    def _conclude(self, number: int, dealt: dict[Side, Extents | None]) -> None:
        comparison = self._pool.submit(check_worker.conclude, number, self._read.pop(number), dealt)
        self._running[comparison] = partial(self._take_findings, number)

    def _take_findings(self, number: int, findings: Findings) -> None:
        check = self._checks[number]
        recheck = check.rule.recheck
        if findings.status != "failed" or recheck is None or self._rechecks[number] == recheck.times:
            self.findings[number] = findings
            return
        self._rechecks[number] += 1
        self.rechecks_due[number] = self._clock() + 60 * recheck.after_minutes
        self._say(
            f"{check.name} differs at {check.business_time.isoformat(' ', 'minutes')}; waiting "
            f"{recheck.after_minutes} min to check again ({self._rechecks[number]} of {recheck.times})."
        )
