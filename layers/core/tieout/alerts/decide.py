"""An alert's whole life, as one pure function of its state, an event and the time."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from tieout.alerts.events import (
    Acknowledged,
    Event,
    Passed,
    Situation,
    note,
    record_acknowledgement,
    record_failure,
    record_pass,
)
from tieout.alerts.state import Alert, Failure, Failures, Reason, RuleAlerts

GATHER_FOR = timedelta(hours=1)
LAPSE_AFTER = timedelta(days=1)
_RECHECK_PATIENCE = timedelta(hours=1)


class Telling(NamedTuple):
    kind: Literal["first", "repeat", "recovery"]
    number: int  # within the alert, for derived ids
    failures: Failures
    epoch: int


@dataclass
class Decision:
    state: RuleAlerts  # its `wake_at` is the next timer
    tellings: list[Telling] = field(default_factory=list)
    recheck: datetime | None = None  # the business time to check again
    reason: Reason = "no_change"


def decide(state: RuleAlerts, event: Event, situation: Situation, now: datetime) -> Decision:
    state, still_failing = state.model_copy(deep=True), False
    if event is None and not (state.wake_at and state.wake_at <= now):
        return Decision(state)
    if isinstance(event, Failure) and event.run not in state.seen:
        still_failing = record_failure(state, event, situation, now)
    if (alert := state.open_alert) is None:
        return Decision(state)
    if isinstance(event, Passed):
        record_pass(state, alert, event, situation, now)
    if isinstance(event, Acknowledged):
        record_acknowledgement(state, alert, event, now)
    decider = _Decider(Decision(state), alert, situation, now, by_timer=event is None)
    state.wake_at = decider.settle(still_failing)
    return decider.decision


@dataclass
class _Decider:
    """Each method does what is due now, and returns when to look again."""

    decision: Decision
    alert: Alert
    situation: Situation
    now: datetime
    by_timer: bool

    def settle(self, still_failing: bool) -> datetime | None:
        alert = self.alert
        if silenced_until := self._under_acknowledgement():
            return silenced_until
        if alert.resuming and not still_failing and (answer_by := self._recheck_before_resuming()):
            return answer_by
        if alert.resuming:
            alert.untold = alert.untold or alert.failing.model_copy(deep=True)
        held_until = self._first_notice() if alert.untold else None
        if not alert.failing:
            return min(filter(None, [held_until, self._recover()]), default=None) or self._close()
        repeat_at = self._repeat(still_failing and not self.decision.tellings)
        return min(filter(None, [held_until, repeat_at]), default=None) or self._lapse()

    def _under_acknowledgement(self) -> datetime | None:
        state, alert = self.decision.state, self.alert
        if (acknowledgement := state.acknowledgement) is None:
            return None
        if self.now >= acknowledgement.until:
            state.acknowledgement = None
            if alert.opened_at < acknowledgement.until and alert.failing:
                self._note("acknowledgement_expired")
                alert.resuming, alert.recheck_since = True, None
            return None
        if not alert.failing:
            alert.untold = Failures()
            return None  # a recovery is told even so
        self._note("held_acknowledged")
        return acknowledgement.until

    def _recheck_before_resuming(self) -> datetime | None:
        """None if there will be no answer to wait for. Alerting then resumes, unless the rule has been stopped."""
        alert = self.alert
        if not self.situation.is_active:
            alert.resuming = False
        if not (alert.resuming and alert.failing.listed):
            return None
        if alert.recheck_since:
            answer_by = alert.recheck_since + _RECHECK_PATIENCE
            return answer_by if self.now < answer_by else None
        # Only a timer starts one: run after run from their own results would be a chain, which Lambda cuts.
        return self._recheck() + _RECHECK_PATIENCE if self.by_timer else self.now + timedelta(seconds=1)

    def _first_notice(self) -> datetime | None:
        state, alert, policy = self.decision.state, self.alert, self.situation.policy
        resumed, alert.resuming = alert.resuming, False
        if resumed:
            state.last_first_notice_at, alert.window_end = None, self.situation.window_end(self.now)
        if state.last_first_notice_at and self.now < state.last_first_notice_at + GATHER_FOR:
            self._note("held_within_the_hour")
            return state.last_first_notice_at + GATHER_FOR
        if quiet_end := self._quiet_end():
            return quiet_end
        waited = len(alert.untold) > 1 or (alert.timeline and alert.timeline[-1].reason.startswith("held"))
        self._tell(
            "first", "resumed_notice" if resumed else "gathered_notice" if waited else "first_notice", alert.untold
        )
        state.last_first_notice_at, alert.untold = self.now, Failures()
        alert.repeats_left = policy.times - 1 if isinstance(policy.times, int) else 0
        alert.repeat_at = self._next_repeat() if alert.failing and (alert.repeats_left or policy.until_ack) else None
        return None

    def _repeat(self, still_failing: bool) -> datetime | None:
        alert, policy = self.alert, self.situation.policy
        if alert.repeat_at is None:
            return None
        if not self.situation.is_active:
            return self._stop_repeating("rule_inactive")
        if policy.until_ack:
            return self._repeat_until_acknowledged(alert.repeat_at, still_failing)
        if self.now < alert.repeat_at:
            return alert.repeat_at
        if alert.repeats_left and (quiet_end := self._quiet_end()):
            return quiet_end
        if alert.repeats_left:
            self._tell("repeat", "repeat", alert.failing)
            alert.repeats_left -= 1
        alert.repeat_at = self._next_repeat() if alert.repeats_left else None
        return alert.repeat_at

    def _repeat_until_acknowledged(self, due: datetime, still_failing: bool) -> datetime | None:
        alert = self.alert
        if alert.window_end is None or self.now >= alert.window_end or not alert.failing.listed:
            return self._stop_repeating("window_closed")
        if (still_failing or self.now >= due) and (quiet_end := self._quiet_end()):
            return min(quiet_end, alert.window_end)
        if still_failing:
            self._tell("repeat", "repeat", alert.failing)
        if self.now >= due:
            alert.repeat_at = self._next_repeat()
            under_way = alert.recheck_since and self.now < alert.recheck_since + _RECHECK_PATIENCE
            if not (under_way or still_failing):
                self._recheck()
        return min(alert.repeat_at or due, alert.window_end)

    def _recover(self) -> datetime | None:
        if not self.alert.owes_recovery:
            return None
        if (quiet_end := self._quiet_end()) is None:
            self._tell("recovery", "recovered", self.alert.failing)
        return quiet_end

    def _close(self) -> datetime | None:
        if not self.alert.notices:
            self._note("resolved_untold")
        self.alert.closed_at, self.alert.closed_as = self.now, "recovered"
        return None

    def _lapse(self) -> datetime | None:
        if self.now < (lapses_at := self.alert.latest.at + LAPSE_AFTER):
            return lapses_at
        self._note("lapsed")
        self.alert.closed_at, self.alert.closed_as = self.now, "lapsed"
        return None

    def _quiet_end(self) -> datetime | None:
        if (end := self.situation.quiet_until(self.now)) <= self.now:
            return None
        self._note("held_quiet_hours")
        return end

    def _recheck(self) -> datetime:
        self.alert.rechecks += 1
        self.alert.recheck_since = self.now
        self.decision.recheck = max(failure.business_time for failure in self.alert.failing.listed)
        self._note("rechecking", f"run {self.alert.recheck_run}")
        return self.now

    def _next_repeat(self) -> datetime:
        return self.now + timedelta(minutes=self.situation.policy.every_minutes)

    def _stop_repeating(self, reason: Reason) -> datetime | None:
        self._note(reason)
        self.alert.repeat_at = None
        return self.alert.repeat_at

    def _tell(self, kind: Literal["first", "repeat", "recovery"], reason: Reason, failures: Failures) -> None:
        alert, state = self.alert, self.decision.state
        alert.notices += 1
        if alert.owes_recovery != (kind != "recovery"):  # the opposite of what was last told
            alert.owes_recovery, state.epoch = not alert.owes_recovery, state.epoch + 1
        self.decision.tellings.append(Telling(kind, alert.notices, failures, state.epoch))
        self._note(reason)

    def _note(self, reason: Reason, text: str = "") -> None:
        self.decision.reason = reason
        note(self.alert, self.now, reason, text)
