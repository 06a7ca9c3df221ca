"""What `check` does in its workers: reading sides and comparing them."""

import time
from collections.abc import MutableSequence, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import BinaryIO

from tieout.checks.compare import compare
from tieout.checks.failure import CheckError
from tieout.checks.layout import Layout
from tieout.checks.partitions import Extents, Partitions, deal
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


def share(checks: Sequence[Check], counters: MutableSequence[int]) -> None:
    global _checks, _counters
    _checks, _counters = checks, counters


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


def deal_side(number: int, side: Side, manifests: dict[Side, Manifest]) -> Extents | None:
    """Half of a large comparison's work. None if it fails: `conclude` then tries it again, and says why."""
    check = _checks[number]
    with suppress(Exception), check.path(side).open("rb") as rows, check.path(f"{side}_dealt").open("wb") as out:
        extents = deal(Layout(check.rule, manifests, check.zone), side, rows, out).extents
        out.flush()
        return extents
    return None


def conclude(number: int, outcomes: dict[Side, Outcome], extents: dict[Side, Extents | None]) -> Findings:
    check = _checks[number]
    source, target = outcomes["source"], outcomes["target"]
    try:
        if isinstance(source, str) or isinstance(target, str):
            return failed_to_read({side: each for side, each in outcomes.items() if isinstance(each, str)}, check.rule)
        with ExitStack() as files:

            def read(part: str) -> BinaryIO:
                return files.enter_context(check.path(part).open("rb"))

            dealt = {side: Partitions(read(f"{side}_dealt"), each) for side, each in extents.items() if each}
            csv = None
            if check.writes_csv:
                csv = files.enter_context(check.path("csv").open("w", encoding="utf-8", newline=""))
            return compare(check.rule, (source, read("source")), (target, read("target")), check.zone, csv, dealt)
    except Exception as error:  # a full disk, say: the other rules may still get their verdicts
        return Findings(status="error", error=f"cannot compare: {type(error).__name__}: {error}")
    finally:
        for part in (*SIDES, *(f"{side}_dealt" for side in extents)):
            check.path(part).unlink(missing_ok=True)
