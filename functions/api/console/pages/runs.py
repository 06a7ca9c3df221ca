"""A run's page."""

from tieout.channels.samples import SAMPLE_ID

from ...routes.runs import UNSAVED_RULE, download_differences, get_run, start_run
from ..page import page
from ..visit import Visit
from ..visitor import Answer


def explain_test_link(visit: Visit) -> Answer:
    return visit.render("message.html", title=visit.say("test_link_title"), text=visit.say("test_link_text"), code=200)


@page("runs/{id}")
def run_page(visit: Visit) -> Answer:
    if visit.request.path["id"] == SAMPLE_ID:
        return explain_test_link(visit)
    run = visit.call(get_run)
    return visit.render("run.html", run=run, is_saved=run.rule != UNSAVED_RULE)


@run_page.action("again")
def run_again(visit: Visit) -> Answer:
    run = visit.call(get_run)
    started = visit.call(start_run, {"business_time": run.business_time.isoformat(), "trial": run.trial}, name=run.rule)
    return visit.redirect(visit.url("runs", started.id))


@page("runs/{id}/differences.csv")
def download(visit: Visit) -> Answer:
    return visit.redirect(visit.reply(download_differences).headers["location"])
