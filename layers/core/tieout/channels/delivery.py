"""One notice to one recipient, and its attempts. The steps here are pure."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel

from tieout.channels.destination import ChannelName, Destination
from tieout.channels.notice import Notice
from tieout.people.recipient import Recipient
from tieout.store.ids import derive_id
from tieout.store.record import Listing, Record, Step, Timer

Status = Literal["pending", "delivered", "failed", "skipped"]

RETRY_FOR = timedelta(hours=6)
ATTEMPT_LEASE = timedelta(seconds=90)  # longer than a notifier function can run
QUICK_RETRIES = 4  # these wait on the queue; later ones wait on the timer
_WAIT_SECONDS = (1, 2, 4, 8, 60, 120, 300, 600, 900)
_LONGEST_ASKED_WAIT = 6 * 3600
_ATTEMPTS_KEPT = 40


class Attempt(BaseModel):
    at: datetime
    outcome: str
    detail: str


class AlertMark(BaseModel):
    """The state of a rule's alerts that a notice was written for. Once that has moved on, it is not retried."""

    alerts: str
    epoch: int


class DeliveryView(BaseModel):
    id: str
    status: Status
    detail: str
    type: str
    title: str
    test: bool
    channel: ChannelName
    destination: str | None
    user: str | None
    correlation_id: str
    created_at: datetime
    next_attempt_at: datetime | None
    attempts: list[Attempt]


class Delivery(Record):
    kind = "delivery"

    recipient: Recipient
    channel: ChannelName
    lane: str
    notice: Notice
    buzz: Literal["app", "phone"] | None = None
    mark: AlertMark | None = None
    correlation_id: str
    created_at: datetime
    status: Status = "pending"
    detail: str = ""
    next_attempt_at: datetime | None
    first_attempt_at: datetime | None = None
    tries: int = 0
    attempts: list[Attempt] = []
    gathered: list[str] = []  # deliveries whose notices this one carries

    def timer(self) -> Timer:
        return Timer(self.next_attempt_at, self.channel, self.lane)

    def listing(self) -> Listing:
        return Listing("", self.created_at, flagged=self.status == "failed" and not self.notice.test)

    def retained_from(self) -> datetime:
        return self.next_attempt_at or self.created_at

    def is_due(self, now: datetime) -> bool:
        # The clock of whoever made it may be a little ahead.
        slack = timedelta(seconds=0 if self.tries else 1)
        return self.next_attempt_at is not None and self.next_attempt_at <= now + slack

    def view(self) -> DeliveryView:
        to_user = self.recipient.via is not None
        return DeliveryView(
            **{name: getattr(self, name) for name in DeliveryView.model_fields if name in Delivery.model_fields},
            type=self.notice.type,
            title=self.notice.title,
            test=self.notice.test,
            destination=None if to_user else self.recipient.name,
            user=self.recipient.name if to_user else None,
        )


def lane_of(project: str, recipient: Recipient, destination: Destination, spread: str) -> str:
    """Each recipient has lanes of its own, so a dead one holds up nobody else."""
    return f"{derive_id(project, recipient.name, recipient.via)}-{int(derive_id(spread), 16) % destination.lanes}"


def begin_attempt(delivery: Delivery, now: datetime) -> Step[Delivery]:
    delivery.tries += 1
    delivery.first_attempt_at = delivery.first_attempt_at or now
    delivery.next_attempt_at = now + ATTEMPT_LEASE
    return Step(delivery)


def record_attempt(
    delivery: Delivery, outcome: Status | Literal["retry"], detail: str, retry_after: float | None, now: datetime
) -> Step[Delivery]:
    delivery.attempts = [*delivery.attempts, Attempt(at=now, outcome=outcome, detail=detail)][-_ATTEMPTS_KEPT:]
    if outcome != "retry":
        return settle(delivery, outcome, detail)
    if delivery.notice.test:
        return settle(delivery, "failed", detail)
    if is_out_of_time(delivery, now):
        return settle(delivery, "failed", f"gave up after six hours: {detail}")
    backoff = _WAIT_SECONDS[min(delivery.tries, len(_WAIT_SECONDS)) - 1]
    delivery.detail = detail
    delivery.next_attempt_at = now + timedelta(seconds=max(backoff, min(retry_after or 0, _LONGEST_ASKED_WAIT)))
    return Step(delivery)


def is_out_of_time(delivery: Delivery, now: datetime) -> bool:
    return delivery.first_attempt_at is not None and now - delivery.first_attempt_at >= RETRY_FOR


def settle(delivery: Delivery, status: Status, detail: str) -> Step[Delivery]:
    delivery.status, delivery.detail, delivery.next_attempt_at = status, detail, None
    return Step(delivery)


def send_again(delivery: Delivery, now: datetime) -> Step[Delivery]:
    delivery.status, delivery.detail, delivery.next_attempt_at = "pending", "to be sent again", now
    delivery.tries, delivery.first_attempt_at, delivery.mark, delivery.notice.burst = 0, None, None, None
    return Step(delivery, wake_now=True)
