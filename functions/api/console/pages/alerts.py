"""Alerts, their timelines, and acknowledging them."""

from tieout.alerts.durations import PAGE_MINUTES, spell_duration
from tieout.wording import speaker

from ...routes.alerts import acknowledge_alert, get_alert, list_alerts
from ..page import page
from ..visit import Visit
from ..visitor import Answer


@page("alerts")
def alert_list(visit: Visit) -> Answer:
    return visit.render("alerts.html", found=visit.listing(list_alerts, "state"))


@page("alerts/{id}")
def alert_page(visit: Visit) -> Answer:
    durations = {minutes: spell_duration(minutes, speaker(visit.say.language)) for minutes in PAGE_MINUTES}
    return visit.render("alert.html", alert=visit.call(get_alert), durations=durations)


@alert_page.action("ack")
def acknowledge(visit: Visit) -> Answer:
    alert = visit.call(acknowledge_alert, {"minutes": visit.posted["minutes"]})
    return visit.done(visit.good("acknowledged", rule=alert.rule))
