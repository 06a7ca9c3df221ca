"""Moves a job's run on: after an event, a rule's verdict, a release or a timer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from tieout.alerts.notices import RuleNotices
from tieout.alerts.quiet_hours import quiet_until
from tieout.channels.notice import Notice
from tieout.checks.business_time import parse_time
from tieout.checks.run import Run
from tieout.jobs import gate
from tieout.jobs.attempt import Attempt, Check, End, Release
from tieout.jobs.context import JobContext
from tieout.jobs.event import JobEvent
from tieout.jobs.job import Notification
from tieout.jobs.job_run import JobRun
from tieout.jobs.notices import key_of
from tieout.jobs.sightings import Sighting, record_event
from tieout.jobs.task_tokens import answer_waiters, new_waiter
from tieout.jobs.watch import note_attempt
from tieout.runtime.messages import RunEnded, Wake
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger
from tieout.store.ids import derive_id
from tieout.store.record import Step


class NotBlockedError(Exception):
    pass


def ingest(
    context: JobContext, event: JobEvent, received_at: datetime, *, delivery: str | None = None, adds_only: bool = False
) -> tuple[JobRun, int]:
    """Records the event and starts what follows from it. Returns the run, and the number of the event's attempt."""
    services, at, numbers = context.services, event.happened_at(received_at, context.zone), []
    business_time = (
        context.job.corrected(parse_time(event.business_time, context.zone)) if event.business_time else None
    )
    waiter = new_waiter(services, context.project, event.task_token, at) if event.task_token else None
    sighting = Sighting(event, at, received_at, business_time, waiter, delivery, adds_only)

    def change(step: _JobStep) -> None:
        attempt = record_event(step.run, sighting)
        numbers.append(attempt.number)
        for ungated in (each for each in step.run.attempts if each.succeeded and each.checks is None):
            runs = gate.start_checks(context, step.run, ungated, step.now)
            step.owes += runs
            step.count(ungated, {each.record.id: each.record for each in runs})
        if adds_only:  # late counts, or a task's failed tests
            step.notify_of(attempt, "records", "quality_errors")
        elif event.status != "started":
            # An end that a later one has overruled still happened, and is told unless its notification has gone.
            own_end = {"end": End(status=event.status, at=sighting.at), "error": event.error}
            as_told = (
                attempt if attempt.end and attempt.end.status == event.status else attempt.model_copy(update=own_end)
            )
            step.notify(attempt, context.notices(event.run_id, as_told).called_for(will_retry=event.will_retry))

    run_id = JobRun.id_of(context.project, context.name, event.run_id)
    blank = JobRun(project=context.project, id=run_id, job=context.name, run_id=event.run_id, heard_at=services.now())
    run = _advance(context, services.store.current(blank), change)
    if attempt := run.attempt(numbers[-1]):
        note_attempt(context, run, attempt, event)
    return run, numbers[-1]


def on_run_ended(services: Services, message: RunEnded) -> None:
    checked = services.store.get(Run, message.project, message.run)
    if not (checked and checked.job_run and (run := services.store.get(JobRun, message.project, checked.job_run))):
        return

    def change(step: _JobStep) -> None:
        for attempt in step.run.attempts:
            if any(check.run == checked.id for check in attempt.checks or []):
                step.count(attempt, {checked.id: checked})
                step.notify_of(attempt, "quality_errors")

    answer_waiters(services, _advance(JobContext.load(services, run.project, run.job), run, change))


def on_timer(services: Services, wake: Wake) -> None:
    if (run := services.store.resume(JobRun, wake)) is None:
        return

    def change(step: _JobStep) -> None:
        for attempt in step.run.attempts:
            due = [
                each.run
                for each in attempt.checks or []
                if each.state == "running" and each.deadline and each.deadline <= step.now
            ]
            step.count(attempt, dict.fromkeys(due) | services.store.get_many(Run, run.project, due))
            notices = step.context.notices(run.run_id, attempt)
            step.notify(
                attempt, [(each, notices.elapsed(each)) for each, at in step.overdue_times(attempt) if at <= step.now]
            )

    answer_waiters(services, _advance(JobContext.load(services, run.project, run.job), run, change))


def release(context: JobContext, run: JobRun, number: int | None, by: str, reason: str) -> JobRun:
    def change(step: _JobStep) -> None:
        if (attempt := step.run.attempt(number)) is None or attempt.gate().state != "blocked":
            raise NotBlockedError
        attempt.released = Release(by=by, reason=reason, at=step.now)

    return _advance(context, run, change)


def _advance(context: JobContext, run: JobRun, change: Callable[["_JobStep"], None]) -> JobRun:
    logger.set_correlation_id(run.id)

    def decide(run: JobRun) -> Step[JobRun] | None:
        before, step = run.model_dump(), _JobStep(context, run, context.services.now())
        change(step)
        for attempt in run.attempts:
            attempt.overdue_at = min((at for _, at in step.overdue_times(attempt)), default=None)
            if (state := attempt.gate().state) != attempt.announced:
                attempt.announced = state
                step.owes.append(gate.decided_event(run, attempt))
                logger.info("gate decided", project=run.project, job_run=run.id, attempt=attempt.number, state=state)
        if run.model_dump() == before:
            return None
        run.heard_at = step.now
        return Step(run, step.owes)

    return context.services.store.update(run, decide)


@dataclass
class _JobStep:
    context: JobContext
    run: JobRun
    now: datetime
    owes: list[Any] = field(default_factory=list)

    def count(self, attempt: Attempt, runs: dict[str, Run | None]) -> None:
        self._read_verdicts(attempt, runs)
        late = [check for check in attempt.checks or [] if check.state == "unchecked" and not check.went_unchecked]
        if not late or attempt.gate().state != "open":
            return
        # The gate is about to open past these, so each gets a last look.
        runs = runs | self.context.services.store.get_many(
            Run, self.run.project, {check.run for check in late} - set(runs)
        )
        self._read_verdicts(attempt, runs)
        for check in late if attempt.gate().state == "open" else []:
            if check.state == "unchecked":
                check.went_unchecked = True
                self._own_up(check, runs.get(check.run))

    def notify_of(self, attempt: Attempt, *whens: str) -> None:
        called_for = self.context.notices(self.run.run_id, attempt).called_for()
        self.notify(attempt, [(each, notice) for each, notice in called_for if each.when in whens])

    def notify(self, attempt: Attempt, notices: Iterable[tuple[Notification, Notice]]) -> None:
        for notification, notice in notices:
            if (key := key_of(notification)) not in attempt.notified:
                attempt.notified.append(key)
                occasion = f"{self.run.run_id}/{attempt.number}"
                self.owes += self.context.deliveries(notification, notice, occasion, self.run.id, self.now)

    def overdue_times(self, attempt: Attempt) -> list[tuple[Notification, datetime]]:
        if attempt.end or attempt.started_at is None or attempt is not self.run.attempt():
            return []
        return [
            (each, attempt.started_at + timedelta(minutes=each.minutes or 0))
            for each in self.context.job.notifications_on("elapsed")
            if key_of(each) not in attempt.notified
        ]

    def _read_verdicts(self, attempt: Attempt, runs: dict[str, Run | None]) -> None:
        for check in attempt.checks or []:
            if check.run in runs and check.state not in ("passed", "failed", "error"):
                check.state = gate.state_of(check, runs[check.run], self.now)

    def _own_up(self, check: Check, checked: Run | None) -> None:
        if checked is None:
            return
        context, rule = self.context, checked.rule
        policy = context.settings.policy_of(rule)
        addressed = context.address_book.resolve(policy.to, self.now, rule.owner)
        notices = RuleNotices(
            context.project, context.settings.language, checked.report(), rule.owner, policy.message, addressed
        )
        notice = notices.went_unchecked(context.name, self.run.run_id, rule.trigger.pass_after_minutes or 0)
        notice.burst = derive_id(context.name, notice.type)
        audible = quiet_until(policy.quiet_hours, self.now, checked.zone)
        self.owes += [
            contact.delivery(
                context.project, f"{check.run}/unchecked", notice, self.now, self.run.id, not_before=audible
            )
            for contact in addressed.contacts
        ]
