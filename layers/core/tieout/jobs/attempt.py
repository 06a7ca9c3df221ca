"""One attempt of a job's run: what is known of it, and its gate."""

from datetime import datetime, timedelta
from typing import Literal, get_args

from pydantic import BaseModel

from tieout.jobs.event import EndStatus, Records, SchemaChange, Task

GateState = Literal["pending", "open", "blocked"]
# `unchecked`: still running at its deadline. `troubled`: past it too, but with a failure already in sight.
CheckState = Literal["running", "troubled", "unchecked", "passed", "failed", "error"]

LONGEST_WAIT = timedelta(hours=24)


class Check(BaseModel):
    rule: str
    run: str
    strong: bool
    deadline: datetime | None = None
    state: CheckState = "running"
    went_unchecked: bool = False


class Release(BaseModel):
    by: str
    reason: str
    at: datetime


class Waiter(BaseModel):
    """A Step Functions task that is owed the gate's answer."""

    fingerprint: str
    ciphertext: str | None  # None once answered
    since: datetime
    event_at: datetime


class End(BaseModel):
    status: EndStatus
    at: datetime

    def outranks(self, other: "End") -> bool:
        """Of two ends of one attempt the later stands, and of two at the same time the worse."""
        order = get_args(EndStatus)
        return (self.at, order.index(self.status)) > (other.at, order.index(other.status))


class Gate(BaseModel):
    state: GateState
    attempt: int | None = None
    reasons: list[str] = []
    checks: list[Check] = []
    released: Release | None = None


class Attempt(BaseModel):
    number: int
    started_at: datetime | None = None
    latest_start: datetime | None = None  # of those that gave a time but no attempt
    end: End | None = None
    end_heard_at: datetime | None = None
    business_time: datetime | None = None
    business_time_is_a_date: bool = False
    states_business_time: bool = False  # or else it has that of the attempt before
    url: str | None = None
    error: str | None = None
    records: Records = Records()
    quality_errors: int | None = None
    schema_changes: list[SchemaChange] = []
    tasks: list[Task] = []
    checks: list[Check] | None = None  # fixed when the gate starts
    generation: int = 0  # of its gate
    released: Release | None = None
    announced: GateState = "pending"
    waiters: list[Waiter] = []
    notified: list[str] = []
    overdue_at: datetime | None = None  # when its next `elapsed` notification is due

    @property
    def succeeded(self) -> bool:
        return self.end is not None and self.end.status == "succeeded"

    def start_gate_over(self) -> None:
        self.checks, self.released, self.announced = None, None, "pending"
        self.generation += 1

    def gate(self) -> Gate:
        state, reasons = self._verdict()
        if self.released:
            state, reasons = "open", [f"released by {self.released.by}: {self.released.reason}", *reasons]
        return Gate(state=state, attempt=self.number, reasons=reasons, checks=self.checks or [], released=self.released)

    def next_due(self) -> datetime | None:
        deadlines = [check.deadline for check in self.checks or [] if check.state == "running" and check.deadline]
        decided = self.gate().state != "pending"
        answers = [each.since if decided else each.since + LONGEST_WAIT for each in self.waiters if each.ciphertext]
        return min(filter(None, [self.overdue_at, *deadlines, *answers]), default=None)

    def _verdict(self) -> tuple[GateState, list[str]]:
        if self.end is None:
            return "pending", ["the job has not ended"]
        if not self.succeeded:
            return "blocked", [f"the job did not succeed: {self.end.status}"]
        if self.checks is None:
            return "pending", ["its rules have not started"]
        # Once data has gone on unchecked, a late verdict alerts, but cannot call it back.
        holding = [check for check in self.checks if check.strong and not check.went_unchecked]
        words = {"failed": "failed", "error": "could not be checked"}
        if failed := [f"rule {check.rule} {words[check.state]}" for check in holding if check.state in words]:
            return "blocked", failed
        if running := [f"rule {check.rule} is running" for check in holding if check.state in ("running", "troubled")]:
            return "pending", running
        return "open", [
            f"rule {check.rule} had not ended by its deadline" for check in self.checks if check.went_unchecked
        ]
