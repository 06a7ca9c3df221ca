"""A rule's alert, as it is stored and as users see it."""

from datetime import datetime
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from tieout.people.recipient import Recipient
from tieout.store.ids import derive_id
from tieout.store.record import Listing, Record, Timer

if TYPE_CHECKING:
    from tieout.channels.delivery import AlertMark
    from tieout.store.reader import Reader

Reason = Literal[
    "first_notice",
    "gathered_notice",
    "resumed_notice",
    "repeat",
    "recovered",
    "rechecking",
    "acknowledged",
    "acknowledgement_expired",
    "held_acknowledged",
    "held_quiet_hours",
    "held_within_the_hour",
    "struck_off",
    "resolved_untold",
    "window_closed",
    "rule_inactive",
    "lapsed",
    "no_change",
]


class Failure(BaseModel):
    run: str
    status: Literal["failed", "error"]
    business_time: datetime
    at: datetime
    sql: str = ""  # a hash of the two queries as they ran
    source_down: str | None = None
    in_quiet_hours: bool = False


class Failures(BaseModel):
    """The latest few hundred, and a count of the rest."""

    listed: list[Failure] = []
    unlisted: int = 0

    def __len__(self) -> int:
        return len(self.listed) + self.unlisted


class Moment(BaseModel):
    at: datetime
    reason: Reason
    note: str = ""


class Told(BaseModel):
    recipient: Recipient
    outage: str | None = None  # the episode, if they heard of it as a source's outage
    source: str | None = None


class Acknowledgement(BaseModel):
    by: str
    until: datetime


class Alert(BaseModel):
    id: str
    opened_at: datetime
    latest: Failure
    failing: Failures = Failures()  # one for each business time that has not passed since
    untold: Failures = Failures()
    passing_run: str | None = None
    notices: int = 0
    owes_recovery: bool = False
    told: list[Told] = []  # since the last recovery
    repeats_left: int = 0
    repeat_at: datetime | None = None
    window_end: datetime | None = None
    rechecks: int = 0
    recheck_since: datetime | None = None  # while the latest re-check is under way
    resuming: bool = False  # an acknowledgement has expired, and a re-check is to say whether to go on
    closed_at: datetime | None = None
    closed_as: Literal["recovered", "lapsed"] | None = None
    timeline: list[Moment] = []

    @property
    def of_rule(self) -> str:
        """The id of its rule's record."""
        return self.id.partition("-")[0]

    @property
    def recheck_run(self) -> str:
        return derive_id(self.id, self.rechecks)


class AlertView(BaseModel):
    id: str
    rule: str
    state: Literal["open", "acknowledged", "recovered", "lapsed"]
    opened_at: datetime
    closed_at: datetime | None
    run: str
    business_times: list[datetime]
    failed_count: int
    acknowledged_by: str | None
    acknowledged_until: datetime | None
    timeline: list[Moment]


class RuleAlerts(Record):
    """A rule's latest alert, and what must outlast it. An earlier alert is kept as a copy, under the alert's id."""

    kind = "alert"

    rule: str
    alert: Alert | None = None
    count: int = 0
    epoch: int = 0  # a new one starts whenever what has been told stops being the news
    last_first_notice_at: datetime | None = None
    acknowledgement: Acknowledgement | None = None
    seen: list[str] = []  # failed runs and used links, so that neither counts twice
    wake_at: datetime | None = None

    @classmethod
    def blank(cls, project: str, rule: str) -> "RuleAlerts":
        return cls(project=project, id=derive_id(project, rule)[:16], rule=rule)

    @property
    def open_alert(self) -> Alert | None:
        return self.alert if self.alert and self.alert.closed_at is None else None

    def ended(self, now: datetime) -> "RuleAlerts":
        """Its rule is gone, so there is nothing more to say."""
        self.wake_at = self.acknowledgement = self.last_first_notice_at = None
        if alert := self.open_alert:
            alert.closed_at, alert.closed_as = now, "lapsed"
            alert.timeline.append(Moment(at=now, reason="rule_inactive"))
        return self

    def timer(self) -> Timer:
        return Timer(self.wake_at, "alerts")

    def listing(self) -> Listing | None:
        if self.alert is None:
            return None
        return Listing("", self.alert.opened_at, flagged=bool(self.open_alert and self.alert.failing))

    def retained_from(self) -> datetime | None:
        is_copy = self.alert and self.alert.id == self.id
        return self.alert.closed_at if self.alert and is_copy else None  # the rule's own keeps `count`, for new ids

    def view(self, now: datetime) -> AlertView:
        alert = self.alert
        assert alert
        is_silenced = self.open_alert and self.acknowledgement and self.acknowledgement.until > now
        ack = self.acknowledgement if is_silenced else None
        return AlertView(
            id=alert.id,
            rule=self.rule,
            state=alert.closed_as or ("recovered" if not alert.failing else "acknowledged" if ack else "open"),
            opened_at=alert.opened_at,
            closed_at=alert.closed_at,
            run=alert.latest.run,
            business_times=[failure.business_time for failure in alert.failing.listed],
            failed_count=len(alert.failing),
            acknowledged_by=ack and ack.by,
            acknowledged_until=ack and ack.until,
            timeline=alert.timeline,
        )


def find_alert(store: "Reader", project: str, alert_id: str) -> RuleAlerts | None:
    found = store.get_many(RuleAlerts, project, [alert_id.partition("-")[0] or alert_id, alert_id]).values()
    return next((each for each in found if each.alert and each.alert.id == alert_id), None)


def is_overtaken(store: "Reader", project: str, mark: "AlertMark") -> bool:
    state = store.get(RuleAlerts, project, mark.alerts)
    return state is not None and state.epoch != mark.epoch
