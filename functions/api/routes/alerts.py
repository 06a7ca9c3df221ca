"""Alerts, and acknowledging them."""

from typing import Literal

from pydantic import Field

from tieout.alerts.alert_step import AlertOverError, acknowledge
from tieout.alerts.durations import MOST_MINUTES
from tieout.alerts.events import Acknowledged
from tieout.alerts.state import AlertView, RuleAlerts, find_alert
from tieout.config.fields import Spec

from ..problem import ApiError, not_found
from ..route import IN_PROJECT, Call, Items, Paging, route


class AlertListing(Paging):
    state: Literal["open"] | None = Field(None, description="Only those that still fail, acknowledged or not")


class AckRequest(Spec):
    minutes: int = Field(ge=1, le=MOST_MINUTES)


@route("GET", f"{IN_PROJECT}/alerts", "read", "Alerts, newest first", query=AlertListing, reply=Items[AlertView])
def list_alerts(call: Call) -> Items[AlertView]:
    listing = call.query_as(AlertListing)
    page = call.newest(RuleAlerts, listing, flagged=listing.state == "open")
    return Items(items=[each.view(call.services.now()) for each in page.records], next=page.next)


@route("GET", f"{IN_PROJECT}/alerts/{{id}}", "read", "Read an alert, with its timeline", reply=AlertView)
def get_alert(call: Call) -> AlertView:
    if (state := find_alert(call.services.store, call.project, call.path["id"])) is None:
        raise not_found("alert", call.path["id"])
    return state.view(call.services.now())


@route("POST", f"{IN_PROJECT}/alerts/{{id}}/ack", "edit", "Acknowledge an alert", body=AckRequest, reply=AlertView)
def acknowledge_alert(call: Call) -> AlertView:
    acknowledged = Acknowledged(call.principal.name, call.body_as(AckRequest).minutes)
    try:
        state = acknowledge(call.services, call.project, call.path["id"], acknowledged)
    except AlertOverError:
        raise ApiError(409, "the alert is over, so there is nothing to acknowledge") from None
    if state is None:
        raise not_found("alert", call.path["id"])
    return state.view(call.services.now())
