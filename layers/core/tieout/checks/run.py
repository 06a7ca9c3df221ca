"""A run of a rule, as it is stored and as users see it."""

from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tieout.checks.failure import Cause
from tieout.checks.report import Findings, RunReport
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES, Rule, Side
from tieout.store.record import Listing, Record, Timer

Origin = Literal["schedule", "job", "manual", "trial", "alert"]

# How long each stage may be silent before the watchdog acts.
FIRST_QUEUE_PATIENCE, QUEUE_PATIENCE = timedelta(minutes=3), timedelta(minutes=20)
QUERY_MARGIN = timedelta(minutes=2)
HAND_OVER_PATIENCE = timedelta(minutes=1)
COMPARE_PATIENCE = timedelta(minutes=6)


class Reading(BaseModel):
    """What one execution of a query committed: its rows, inline or in the bucket, or else an error."""

    manifest: Manifest | None = None
    inline_rows: str | None = None
    rows_key: str | None = None
    error: str | None = None
    cause: Cause | None = None


class SideProgress(BaseModel):
    lane: str
    executions: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None
    reading: Reading | None = None


class SideView(BaseModel):
    use: str
    sql: str
    started_at: datetime | None
    finished_at: datetime | None


class RunView(RunReport):
    origin: Origin
    trial: bool
    rechecks: int
    created_at: datetime
    finished_at: datetime | None
    queries: dict[Side, SideView]


class Run(Record):
    kind = "run"

    rule_name: str
    rule: Rule  # a snapshot, with its time zone filled in
    business_time: datetime
    business_time_assumed: bool
    origin: Origin
    correlation_id: str
    job_run: str | None = None
    created_at: datetime
    starts_at: datetime
    round: int = 0  # each `recheck` is a new round
    queued_at: datetime | None = None
    sides: dict[Side, SideProgress]
    comparing_since: datetime | None = None
    comparisons: int = 0
    findings: Findings | None = None
    finished_at: datetime | None = None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.rule.timezone or "UTC")

    @property
    def local_business_time(self) -> datetime:
        return self.business_time.astimezone(self.zone)

    @property
    def readings(self) -> dict[Side, Reading]:
        return {side: progress.reading for side, progress in self.sides.items() if progress.reading}

    @property
    def is_read(self) -> bool:
        return len(self.readings) == len(SIDES)

    @property
    def started_at(self) -> datetime | None:
        return min((side.started_at for side in self.sides.values() if side.started_at), default=None)

    @property
    def causes(self) -> set[Cause]:
        return {reading.cause for reading in self.readings.values() if reading.cause}

    @property
    def source_down(self) -> str | None:
        down = (side for side, reading in self.readings.items() if reading.cause == "unreachable")
        return next((self.rule.query(side).use for side in down), None)

    def deadline_of(self, side: Side) -> datetime:
        if started_at := self.sides[side].started_at:
            return started_at + timedelta(seconds=self.rule.timeout_seconds) + QUERY_MARGIN
        queued_at = self.queued_at or self.starts_at
        return queued_at + (
            FIRST_QUEUE_PATIENCE if queued_at < self.starts_at + FIRST_QUEUE_PATIENCE else QUEUE_PATIENCE
        )

    def timer(self) -> Timer:
        if self.findings:
            at = None
        elif self.queued_at is None:
            at = self.starts_at
        elif self.comparing_since:
            at = self.comparing_since + COMPARE_PATIENCE
        elif self.is_read:
            at = max(side.finished_at or self.queued_at for side in self.sides.values()) + HAND_OVER_PATIENCE
        else:
            at = min(self.deadline_of(side) for side in SIDES if side not in self.readings)
        return Timer(at, "compare")

    def listing(self) -> Listing:
        return Listing(self.rule_name, self.created_at)

    def retained_from(self) -> datetime:
        return self.starts_at

    def report(self) -> RunReport:
        findings = self.findings or Findings(status="running" if self.started_at else "queued")
        return RunReport(
            **dict(findings),
            id=self.id,
            rule=self.rule_name,
            business_time=self.local_business_time,
            business_time_assumed=self.business_time_assumed,
        )

    def view(self) -> RunView:
        queries = {
            side: SideView(
                use=self.rule.query(side).use,
                sql=self.rule.sql_at(side, self.local_business_time),
                started_at=progress.started_at,
                finished_at=progress.finished_at,
            )
            for side, progress in self.sides.items()
        }
        return RunView(
            **dict(self.report()),
            origin=self.origin,
            trial=self.origin == "trial",
            rechecks=self.round,
            created_at=self.created_at,
            finished_at=self.finished_at,
            queries=queries,
        )
