"""Who is on call, and confirming email addresses."""

from datetime import datetime
from functools import partial
from itertools import islice

from pydantic import BaseModel, Field

from tieout.channels.confirmation import address_of, ask_to_confirm
from tieout.channels.delivery import DeliveryView
from tieout.config.entries import load_settings
from tieout.config.fields import Spec
from tieout.config.project import NOUNS, Section

from ..problem import ApiError
from ..route import IN_PROJECT, Call, Items, route
from .objects import entry_named


class ShiftView(BaseModel):
    user: str
    start: datetime
    end: datetime


class ShiftCount(Spec):
    count: int = Field(2, ge=1, le=100)


@route(
    "GET",
    f"{IN_PROJECT}/on-call/{{name}}/shifts",
    "read",
    "Who is on call now, and next",
    query=ShiftCount,
    reply=Items[ShiftView],
)
def list_shifts(call: Call) -> Items[ShiftView]:
    rota, zone = entry_named(call, "on_call").spec, load_settings(call.services.store, call.project).zone_of()
    shifts = islice(rota.shifts(call.services.now(), zone), call.query_as(ShiftCount).count)
    return Items(items=[ShiftView(**shift._asdict()) for shift in shifts])


def _send_link_again(section: Section, call: Call) -> DeliveryView:
    entry, services = entry_named(call, section), call.services
    if address_of(entry.spec) is None or not entry.is_unverified:
        raise ApiError(409, f"the {NOUNS[section]} '{entry.id}' has no email address that waits to be confirmed")
    delivery = ask_to_confirm(entry, load_settings(services.store, call.project).language, services.now())
    services.store.transact(save=[entry, delivery])
    return delivery.view()


CONFIRM_ROUTES = {
    section: route(
        "POST",
        f"{IN_PROJECT}/{section}/{{name}}/confirm",
        "edit",
        "Send the confirmation link again",
        reply=DeliveryView,
        status=202,
    )(partial(_send_link_again, section))
    for section in ("destinations", "users")
}
