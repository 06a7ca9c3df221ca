"""What needs attention now."""

from ...routes.alerts import list_alerts
from ...routes.deliveries import list_deliveries
from ...routes.job_runs import list_blocked, search_jobs
from ...routes.objects import OBJECT_ROUTES
from ...routes.rules import search_rules
from ..page import page
from ..visit import Visit
from ..visitor import Answer

_SHOWN = 10


@page("")
def overview(visit: Visit) -> Answer:
    failing = visit.call(search_rules, query={"last_result": "failing", "state": "enabled", "limit": _SHOWN})
    first_steps = {}
    if not failing["in_project"]:
        lists = {
            "sources": OBJECT_ROUTES["sources"]["list"],
            "destinations": OBJECT_ROUTES["destinations"]["list"],
            "jobs": search_jobs,
        }
        first_steps = {name: bool(visit.call(route, query={"limit": 1})["items"]) for name, route in lists.items()}
        first_steps["rules"] = False
    return visit.render(
        "overview.html",
        failing=failing,
        first_steps=first_steps,
        alerts=visit.call(list_alerts, query={"state": "open", "limit": _SHOWN}),
        gates=visit.call(list_blocked, query={"limit": _SHOWN}),
        undelivered=visit.call(list_deliveries, query={"status": "failed", "limit": _SHOWN}),
    )
