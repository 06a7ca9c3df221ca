"""Gathers a burst of one notification to one chat, mailbox or phone.

The first few go at once. The next one waits, and carries a line for each that comes meanwhile. The wait doubles for as
long as the burst lasts.
"""

from datetime import datetime, timedelta

from pydantic import BaseModel

from tieout.channels.delivery import Delivery, settle
from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Record, Step
from tieout.wording import speaker

_SENT_AT_ONCE = 3
_HORIZON = timedelta(minutes=10)
_LONGEST_HOLD_MINUTES = 60
_LINES_KEPT = 100


class Arrival(BaseModel):
    delivery: str
    at: datetime
    carrier: str | None  # the delivery that carries it, perhaps itself; None if it goes at once


class Burst(Record):
    kind = "burst"

    recent: list[Arrival] = []
    carrier: str | None = None
    release_at: datetime | None = None
    hold_minutes: int = 0

    def retained_from(self) -> datetime:
        return self.recent[-1].at


def admit(burst: Burst, delivery: str, now: datetime) -> Step[Burst] | None:
    if any(arrival.delivery == delivery for arrival in burst.recent):
        return None
    carrier = None
    if sum(now - arrival.at < _HORIZON for arrival in burst.recent) < _SENT_AT_ONCE:
        burst.hold_minutes = 0
    elif burst.release_at and now < burst.release_at:
        carrier = burst.carrier
    else:
        burst.hold_minutes = min(burst.hold_minutes * 2 or 1, _LONGEST_HOLD_MINUTES)
        burst.release_at = now + timedelta(minutes=burst.hold_minutes)
        burst.carrier = carrier = delivery
    burst.recent = [*burst.recent, Arrival(delivery=delivery, at=now, carrier=carrier)][-_SENT_AT_ONCE:]
    return Step(burst)


def gather(services: Services, delivery: Delivery) -> Delivery:
    """The delivery as it then stands: still due, waiting to carry others, or carried by another."""
    store, now = services.store, services.now()
    blank = Burst(project=delivery.project, id=derive_id(delivery.notice.burst, str(delivery.recipient)))
    burst = store.update(store.current(blank), lambda burst: admit(burst, delivery.id, now))
    carrier_id = next(arrival.carrier for arrival in burst.recent if arrival.delivery == delivery.id)
    if carrier_id == delivery.id:
        return store.update(delivery, lambda delivery: _wait(delivery, burst.release_at))
    carrier = store.get(Delivery, delivery.project, carrier_id) if carrier_id else None
    if carrier and delivery.id in store.update(carrier, lambda carrier: _carry(carrier, delivery)).gathered:
        return store.update(delivery, lambda each: settle(each, "skipped", f"gathered into delivery {carrier_id}"))
    return delivery


def with_count(delivery: Delivery) -> str:
    """Its title, with the number of notices that it carries."""
    notice = delivery.notice
    if not delivery.gathered:
        return notice.title
    return speaker(notice.language)("gathered", title=notice.title, count=len(delivery.gathered))


def _wait(delivery: Delivery, until: datetime | None) -> Step[Delivery]:
    delivery.notice.burst, delivery.next_attempt_at, delivery.detail = None, until, "waiting to gather a burst"
    return Step(delivery)


def _carry(carrier: Delivery, other: Delivery) -> Step[Delivery] | None:
    if carrier.tries or carrier.status != "pending" or other.id in carrier.gathered:
        return None
    carrier.gathered.append(other.id)
    if len(carrier.notice.details) < _LINES_KEPT:
        facts = [f"{label}: {value[:80]}" for label, value in other.notice.facts[:3]]
        carrier.notice.details.append(" · ".join([other.notice.title, *facts]))
    else:
        carrier.notice.omitted += 1
    return Step(carrier)
