"""A rule's page."""

from tieout.store.ids import random_id

from ...routes.objects import OBJECT_ROUTES
from ...routes.rules import week_of_results
from ...routes.run_ranges import start_range
from ...routes.runs import list_runs, start_run
from ...routes.test_send import send_for_rule
from ..chart import draw_week
from ..forms.fields import Flag, Text
from ..forms.form import Form
from ..forms.groups import Group
from ..object_form import outcome_of
from ..page import page
from ..visit import Visit
from ..visitor import Answer
from .rule_list import act

_RUN = Group("run", (Text("business_time", example="2026-12-31", width="full"), Flag("trial", width="full")))
_RANGE = Group(
    "range",
    (
        Text("first", required=True, example="2026-12-01"),
        Text("last", required=True, example="2026-12-31"),
        Flag("trial", width="full"),
    ),
)
_LINK = Group("link", (Text("job", label="job_to_link", offers="jobs", required=True, width="full"),))


@page("rules/{name}")
def rule_page(visit: Visit) -> Answer:
    return visit.render(
        "rule.html",
        rule=visit.call(OBJECT_ROUTES["rules"]["get"]),
        chart=draw_week(visit.call(week_of_results).items, visit.services.now().astimezone(visit.zone)),
        runs=visit.listing(list_runs, limit=20),
        forms={group.key: Form(visit, group) for group in (_RUN, _RANGE, _LINK)},
        once=random_id(),
    )


@rule_page.action("run")
def run(visit: Visit) -> Answer:
    started = visit.call(start_run, Form(visit, _RUN).document(), headers=_once(visit))
    return visit.redirect(visit.url("runs", started.id))


@rule_page.action("range")
def run_range(visit: Visit) -> Answer:
    started = visit.call(start_range, Form(visit, _RANGE).document(), headers=_once(visit))
    return visit.done(visit.good("runs_started", count=len(started.items)))


@rule_page.action("enable", "disable", "link", "unlink")
def change(visit: Visit) -> Answer:
    form, action = Form(visit, _LINK), visit.posted.verb
    job = {"job": visit.posted.argument} if action == "unlink" else form.document()
    return act(form, [visit.name], {"action": action, **job})


@rule_page.action("test")
def test_alert(visit: Visit) -> Answer:
    return visit.done(*(outcome_of(visit, each) for each in visit.call(send_for_rule).items))


def _once(visit: Visit) -> dict[str, str]:
    """So that a double click starts nothing twice."""
    return {"idempotency-key": visit.posted["once"]}
