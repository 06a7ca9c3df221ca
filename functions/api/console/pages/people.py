"""Users, and the on-call calendar."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ...routes.objects import OBJECT_ROUTES
from ...routes.people import CONFIRM_ROUTES, ShiftView, list_shifts
from ..page import page
from ..visit import Visit
from ..visitor import Answer

_DAYS = 28


class Duty(NamedTuple):
    user: str
    since: datetime | None  # None if it began on an earlier day


@page("people")
def people(visit: Visit) -> Answer:
    rotas = list(visit.every(OBJECT_ROUTES["on_call"]["list"]))
    shifts = {rota["name"]: visit.call(list_shifts, query={"count": 100}, name=rota["name"]).items for rota in rotas}
    now = visit.services.now().astimezone(visit.zone)
    return visit.render(
        "people.html",
        users=visit.listing(OBJECT_ROUTES["users"]["list"]),
        rotas=[(rota, shifts[rota["name"]], _calendar(shifts[rota["name"]], now)) for rota in rotas],
        today=now.date(),
    )


@people.action("confirm")
def confirm_user(visit: Visit) -> Answer:
    visit.call(CONFIRM_ROUTES["users"], name=visit.posted.argument)
    return visit.done(visit.good("confirmation_sent"))


def _calendar(shifts: list[ShiftView], now: datetime) -> dict[date, list[Duty]]:
    """Four weeks from last Monday, in the zone of `now`. Days that are over are empty."""
    monday, calendar = now.date() - timedelta(now.weekday()), {}
    for day in (monday + timedelta(n) for n in range(_DAYS)):
        start, end = (datetime.combine(each, time(), now.tzinfo) for each in (day, day + timedelta(1)))
        calendar[day] = [
            Duty(shift.user, shift.start.astimezone(now.tzinfo) if shift.start > start else None)
            for shift in shifts
            if shift.start < end and shift.end > start and end > now
        ]
    return calendar
