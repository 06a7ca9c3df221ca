"""Starting runs by hand, and reading them."""

from datetime import timedelta
from typing import Any

from pydantic import Field, model_validator

from tieout.checks.business_time import TimeText, parse_time
from tieout.checks.rule import Rule
from tieout.checks.run import Run, RunView
from tieout.checks.starter import RunStarter
from tieout.config.draft import Draft
from tieout.config.entries import load_settings
from tieout.config.fields import Spec
from tieout.config.problems import InvalidInput
from tieout.config.project import Settings
from tieout.config.validation import Review
from tieout.store.bucket import differences_key
from tieout.store.ids import derive_id, random_id

from ..problem import ApiError
from ..route import IN_PROJECT, Call, Items, Paging, Reply, route
from .objects import entry_named

UNSAVED_RULE = "(unsaved)"


class AtBusinessTime(Spec):
    business_time: TimeText | None = Field(None, description="Also `at`. By default, the last whole period")

    @model_validator(mode="before")
    @classmethod
    def _take_the_flags_name(cls, data: Any) -> Any:
        if isinstance(data, dict) and "at" in data and "business_time" not in data:
            return {"business_time" if name == "at" else name: value for name, value in data.items()}
        return data


class RunRequest(AtBusinessTime):
    trial: bool = False


class TrialOfUnsaved(AtBusinessTime):
    rule: Rule


class RunListing(Paging):
    days: int | None = Field(None, ge=1, le=3650)


@route("POST", f"{IN_PROJECT}/rules/{{name}}/runs", "edit", "Start a run", body=RunRequest, reply=RunView, status=202)
def start_run(call: Call) -> RunView:
    request, entry = call.body_as(RunRequest), entry_named(call, "rules")
    if not (entry.spec.enabled or request.trial):
        raise ApiError(409, f"the rule '{entry.id}' is disabled; enable it, or make this a trial run")
    return _start(call, entry.id, entry.spec, load_settings(call.services.store, call.project), request, request.trial)


@route(
    "POST",
    f"{IN_PROJECT}/trial-runs",
    "edit",
    "Try a rule without saving it",
    body=TrialOfUnsaved,
    reply=RunView,
    status=202,
)
def try_unsaved_rule(call: Call) -> RunView:
    request = call.body_as(TrialOfUnsaved)
    review = Review(Draft(call.services.store, call.project), call.services.deployment.is_local)
    review.check(("rule",), request.rule)
    if review.problems:
        raise InvalidInput(review.problems)
    return _start(call, UNSAVED_RULE, request.rule, review.draft.settings, request, trial=True)


@route(
    "GET",
    f"{IN_PROJECT}/rules/{{name}}/runs",
    "read",
    "A rule's runs, newest first",
    query=RunListing,
    reply=Items[RunView],
)
def list_runs(call: Call) -> Items[RunView]:
    listing = call.query_as(RunListing)
    since = call.services.now() - timedelta(days=listing.days) if listing.days else None
    page = call.newest(Run, listing, call.path["name"], since=since)
    if not page.records:
        entry_named(call, "rules")  # a deleted rule's runs are still listed; a name that never was is not found
    return Items(items=[run.view() for run in page.records], next=page.next)


@route("GET", f"{IN_PROJECT}/runs/{{id}}", "read", "Read a run", reply=RunView)
def get_run(call: Call) -> RunView:
    return call.record(Run, call.path["id"], "run").view()


@route(
    "GET", f"{IN_PROJECT}/runs/{{id}}/differences.csv", "read", "Download every difference of a failed run", status=303
)
def download_differences(call: Call) -> Reply:
    run = call.record(Run, call.path["id"], "run")
    if run.findings is None or run.findings.status != "failed":
        raise ApiError(409, f"only a failed run has differences, and this one's status is {run.report().status}")
    key = differences_key(run.project, run.id, run.round)
    return Reply(headers={"location": call.services.bucket.download_url(key, f"differences-{run.id}.csv")})


def _start(call: Call, name: str, rule: Rule, settings: Settings, request: AtBusinessTime, trial: bool) -> RunView:
    zone, given = settings.zone_of(rule), request.business_time
    business_time = (
        parse_time(given, zone) if given else rule.assumed_business_time(call.services.now().astimezone(zone))
    )
    key = call.headers.get("idempotency-key")
    run_id = derive_id(call.project, name, given, trial, key) if key else random_id()
    starter = RunStarter(call.services, call.project, settings)
    step = starter.step(run_id, name, rule, "trial" if trial else "manual", business_time, assumed=given is None)
    return (step.record if call.services.store.create(step) else call.record(Run, run_id, "run")).view()
