"""Jobs, their runs, and their gates."""

from tieout.channels.samples import SAMPLE_ID

from ...problem import ApiError
from ...routes.job_runs import get_job_run, list_blocked, list_job_runs, release_gate, search_jobs
from ...routes.objects import OBJECT_ROUTES
from ...routes.rules import search_rules
from ...routes.test_send import send_for_job
from ..forms.fields import Lines
from ..forms.form import Form
from ..forms.groups import Group
from ..forms.offers import Offers
from ..object_form import outcome_of
from ..page import page
from ..visit import Visit
from ..visitor import Answer
from .runs import explain_test_link

_JOBS_A_PAGE = 20  # each costs three reads. A search can find more, and lists those without their latest run
_RELEASE = (Lines("reason", is_code=False, required=True, width="full"),)


@page("jobs")
def job_list(visit: Visit) -> Answer:
    found = visit.listing(search_jobs, "q", limit=_JOBS_A_PAGE)
    latest = {
        job["name"]: visit.call(list_job_runs, query={"limit": 1}, name=job["name"]).items
        for job in found["items"][:_JOBS_A_PAGE]
    }
    return visit.render("jobs.html", found=found, latest=latest, seen=Offers(visit).seen)


@page("gates")
def blocked_gates(visit: Visit) -> Answer:
    return visit.render("gates.html", gates=visit.listing(list_blocked))


@page("jobs/{name}")
def job_page(visit: Visit) -> Answer:
    return visit.render(
        "job.html",
        job=visit.call(OBJECT_ROUTES["jobs"]["get"]),
        runs=visit.listing(list_job_runs, limit=20),
        rules=visit.call(search_rules, query={"job": visit.name, "limit": 10}),
    )


@job_page.action("test")
def test_notifications(visit: Visit) -> Answer:
    return visit.done(*(outcome_of(visit, each) for each in visit.call(send_for_job).items))


@page("jobs/{name}/runs/{run_id}")
def job_run_page(visit: Visit) -> Answer:
    try:
        run = visit.call(get_job_run)
    except ApiError as error:
        if error.status == 404 and visit.request.path["run_id"] == SAMPLE_ID:
            return explain_test_link(visit)
        raise
    return visit.render(
        "job_run.html", run=run, forms={each.attempt: _release_form(visit, each.attempt) for each in run.attempts}
    )


@job_run_page.action("release")
def release(visit: Visit) -> Answer:
    attempt = visit.posted.argument
    visit.call(release_gate, {**_release_form(visit, attempt).document(), "attempt": attempt})
    return visit.done(visit.good("gate_released"))


def _release_form(visit: Visit, attempt: object) -> Form:
    return Form(visit, Group(f"release-{attempt}", _RELEASE))
