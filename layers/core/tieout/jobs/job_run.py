"""A job's run, and how events add up to its attempts, in whatever order and however often they come."""

from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from tieout.jobs.attempt import Attempt, End, Gate
from tieout.jobs.event import JobEvent, Records, Task
from tieout.store.ids import derive_id
from tieout.store.record import Listing, Record, Timer

_ATTEMPTS_KEPT = 30


class Sighting(NamedTuple):
    """An event, with its times read in the job's zone."""

    event: JobEvent
    at: datetime
    business_time: datetime | None = None
    adds_only: bool = False  # news of tasks or counts, which neither starts nor ends anything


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
                **{
                    name: getattr(each, name)
                    for name in ("started_at", "business_time", "url", "error", "records", "tasks")
                },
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


def record_event(run: JobRun, sighting: Sighting) -> Attempt:
    """Adds the event to the attempt that it belongs to, and returns that."""
    event, at = sighting.event, sighting.at
    attempt = _attempt_for(run, sighting)
    if sighting.adds_only:
        _add_facts(attempt, sighting, overrule=True)
    elif event.status == "started":
        attempt.started_at = min(attempt.started_at or at, at)
        if event.time and event.attempt is None:
            attempt.latest_start = max(attempt.latest_start or at, at)
        _add_facts(attempt, sighting, overrule=False)
    else:
        end = End(status=event.status, at=at)
        stands = attempt.end is None or end.outranks(attempt.end)
        if stands and attempt.end and attempt.end.status != end.status:
            attempt.checks, attempt.released, attempt.announced, attempt.error = None, None, "pending", None
            attempt.generation += 1
        if stands or end == attempt.end:
            attempt.end = end
            _add_facts(attempt, sighting, overrule=True)
        if (
            event.attempt is None
            and attempt is run.attempt()
            and attempt.end
            and attempt.latest_start
            and attempt.latest_start > attempt.end.at
        ):
            # The next attempt's start came before this end did.
            run.attempts.append(
                Attempt(number=attempt.number + 1, started_at=attempt.latest_start, latest_start=attempt.latest_start)
            )
    run.attempts = sorted(run.attempts, key=lambda each: each.number)[-_ATTEMPTS_KEPT:]
    return attempt


def _attempt_for(run: JobRun, sighting: Sighting) -> Attempt:
    if (number := sighting.event.attempt) is None:
        # It belongs to the first attempt that had not yet ended at its time.
        holder = next((each for each in run.attempts if each.end and sighting.at <= each.end.at), None)
        latest = run.attempt()
        is_rerun = latest is not None and latest.end is not None and not sighting.adds_only
        number = holder.number if holder else latest.number + is_rerun if latest else 1
    if (attempt := run.attempt(number)) is None:
        run.attempts.append(attempt := Attempt(number=number))
    return attempt


def _add_facts(attempt: Attempt, sighting: Sighting, *, overrule: bool) -> None:
    event = sighting.event
    if sighting.business_time and (attempt.business_time is None or (overrule and attempt.checks is None)):
        attempt.business_time = sighting.business_time
        attempt.business_time_is_a_date = ":" not in (event.business_time or "")
    for name in ("url", "error", "quality_errors"):
        if (value := getattr(event, name)) is not None and (overrule or getattr(attempt, name) is None):
            setattr(attempt, name, value)
    if event.records and overrule:
        attempt.records = attempt.records.model_copy(update=event.records.model_dump(exclude_none=True))
    attempt.schema_changes += [each for each in event.schema_changes if each not in attempt.schema_changes]
    tasks = {task.name: task for task in attempt.tasks}
    for task in event.tasks:
        if task.name not in tasks or (overrule and task.status != "started"):
            tasks[task.name] = task
    attempt.tasks = list(tasks.values())
