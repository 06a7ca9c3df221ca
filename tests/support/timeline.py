"""Plays events and timers through the pure alert decision, and keeps what it told."""

from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from tieout.alerts.decide import decide
from tieout.alerts.events import Acknowledged, Passed, Situation
from tieout.alerts.policy import AlertPolicy
from tieout.alerts.state import Failure, RuleAlerts

ZONE = ZoneInfo("Asia/Tokyo")


def local(text):
    """ "21:00" is on day 4, and "5 07:00" on the next."""
    day, _, clock = text.rpartition(" ")
    return datetime.fromisoformat(f"2027-01-{day or 4:0>2}T{clock}").replace(tzinfo=ZONE)


class Timeline:
    def __init__(self, *, finer=False, dated=True, start="00:00", **policy):
        self.situation = Situation(AlertPolicy.parse(policy), ZONE, finer, dated)
        self.state, self.now = RuleAlerts.blank("shop", "rule"), local(start)
        self.tellings, self.rechecks, self.bad_days = [], [], set()
        self.answers_rechecks = True
        self._runs = count()

    @property
    def told(self):
        """As "HH:MM kind"."""
        return [f"{at.astimezone(ZONE):%H:%M} {telling.kind}" for at, telling in self.tellings]

    @property
    def reasons(self):
        return [moment.reason for moment in self.state.alert.timeline]

    def until(self, when):
        end = local(when) if isinstance(when, str) else when
        while self.state.wake_at and self.state.wake_at <= end:
            assert self.state.wake_at > self.now, "a timer that is already due would wake its owner for ever"
            self.now = self.state.wake_at
            self.apply(None)
        self.now = end
        return self

    def fails(self, when, day=1):
        self.until(when).bad_days.add(day)
        return self.result(f"run-{next(self._runs)}", day)

    def passes(self, when, day=1, started=None):
        self.until(when).bad_days.discard(day)
        return self.result(f"run-{next(self._runs)}", day, started and local(started))

    def acknowledged(self, when, minutes):
        return self.until(when).apply(Acknowledged("primary", minutes))

    def result(self, run, day, started=None):
        business_time = local("1 00:00") + timedelta(days=day)
        if day in self.bad_days:
            return self.apply(Failure(run=run, status="failed", business_time=business_time, at=self.now))
        return self.apply(Passed(run, business_time, started or self.now))

    def apply(self, event):
        decision = decide(self.state, event, self.situation, self.now)
        self.state = RuleAlerts.model_validate_json(decision.state.model_dump_json())
        self.tellings += [(self.now, telling) for telling in decision.tellings]
        if decision.recheck:
            self.rechecks.append((self.now, day := (decision.recheck - local("1 00:00")).days))
            if self.answers_rechecks:
                self.result(self.state.alert.recheck_run, day)
        return self
