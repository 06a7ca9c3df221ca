"""How a run's events add up to its attempts, in whatever order and however often they come."""

from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from tieout.checks.business_time import is_just_a_date
from tieout.jobs.attempt import Attempt, End, Waiter
from tieout.jobs.event import JobEvent
from tieout.jobs.job_run import JobRun

_ATTEMPTS_KEPT = 30
_DELIVERIES_KEPT = 20


class Sighting(NamedTuple):
    """An event, with its times read in the job's zone."""

    event: JobEvent
    at: datetime
    received_at: datetime
    business_time: datetime | None = None
    waiter: Waiter | None = None
    delivery: str | None = None  # the bus's id of the event, the same if it is delivered again
    adds_only: bool = False  # news of tasks or counts, which neither starts nor ends anything


def record_event(run: JobRun, sighting: Sighting) -> Attempt:
    """Adds the event to the attempt that it belongs to, and returns that."""
    if sighting.event.time is None:
        sighting = sighting._replace(at=_time_for_untimed(run, sighting))
    event, at, waiter = sighting.event, sighting.at, sighting.waiter
    checked_times = {each.number: each.business_time for each in run.attempts if each.checks}
    attempt = _attempt_for(run, sighting)
    if waiter and all(each.fingerprint != waiter.fingerprint for one in run.attempts for each in one.waiters):
        attempt.waiters.append(waiter)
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


def _time_for_untimed(run: JobRun, sighting: Sighting) -> datetime:
    """When it was received, but after every end that had come by then, even one whose sender's clock was ahead."""
    heard = (each.end.at for each in run.attempts if each.end and each.end_heard_at and each.end_heard_at < sighting.at)
    at = max([sighting.at, *(end + timedelta(microseconds=1) for end in heard)])
    if sighting.delivery:
        at = run.first_heard.setdefault(sighting.delivery, at)
        run.first_heard = dict(list(run.first_heard.items())[-_DELIVERIES_KEPT:])
    return at


def _attempt_for(run: JobRun, sighting: Sighting) -> Attempt:
    number = _number_by_time(run, sighting) if sighting.event.attempt is None else sighting.event.attempt
    if (attempt := run.attempt(number)) is None:
        run.attempts.append(attempt := Attempt(number=number))
    return attempt


def _number_by_time(run: JobRun, sighting: Sighting) -> int:
    at, is_start = sighting.at, sighting.event.status == "started" and not sighting.adds_only
    for each in run.attempts:
        # A second start in the very second of the end is a rerun's.
        restarted = is_start and each.end and at == each.end.at and (each.started_at or at) < at
        if each.end and at <= each.end.at and not restarted:
            return each.number
    if (latest := run.attempt()) is None or sighting.adds_only:
        return latest.number if latest else 1
    if latest.end:
        return latest.number + 1
    # A late end of an earlier run must not take over a number that the present one's caller is waiting on.
    ended_before_it = not is_start and latest.latest_start and _started_after(latest.started_at, at)
    return latest.number - 1 if ended_before_it else latest.number


def _started_after(start: datetime | None, end: datetime) -> bool:
    """An end that is given in whole seconds may have been cut short."""
    return start is not None and (start if end.microsecond else start.replace(microsecond=0)) > end


def _record_end(run: JobRun, attempt: Attempt, end: End, sighting: Sighting) -> None:
    stands = attempt.end is None or end.outranks(attempt.end)
    if stands and attempt.end and attempt.end.status != end.status:
        attempt.start_gate_over()
        attempt.error = None
    if stands:
        attempt.end, attempt.end_heard_at = end, sighting.received_at
    if end == attempt.end:
        _add_facts(attempt, sighting, overrule=True)
    start = attempt.latest_start
    if stands and sighting.event.attempt is None and attempt is run.attempts[-1] and _started_after(start, end.at):
        # The next attempt's start came before this end did, and so may have those who wait for that attempt.
        waiters = [each for each in attempt.waiters if each.event_at > end.at]
        attempt.waiters = [each for each in attempt.waiters if each not in waiters]
        run.attempts.append(Attempt(number=attempt.number + 1, started_at=start, latest_start=start, waiters=waiters))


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
