"""The one delivery path: look up the recipient, let the channel try once, and record what it said."""

import math
from functools import partial
from typing import Any

from tieout.alerts.state import is_overtaken
from tieout.channels import burst
from tieout.channels.channel import Channel, Result
from tieout.channels.delivery import (
    QUICK_RETRIES,
    Delivery,
    begin_attempt,
    is_out_of_time,
    lane_of,
    record_attempt,
    settle,
)
from tieout.channels.outgoing import Outgoing, cut
from tieout.channels.web import NoAnswerError
from tieout.people.address_book import Contact, look_up
from tieout.runtime.consumer import ComeBackLater, consume, route
from tieout.runtime.messages import Wake
from tieout.runtime.services import Services
from tieout.runtime.telemetry import log_failure, logger, measure
from tieout.secrets.links import Claim
from tieout.secrets.scrub import scrub
from tieout.secrets.vault import SecretUnavailableError
from tieout.store.record import Step

_DETAIL = 500
_LONGEST_WAIT_ON_QUEUE = 900


def notify(services: Services, channel: Channel, event: dict[str, Any]) -> dict[str, Any]:
    """Handles a batch from the channel's queue, or a test send for which the API is waiting."""
    if "Records" in event:
        return consume(services, channel.name, event, route(services, {Delivery: partial(_deliver, channel)}))
    wake = Wake.model_validate(event)
    delivery = services.store.get(Delivery, wake.project, wake.id)
    if delivery and delivery.notice.test and not delivery.tries:
        _try_once(services, channel, delivery)
    return {}


def prepare(services: Services, delivery: Delivery, *, sign: bool = True) -> Outgoing:
    notice, action_url = delivery.notice, None
    if notice.action and sign:
        nonce = notice.action.nonce or delivery.id
        claim = Claim(
            purpose=notice.action.purpose, project=delivery.project, subject=notice.action.subject, nonce=nonce
        )
        action_url = services.links.url(claim)
    url = services.deployment.url + notice.url if notice.url and notice.url.startswith("/") else notice.url
    titled = notice.model_copy(update={"title": burst.with_count(delivery)})
    return Outgoing(delivery.id, delivery.project, titled, services.now(), url, action_url, delivery.buzz)


def _deliver(channel: Channel, services: Services, wake: Wake) -> None:
    delivery = services.store.resume(Delivery, wake)
    if delivery and delivery.notice.burst and not delivery.tries and delivery.is_due(services.now()):
        delivery = burst.gather(services, delivery)
    if delivery is None or not delivery.is_due(services.now()):
        return
    if delivery.notice.test:  # its caller has gone, and would not expect it now
        services.store.update(delivery, lambda each: settle(each, "failed", "the test send was interrupted"))
        return
    delivery = _try_once(services, channel, delivery)
    if delivery.next_attempt_at and 0 < delivery.tries <= QUICK_RETRIES:
        # While the message waits its lane does too, so a Retry-After holds for the whole destination.
        wait = math.ceil((delivery.next_attempt_at - services.now()).total_seconds())
        if wait <= _LONGEST_WAIT_ON_QUEUE:
            raise ComeBackLater(max(wait, 0))


def _try_once(services: Services, channel: Channel, delivery: Delivery) -> Delivery:
    store = services.store
    logger.set_correlation_id(delivery.correlation_id)
    contact = look_up(store, delivery.project, delivery.recipient)
    if contact and contact.destination.type != channel.name:
        return store.update(delivery, lambda each: _reroute(each, contact))
    result, pause = _reason_not_to_send(services, delivery, contact), 0.0
    if result is None and contact:
        tries, began = delivery.tries, services.now()
        delivery = store.update(delivery, lambda each: begin_attempt(each, began) if each.tries == tries else None)
        result = _attempt(services, channel, contact, delivery)
        if result.status == "delivered" and not delivery.notice.test:
            pause = channel.seconds_between(contact.destination)
    assert result
    if result.status == "failed" or (result.status == "retry" and is_out_of_time(delivery, services.now())):
        measure("Undelivered", 0 if delivery.notice.test else 1)  # before the write: better twice than never
    delivery = store.update(delivery, lambda each: record_attempt(each, *result, services.now()))
    logger.info("delivery attempted", project=delivery.project, delivery=delivery.id, outcome=result.status)
    services.sleep(pause)  # holding the lane is what paces a burst
    return delivery


def _reason_not_to_send(services: Services, delivery: Delivery, contact: Contact | None) -> Result | None:
    action = delivery.notice.action
    if contact is None:
        return Result("failed", f"{delivery.recipient} no longer exists, or has no such contact")
    if contact.unverified and not (action and action.purpose == "confirm"):
        return Result("skipped", "the address is not confirmed")
    if delivery.tries and delivery.mark and is_overtaken(services.store, delivery.project, delivery.mark):
        return Result("skipped", "overtaken: the alert has since been acknowledged, recovered or failed again")
    return None


def _attempt(services: Services, channel: Channel, contact: Contact, delivery: Delivery) -> Result:
    destination, outgoing = contact.destination, None
    try:
        destination = services.vault.open(delivery.project, destination)
        outgoing = prepare(services, delivery)
        result = channel.send(services, destination, outgoing)
    except NoAnswerError as error:
        result = error.result
    except SecretUnavailableError as error:
        result = Result("retry", str(error))
    except Exception as error:  # still an attempt: it is retried with back-off, shown, and in the end raises the alarm
        log_failure("attempt failed", error)
        result = Result("retry", f"internal error: {type(error).__name__}")
    # Scrubbed before it is cut, since half a secret would no longer match.
    detail = scrub(result.detail, destination, also=[outgoing.action_token or ""] if outgoing else [])
    return result._replace(detail=cut(detail, _DETAIL))


def _reroute(delivery: Delivery, contact: Contact) -> Step[Delivery]:
    """The destination is now of another type. The timer takes the delivery to that type's queue."""
    delivery.channel, delivery.tries = contact.destination.type, 0
    delivery.lane = lane_of(delivery.project, delivery.recipient, contact.destination, delivery.id)
    return Step(delivery)
