"""A gate's checks: which rules it starts, and how their runs count. The verdict itself is the attempt's."""

from datetime import datetime, timedelta

from tieout.checks.run import Run
from tieout.checks.starter import RunStarter
from tieout.jobs.attempt import Attempt, Check, CheckState
from tieout.jobs.context import JobContext
from tieout.jobs.job_run import JobRun
from tieout.jobs.links import linked_rules
from tieout.runtime.messages import Publish
from tieout.store.ids import derive_id
from tieout.store.record import Step


def start_checks(context: JobContext, job_run: JobRun, attempt: Attempt, now: datetime) -> list[Step[Run]]:
    assert attempt.end
    starter, runs = RunStarter(context.services, context.project, context.settings), []
    attempt.checks = []
    for entry in linked_rules(context.services.store, context.project, context.name):
        rule, zone = entry.spec, context.settings.zone_of(entry.spec)
        if not rule.enabled:
            continue
        if (business_time := attempt.business_time) is None:
            business_time = rule.effective_period.last_whole_before(attempt.end.at.astimezone(zone))
        elif attempt.business_time_is_a_date:  # the same day, whatever the rule's zone
            business_time = business_time.astimezone(context.zone).replace(tzinfo=zone)
        run_id = derive_id(job_run.id, attempt.number, attempt.generation, entry.id)
        minutes = rule.trigger.pass_after_minutes
        deadline = None if minutes is None else now + timedelta(minutes=minutes)
        attempt.checks.append(
            Check(rule=entry.id, run=run_id, strong=rule.trigger.strength == "strong", deadline=deadline)
        )
        assumed, arrived = attempt.business_time is None, min(attempt.end.at, now) + rule.delay
        runs.append(
            starter.step(
                run_id, entry.id, rule, "job", business_time, assumed=assumed, not_before=arrived, job_run=job_run.id
            )
        )
    return runs


def state_of(check: Check, run: Run | None, now: datetime) -> CheckState:
    """`run` is as the table has it now, so a deadline cannot overlook a verdict whose message is still on its way."""
    status = run.findings.status if run and run.findings else None
    only_timed_out = run is not None and run.causes == {"timeout"} and check.deadline is not None
    # A run that is on a recheck has seen differing data, and that outweighs a later time-out.
    troubled = run is not None and (run.round > 0 or bool(run.causes - {"timeout"}))
    if status == "passed" or status == "failed" or (status == "error" and (troubled or not only_timed_out)):
        return status
    if check.deadline is None or now < check.deadline:
        return "running"
    return "troubled" if troubled and not check.went_unchecked else "unchecked"


def decided_event(job_run: JobRun, attempt: Attempt) -> Publish:
    checks = attempt.checks or []
    detail = {
        "project": job_run.project,
        "job": job_run.job,
        "run_id": job_run.run_id,
        "attempt": attempt.number,
        "state": attempt.announced,
        "released": attempt.released is not None,
        "rules": {state: sum(check.state == state for check in checks) for state in {check.state for check in checks}},
        "correlation_id": job_run.id,
    }
    return Publish(detail_type="Gate Decided", detail=detail)
