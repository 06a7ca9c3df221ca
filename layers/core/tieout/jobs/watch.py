"""What is kept of a job between its runs: its outputs' schemas, and its deadlines."""

from datetime import datetime, timedelta, tzinfo
from typing import Any

from pydantic import BaseModel

from tieout.checks.trigger import Trigger
from tieout.jobs.attempt import Attempt
from tieout.jobs.context import JobContext
from tieout.jobs.deadlines import deadline_met, next_deadline
from tieout.jobs.event import JobEvent, SchemaChange
from tieout.jobs.job_run import JobRun
from tieout.store.record import Record, Step, Timer

POLL_EVERY = timedelta(minutes=1)
_MET_KEPT = 8
_OUTPUTS_KEPT = 500


class Schema(BaseModel):
    columns: dict[str, str]
    at: datetime


class JobWatch(Record):
    """Its id is the job's name."""

    kind = "job_watch"

    schemas: dict[str, Schema] = {}
    deadlines: dict[str, datetime] = {}  # the next one of each `by`
    met: dict[str, list[datetime]] = {}
    poll_at: datetime | None = None

    def timer(self) -> Timer:
        return Timer(min(filter(None, [*self.deadlines.values(), self.poll_at]), default=None), "jobs")


def set_timers(watch: JobWatch, context: JobContext, now: datetime) -> None:
    """Makes the watch's timers those that the job, as it now is, asks for."""
    wanted = [each.by or "" for each in context.job.notifications_on("missing")]
    watch.deadlines = {
        by: watch.deadlines[by] if watch.deadlines.get(by, now) < now else next_deadline(by, now, context.zone)
        for by in wanted
    }
    # Glue reports no start, so `elapsed` has to ask it.
    polls = context.job.notifications_on("elapsed") and "glue" in context.job.external_names()
    watch.poll_at = now + POLL_EVERY if polls else None


def check_deadlines(context: JobContext, watch: JobWatch, now: datetime) -> Step[JobWatch]:
    owes: list[Any] = []
    for notification in context.job.notifications_on("missing"):
        by = notification.by or ""
        for deadline in Trigger(cron=by).slots_to_run(watch.deadlines.get(by, now + POLL_EVERY), now, context.zone):
            if deadline not in watch.met.get(by, []):
                notice = context.notices("", Attempt(number=0)).missing(notification, deadline.astimezone(context.zone))
                owes += context.deliveries(notification, notice, f"missing/{deadline.timestamp()}", watch.id, now)
    watch.deadlines = {}
    set_timers(watch, context, now)
    return Step(watch, owes)


def note_attempt(context: JobContext, run: JobRun, attempt: Attempt, event: JobEvent) -> None:
    wants_changes, missing = context.job.notifications_on("schema_changed"), context.job.notifications_on("missing")
    if not (event.schemas or (wants_changes and attempt.schema_changes) or (missing and attempt.succeeded)):
        return
    store, now = context.services.store, context.services.now()

    def decide(watch: JobWatch) -> Step[JobWatch]:
        for notification in missing:
            _note_deadline_met(watch, notification.by or "", attempt, context.zone)
        changes = [*attempt.schema_changes, *_compare_schemas(watch, event, event.happened_at(now, context.zone))]
        notices, occasion = context.notices(run.run_id, attempt), f"{run.run_id}/{attempt.number}"
        owes = [
            delivery
            for each in (wants_changes if changes else [])
            for delivery in context.deliveries(each, notices.schema_changed(each, changes), occasion, run.id, now)
        ]
        return Step(watch, owes)

    store.update(store.current(JobWatch(project=context.project, id=context.name)), decide)


def _note_deadline_met(watch: JobWatch, by: str, attempt: Attempt, zone: tzinfo) -> None:
    if not (attempt.end and attempt.succeeded):
        return
    if met := deadline_met(by, attempt.end.at, attempt.business_time, attempt.business_time_is_a_date, zone):
        watch.met[by] = sorted({*watch.met.get(by, []), met})[-_MET_KEPT:]


def _compare_schemas(watch: JobWatch, event: JobEvent, at: datetime) -> list[SchemaChange]:
    changes = []
    for output, columns in event.schemas.items():
        if (last := watch.schemas.get(output)) and last.at > at:
            continue  # a late event says nothing of the schema as it is now
        before = last.columns if last else columns
        for column in {**before, **columns}:
            old, new = before.get(column), columns.get(column)
            if old != new:
                change = "added" if old is None else "removed" if new is None else f"{old} → {new}"
                changes.append(SchemaChange(column=f"{output}.{column}"[-512:], change=change[:512]))
        watch.schemas[output] = Schema(columns=columns, at=at)
    watch.schemas = dict(sorted(watch.schemas.items(), key=lambda each: each[1].at)[-_OUTPUTS_KEPT:])
    return changes
