"""What can happen to a rule's alert, and how each changes what is known. Nothing is sent from here."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from tieout.alerts.policy import AlertPolicy
from tieout.alerts.quiet_hours import quiet_until
from tieout.alerts.state import Acknowledgement, Alert, Failure, Failures, Moment, Reason, RuleAlerts
from tieout.checks.period import DAY

_FAILURES_KEPT = 200
_SEEN_KEPT = 300
_MOMENTS_KEPT = 100


class Passed(NamedTuple):
    run: str
    business_time: datetime
    started_at: datetime
    sql: str | None = None


class Acknowledged(NamedTuple):
    by: str
    minutes: int
    nonce: str | None = None


Event = Failure | Passed | Acknowledged | None  # None: only time has passed


@dataclass(frozen=True)
class Situation:
    """What the decision needs to know of the rule, as it is now."""

    policy: AlertPolicy
    zone: tzinfo
    is_finer_than_daily: bool = False
    depends_on_time: bool = True
    is_active: bool = True

    def quiet_until(self, now: datetime) -> datetime:
        return quiet_until(self.policy.quiet_hours, now, self.zone)

    def window_end(self, failed_at: datetime) -> datetime:
        local = failed_at.astimezone(self.zone)
        return (local + timedelta(days=1) if self.is_finer_than_daily else DAY.bounds(local)[1]).astimezone(UTC)


def note(alert: Alert, now: datetime, reason: Reason, text: str = "") -> None:
    """A hold is noted once, however often it is met."""
    is_as_before = any((last.reason, last.note) == (reason, text) for last in alert.timeline[-1:])
    if not (is_as_before and reason.startswith("held")):
        alert.timeline = [*alert.timeline, Moment(at=now, reason=reason, note=text)][-_MOMENTS_KEPT:]


def name_recipients(alert: Alert, names: list[str]) -> None:
    """Adds them to the timeline's entry for the notice that has just been decided."""
    sent = next(moment for moment in reversed(alert.timeline) if moment.reason.endswith(("notice", "repeat")))
    sent.note = f"to {', '.join(names) or 'nobody'}"[:300]


def record_failure(state: RuleAlerts, failure: Failure, situation: Situation, now: datetime) -> bool:
    """True if it is the answer to the alert's own re-check, and so is no news."""
    _remember(state, failure.run)
    if (alert := state.open_alert) is None:
        state.count += 1
        alert = state.alert = Alert(id=f"{state.id}-{state.count}", opened_at=now, latest=failure)
    failure = failure.model_copy(update={"in_quiet_hours": situation.quiet_until(now) > now})
    alert.latest = max(alert.latest, failure, key=lambda each: (each.at, each is failure))
    earlier = next((each for each in alert.failing.listed if each.business_time == failure.business_time), None)
    if earlier is None or earlier.at <= failure.at:
        alert.failing.listed = [each for each in alert.failing.listed if each is not earlier]
        _append(alert.failing, failure)
    if failure.run == alert.recheck_run:
        alert.recheck_since = None
        if earlier:
            return True
    _append(alert.untold, failure)
    alert.window_end = situation.window_end(alert.latest.at)
    return False


def record_pass(state: RuleAlerts, alert: Alert, passed: Passed, situation: Situation, now: datetime) -> None:
    def is_struck(failure: Failure) -> bool:
        same_data = not situation.depends_on_time or failure.business_time == passed.business_time
        same_data |= failure.sql == passed.sql  # as when a rule on ${DATE} runs every few minutes
        return same_data and failure.at <= passed.started_at

    if passed.run == alert.recheck_run:
        alert.recheck_since = None
    before = len(alert.failing)
    alert.failing.listed = [each for each in alert.failing.listed if not is_struck(each)]
    if not situation.depends_on_time and is_struck(alert.latest):
        alert.failing.unlisted = 0
    if len(alert.failing) == before:
        return
    note(alert, now, "struck_off", f"run {passed.run} passed")
    alert.passing_run = passed.run
    if situation.quiet_until(now) > now:  # what both came and went in quiet hours is not worth the morning's notice
        alert.untold.listed = [each for each in alert.untold.listed if not (each.in_quiet_hours and is_struck(each))]
        if not alert.failing and not alert.untold.listed:
            alert.untold.unlisted = 0
    if not alert.failing:
        if alert.resuming:  # it failed only while it was silenced
            alert.untold = Failures()
        _stop_repeating(state, alert)


def record_acknowledgement(state: RuleAlerts, alert: Alert, acknowledged: Acknowledged, now: datetime) -> None:
    state.acknowledgement = Acknowledgement(by=acknowledged.by, until=now + timedelta(minutes=acknowledged.minutes))
    if acknowledged.nonce:
        _remember(state, acknowledged.nonce)
    note(alert, now, "acknowledged", f"by {acknowledged.by}, for {acknowledged.minutes} minutes")
    _stop_repeating(state, alert)


def _stop_repeating(state: RuleAlerts, alert: Alert) -> None:
    state.epoch += 1
    alert.repeat_at, alert.repeats_left, alert.resuming = None, 0, False


def _remember(state: RuleAlerts, token: str) -> None:
    state.seen = [*state.seen, token][-_SEEN_KEPT:]


def _append(failures: Failures, failure: Failure) -> None:
    failures.listed.append(failure)
    if len(failures.listed) > _FAILURES_KEPT:
        del failures.listed[0]
        failures.unlisted += 1
