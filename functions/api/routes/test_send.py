"""Test sends: the real channel, the test values, one attempt, and the channel's own answer."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

from tieout.channels.delivery import ATTEMPT_LEASE, Delivery, DeliveryView
from tieout.channels.message_check import check_message
from tieout.channels.notice import Notice
from tieout.channels.samples import Samples
from tieout.channels.template import JOB_VARIABLES, RULE_VARIABLES, BadTemplateError
from tieout.config.entries import DestinationEntry, load_settings
from tieout.config.fields import AnyCase, MessageTemplate, Name, Spec
from tieout.config.problems import InvalidInput
from tieout.config.project import Settings
from tieout.jobs.job import Job, Notification
from tieout.people.address_book import AddressBook, Contact, contact_in
from tieout.people.audience import Addressee
from tieout.runtime.messages import Wake
from tieout.store.ids import random_id

from ..problem import ApiError
from ..route import IN_PROJECT, Call, Items, route
from .objects import entry_named

_SAMPLE_NAME = "sample"
_MOST_AT_ONCE = 20


class SendRequest(Spec):
    destination: Name
    message: MessageTemplate | None = None
    kind: Annotated[Literal["transfer", "datamart", "workflow", "rule"], AnyCase] = "transfer"


class SendAnswer(DeliveryView):
    warnings: list[str] = []


@route("POST", f"{IN_PROJECT}/test-send", "edit", "Send a test notice", body=SendRequest, reply=SendAnswer)
def send_unsaved(call: Call) -> SendAnswer:
    request = call.body_as(SendRequest)
    entry, samples = call.record(DestinationEntry, request.destination, "destination"), _samples(call)
    try:
        variables = RULE_VARIABLES if request.kind == "rule" else JOB_VARIABLES
        warnings = check_message(request.message, variables, [entry.spec]) if request.message else []
    except BadTemplateError as error:
        raise InvalidInput.at("message", message=str(error)) from None
    if request.kind == "rule":
        notice = samples.of_rule(_SAMPLE_NAME, request.message)
    else:
        notification = Notification(when="finished", to=[Addressee(destination=entry.id)], message=request.message)
        notice = samples.of_job(_SAMPLE_NAME, Job(kind=request.kind), notification)
    contact = contact_in(entry)
    assert contact
    return SendAnswer(**dict(_send(call, [(contact, notice)])[0]), warnings=warnings)


@route(
    "POST",
    f"{IN_PROJECT}/jobs/{{name}}/test-send",
    "edit",
    "Test each of a job's notifications",
    reply=Items[DeliveryView],
)
def send_for_job(call: Call) -> Items[DeliveryView]:
    entry, samples = entry_named(call, "jobs"), _samples(call)
    sends = [
        (contact, samples.of_job(entry.id, entry.spec, notification))
        for notification in entry.spec.notifications
        for contact in _contacts(call, samples.settings, notification.to)
    ]
    return Items(items=_send(call, sends))


@route("POST", f"{IN_PROJECT}/rules/{{name}}/test-send", "edit", "Test a rule's alert", reply=Items[DeliveryView])
def send_for_rule(call: Call) -> Items[DeliveryView]:
    entry, samples = entry_named(call, "rules"), _samples(call)
    policy = samples.settings.policy_of(entry.spec)
    notice = samples.of_rule(entry.id, policy.message, entry.spec.owner)
    contacts = _contacts(call, samples.settings, policy.to, entry.spec.owner)
    return Items(items=_send(call, [(contact, notice) for contact in contacts], urgent=policy.urgent))


def _samples(call: Call) -> Samples:
    return Samples(call.project, load_settings(call.services.store, call.project), call.services.now())


def _contacts(call: Call, settings: Settings, audience: list[Addressee], owner: str | None = None) -> list[Contact]:
    book = AddressBook(call.services.store, call.project, settings)
    return book.resolve(audience, call.services.now(), owner).contacts


def _send(call: Call, sends: list[tuple[Contact, Notice]], *, urgent: bool = False) -> list[DeliveryView]:
    if not sends:
        raise ApiError(409, "it notifies nobody, so there is nothing to test")
    if len(sends) > _MOST_AT_ONCE:
        raise ApiError(409, f"that would be {len(sends)} notices, and a test sends {_MOST_AT_ONCE} at most")
    services, now, test = call.services, call.services.now(), random_id()
    # Not due yet, so that no queue takes them. Their timer only marks those that this request fails to make.
    later = now + ATTEMPT_LEASE
    deliveries = [
        contact.delivery(call.project, f"{test}/{n}", notice, now, test, urgent=urgent, not_before=later).record
        for n, (contact, notice) in enumerate(sends)
    ]
    services.store.transact(save=deliveries)
    services.client("lambda")  # made here, since making a client is not thread-safe

    def attempt(delivery: Delivery) -> None:
        services.invoke(delivery.channel, Wake(kind=delivery.kind, project=delivery.project, id=delivery.id))

    with ThreadPoolExecutor(len(deliveries)) as pool:
        list(pool.map(attempt, deliveries))
    attempted = services.store.get_many(Delivery, call.project, (each.id for each in deliveries))
    return [each.view() for each in attempted.values()]
