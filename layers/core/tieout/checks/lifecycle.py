"""A run's life, as pure steps: queued, read on each side, compared, concluded."""

from datetime import datetime, timedelta

from tieout.checks.report import Findings
from tieout.checks.rule import SIDES, Side
from tieout.checks.run import Reading, Run, SideProgress
from tieout.runtime.messages import Publish, ReadSide, RunEnded, Send
from tieout.store.record import Step

MOST_EXECUTIONS = 3  # a query or comparison that keeps killing its function must not run for ever
LONGEST_WAIT = timedelta(hours=6)


def dispatch(run: Run, now: datetime) -> Step[Run]:
    """Queues each side that is still to start, once the run's time has come."""
    if now < run.starts_at:
        return Step(run)
    run.queued_at = now
    sends = [
        Send(
            queue="queries",
            message=ReadSide(project=run.project, run=run.id, side=side, use=run.rule.query(side).use, round=run.round),
            lane=progress.lane,
            occasion=now.isoformat(),
        )
        for side, progress in run.sides.items()
        if progress.started_at is None and progress.reading is None
    ]
    return Step(run, prompts=sends)


def awaits(run: Run, message: ReadSide) -> bool:
    return run.findings is None and run.round == message.round and message.side not in run.readings


def begin_reading(run: Run, message: ReadSide, now: datetime) -> Step[Run] | None:
    # A lane delivers one message at a time, so an earlier execution of this side is dead, and needs no lease.
    if not awaits(run, message):
        return None
    progress = run.sides[message.side]
    if progress.executions >= MOST_EXECUTIONS:
        return finish_reading(run, message, _lost(f"its query was cut off {MOST_EXECUTIONS} times"), now)
    progress.executions += 1
    progress.started_at = now
    return Step(run)


def finish_reading(run: Run, message: ReadSide, reading: Reading, now: datetime) -> Step[Run] | None:
    if not awaits(run, message):
        return None
    _commit(run, message.side, reading, now)
    return Step(run, wake_now=run.is_read)


def watch(run: Run, now: datetime) -> Step[Run] | None:
    """The watchdog: starts a run that was waiting, asks again for a query that never began, and gives up lost ones."""
    due = run.timer().at
    if due is None or due > now or run.is_read:
        return None
    for side in SIDES:
        if run.queued_at and side not in run.readings and run.deadline_of(side) <= now:
            if run.sides[side].started_at:
                _commit(run, side, _lost("its query never reported back"), now)
            elif now - run.starts_at >= LONGEST_WAIT:
                _commit(run, side, _lost("its query did not get a turn in six hours"), now)
    return dispatch(run, now)


def begin_comparing(run: Run, now: datetime) -> Step[Run] | None:
    due = run.timer().at
    if due is None or not run.is_read or (run.comparing_since and due > now):
        return None
    if run.comparisons >= MOST_EXECUTIONS:
        error = f"the run was lost: its comparison was cut off {MOST_EXECUTIONS} times"
        return conclude(run, run.round, Findings(status="error", error=error), now)
    run.comparisons += 1
    run.comparing_since = now
    return Step(run)


def conclude(run: Run, round: int, findings: Findings, now: datetime) -> Step[Run] | None:
    if run.findings or run.round != round:
        return None
    if findings.status == "failed" and run.rule.recheck and run.round < run.rule.recheck.times:
        run.round += 1
        run.starts_at = now + timedelta(minutes=run.rule.recheck.after_minutes)
        run.sides = {side: SideProgress(lane=progress.lane) for side, progress in run.sides.items()}
        run.queued_at, run.comparing_since, run.comparisons = None, None, 0
        return dispatch(run, now)
    run.findings, run.finished_at = findings, now
    for reading in run.readings.values():
        reading.inline_rows = None
    if run.origin == "trial":
        return Step(run)
    ended = RunEnded(project=run.project, run=run.id, rule=run.rule_name)
    to_gate = [Send(queue="jobs", message=ended)] if run.job_run else []
    return Step(run, [*to_gate, Send(queue="alerts", message=ended), _finished_event(run)])


def _commit(run: Run, side: Side, reading: Reading, now: datetime) -> None:
    run.sides[side].reading, run.sides[side].finished_at = reading, now


def _lost(how: str) -> Reading:
    return Reading(error=f"the run was lost: {how}", cause="other")


def _finished_event(run: Run) -> Publish:
    # Not the error's text: it can quote a key or a value, and the bus carries no row data.
    facts = run.report().model_dump(mode="json", include={"rule", "status", "business_time", "groups"})
    detail = {"project": run.project, "run_id": run.id, "correlation_id": run.correlation_id, **facts}
    return Publish(detail_type="Check Finished", detail=detail)
