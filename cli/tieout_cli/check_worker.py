"""What `check` does in its worker processes: reading sides and comparing them."""

import multiprocessing
import os
import signal
import time
from collections.abc import MutableSequence, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from threading import Thread

from tieout.checks.compare import compare
from tieout.checks.failure import CheckError
from tieout.checks.reading import failed_to_read, read_side
from tieout.checks.report import Findings
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Rule, Side
from tieout.engines.query import Spare
from tieout.engines.source import Source

STOP = 0  # the place of the flag in the shared counters; a count of rows for each side follows
_TURN_SECONDS = 2
Query = tuple[int, Side]  # by its check's number
Outcome = Manifest | str  # of reading a side: its rows, or why there are none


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


_checks: Sequence[Check]
_counters: MutableSequence[int]


def start_worker(checks: Sequence[Check], counters: MutableSequence[int]) -> None:
    global _checks, _counters
    _checks, _counters = checks, counters
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.SIG_IGN)  # the parent says when to stop
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def read_in_turn(queries: Sequence[Query]) -> list[Outcome]:
    """Reads one source's queries on one connection. Once they prove slow, it leaves the rest to be shared out again."""
    outcomes, end = [], time.monotonic() + _TURN_SECONDS
    with closing(Spare()) as spare:
        for number, side in queries:
            outcomes.append(_read(number, side, spare))
            if time.monotonic() > end or _counters[STOP]:
                break
    return outcomes


def _read(number: int, side: Side, spare: Spare) -> Outcome:
    check = _checks[number]
    source = check.sources[check.rule.query(side).use]
    if source.password and source.password.text is None:
        return "`tieout check` uses no AWS, so it cannot read a stored secret; give the password as {env: NAME}"

    def report(rows: int) -> None:
        _counters[1 + 2 * number + SIDES.index(side)] = rows
        if _counters[STOP]:
            raise CheckError("interrupted")

    try:
        with check.path(side).open("wb") as out:
            return read_side(check.rule, side, source, check.business_time, out, report, spare)
    except (CheckError, OSError) as error:
        return str(error)


def conclude(number: int, outcomes: dict[Side, Outcome]) -> Findings:
    check = _checks[number]
    source, target = outcomes["source"], outcomes["target"]
    try:
        if isinstance(source, str) or isinstance(target, str):
            return failed_to_read({side: each for side, each in outcomes.items() if isinstance(each, str)}, check.rule)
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
