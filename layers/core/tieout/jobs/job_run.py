"""A job's run, and how events add up to its attempts, in whatever order and however often they come."""

from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from pydantic import BaseModel

from tieout.checks.business_time import is_just_a_date
from tieout.jobs.attempt import Attempt, End, Gate, Waiter
from tieout.jobs.event import JobEvent, Records, Task
from tieout.store.ids import derive_id
from tieout.store.record import Listing, Record, Timer

_ATTEMPTS_KEPT = 30
_DELIVERIES_KEPT = 20


class Sighting(NamedTuple):
    """An event, with its times read in the job's zone."""

    event: JobEvent
    at: datetime
    business_time: datetime | None = None
    waiter: Waiter | None = None
    delivery: str | None = None  # the bus's id of the event, the same if it is delivered again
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
    if sighting.delivery and sighting.event.time is None:
        sighting = sighting._replace(at=run.first_heard.setdefault(sighting.delivery, sighting.at))
        run.first_heard = dict(list(run.first_heard.items())[-_DELIVERIES_KEPT:])
    event, at = sighting.event, sighting.at
    checked_times = {each.number: each.business_time for each in run.attempts if each.checks}
    attempt = _attempt_for(run, sighting)
    if sighting.waiter and sighting.waiter.fingerprint not in {
        each.fingerprint for one in run.attempts for each in one.waiters
    }:
        attempt.waiters.append(sighting.waiter)
    if sighting.adds_only:
        _add_facts(attempt, sighting, overrule=True)
    elif event.status == "started":
        attempt.started_at = min(attempt.started_at or at, at)
        if event.time and event.attempt is None:
            attempt.latest_start = max(attempt.latest_start or at, at)
        _add_facts(attempt, sighting, overrule=False)
    else:
        _record_end(run, attempt, End(status=event.status, at=at), sighting)
    run.attempts = sorted(run.attempts, key=lambda each: each.number)[-_ATTEMPTS_KEPT:]
    for earlier, later in pairwise(run.attempts):  # a rerun that names no business time is of the same data
        if not later.states_business_time:
            later.business_time, later.business_time_is_a_date = earlier.business_time, earlier.business_time_is_a_date
    for each in run.attempts:
        if checked_times.get(each.number, each.business_time) != each.business_time:
            each.start_gate_over()  # its rules were checking an assumed time, and now the real one is known
    return attempt


def _record_end(run: JobRun, attempt: Attempt, end: End, sighting: Sighting) -> None:
    stands = attempt.end is None or end.outranks(attempt.end)
    if stands and attempt.end and attempt.end.status != end.status:
        attempt.start_gate_over()
        attempt.error = None
    if stands or end == attempt.end:
        attempt.end = end
        _add_facts(attempt, sighting, overrule=True)
    start = attempt.latest_start
    if stands and sighting.event.attempt is None and attempt is run.attempt() and start and start > end.at:
        # The next attempt's start came before this end did, and so may have those who wait for that attempt.
        waiters = [each for each in attempt.waiters if each.event_at > end.at]
        attempt.waiters = [each for each in attempt.waiters if each not in waiters]
        run.attempts.append(Attempt(number=attempt.number + 1, started_at=start, latest_start=start, waiters=waiters))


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
    if sighting.business_time and (not attempt.states_business_time or (overrule and attempt.checks is None)):
        attempt.business_time, attempt.states_business_time = sighting.business_time, True
        attempt.business_time_is_a_date = is_just_a_date(event.business_time or "")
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
