"""A job's run, as it is stored and as users see it."""

from datetime import datetime

from pydantic import BaseModel

from tieout.jobs.attempt import Attempt, Gate
from tieout.jobs.event import Records, Task
from tieout.store.ids import derive_id
from tieout.store.record import Listing, Record, Timer


class AttemptView(BaseModel):
    attempt: int
    status: str
    started_at: datetime | None
    ended_at: datetime | None
    business_time: datetime | None
    url: str | None
    error: str | None
    records: Records
    tasks: list[Task]
    gate: Gate


class JobRunView(BaseModel):
    job: str
    run_id: str
    attempts: list[AttemptView]


class JobRun(Record):
    kind = "job_run"

    job: str
    run_id: str
    heard_at: datetime
    attempts: list[Attempt] = []  # by number
    first_heard: dict[str, datetime] = {}  # stands in for the time of a bus event that gave none

    @staticmethod
    def id_of(project: str, job: str, run_id: str) -> str:
        return derive_id(project, job, run_id)

    def attempt(self, number: int | None = None) -> Attempt | None:
        return next((each for each in reversed(self.attempts) if number in (None, each.number)), None)

    def timer(self) -> Timer:
        return Timer(min(filter(None, (each.next_due() for each in self.attempts)), default=None), "jobs")

    def listing(self) -> Listing:
        latest = self.attempt()
        held_by_rules = latest is not None and latest.succeeded and latest.gate().state == "blocked"
        return Listing(self.job, self.heard_at, flagged=held_by_rules)

    def retained_from(self) -> datetime:
        return self.heard_at

    def view(self) -> JobRunView:
        attempts = [
            AttemptView(
                **{name: getattr(each, name) for name in AttemptView.model_fields if name in Attempt.model_fields},
                attempt=each.number,
                status=each.end.status if each.end else "running",
                ended_at=each.end and each.end.at,
                gate=each.gate(),
            )
            for each in reversed(self.attempts)
        ]
        return JobRunView(job=self.job, run_id=self.run_id, attempts=attempts)


def gate_of(run: JobRun | None, number: int | None = None) -> Gate:
    if attempt := run and run.attempt(number):
        return attempt.gate()
    return Gate(state="pending", attempt=number, reasons=["Tieout has not heard of this run or attempt"])
