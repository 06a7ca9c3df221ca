"""The delivery log."""

from typing import Literal

from tieout.channels.delivery import Delivery, DeliveryView, send_again
from tieout.store.record import Step

from ..problem import ApiError
from ..route import IN_PROJECT, Call, Items, Paging, route


class DeliveryListing(Paging):
    status: Literal["failed"] | None = None


@route(
    "GET",
    f"{IN_PROJECT}/deliveries",
    "read",
    "Deliveries, newest first",
    query=DeliveryListing,
    reply=Items[DeliveryView],
)
def list_deliveries(call: Call) -> Items[DeliveryView]:
    listing = call.query_as(DeliveryListing)
    page = call.newest(Delivery, listing, flagged=listing.status == "failed")
    return Items(items=[each.view() for each in page.records], next=page.next)


@route("GET", f"{IN_PROJECT}/deliveries/{{id}}", "read", "Read a delivery", reply=DeliveryView)
def get_delivery(call: Call) -> DeliveryView:
    return call.record(Delivery, call.path["id"], "delivery").view()


@route(
    "POST", f"{IN_PROJECT}/deliveries/{{id}}/resend", "edit", "Send a delivery again", reply=DeliveryView, status=202
)
def resend(call: Call) -> DeliveryView:
    def again(delivery: Delivery) -> Step[Delivery]:
        action = delivery.notice.action
        if delivery.notice.test or (action and action.purpose == "sign-in"):
            raise ApiError(409, "a test send or a sign-in link is not sent again; ask for a new one")
        if delivery.status == "pending":
            raise ApiError(409, "the delivery is still being tried")
        return send_again(delivery, call.services.now())

    delivery = call.services.store.update(call.record(Delivery, call.path["id"], "delivery"), again)
    call.audit("resend", "deliveries", delivery.id)
    return delivery.view()
