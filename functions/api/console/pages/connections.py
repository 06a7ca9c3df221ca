"""Sources and destinations, and what was sent to those."""

from ...routes.deliveries import get_delivery, list_deliveries, resend
from ...routes.objects import OBJECT_ROUTES
from ...routes.people import CONFIRM_ROUTES
from ...routes.sources import try_connection
from ...routes.test_send import send_unsaved
from ..object_form import outcome_of
from ..page import page
from ..sessions import Note
from ..visit import Visit
from ..visitor import Answer


@page("sources")
def sources(visit: Visit) -> Answer:
    return visit.render("sources.html", found=visit.listing(OBJECT_ROUTES["sources"]["list"]))


@sources.action("test")
def test_source(visit: Visit) -> Answer:
    name = visit.posted.argument
    answer = visit.call(try_connection, name=name)
    return visit.done(
        visit.good("connected", name=name, version=answer.version)
        if answer.ok
        else Note("bad", f"{name}: {answer.error}")
    )


@page("destinations")
def destinations(visit: Visit) -> Answer:
    return visit.render("destinations.html", found=visit.listing(OBJECT_ROUTES["destinations"]["list"]))


@destinations.action("test")
def test_destination(visit: Visit) -> Answer:
    return visit.done(outcome_of(visit, visit.call(send_unsaved, {"destination": visit.posted.argument})))


@destinations.action("confirm")
def confirm_destination(visit: Visit) -> Answer:
    visit.call(CONFIRM_ROUTES["destinations"], name=visit.posted.argument)
    return visit.done(visit.good("confirmation_sent"))


@page("deliveries")
def deliveries(visit: Visit) -> Answer:
    return visit.render("deliveries.html", found=visit.listing(list_deliveries, "status"))


@page("deliveries/{id}")
def delivery(visit: Visit) -> Answer:
    return visit.render("delivery.html", delivery=visit.call(get_delivery))


@deliveries.action("resend")
@delivery.action("resend")
def send_again(visit: Visit) -> Answer:
    visit.call(resend, id=visit.posted.argument)
    return visit.done(visit.good("resent"))
