"""Jobs' events, runs and gates."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from tieout.config.entries import JobEntry, ProjectEntry
from tieout.config.fields import Spec
from tieout.config.problems import InvalidInput
from tieout.jobs.adapters import openlineage
from tieout.jobs.attempt import Gate
from tieout.jobs.context import JobContext
from tieout.jobs.event import MAX_EVENT_BYTES, JobEvent
from tieout.jobs.intake import RejectedEvent, note_unknown_job, take_report
from tieout.jobs.job import Job
from tieout.jobs.job_run import JobRun, JobRunView, gate_of
from tieout.jobs.job_step import NotBlockedError, ingest, release
from tieout.jobs.links import SeenJob
from tieout.jobs.task_tokens import answer_waiters
from tieout.store.reader import cursor_at
from tieout.store.record import ALL_PROJECTS

from ..editing import show
from ..problem import ApiError, not_found
from ..route import IN_PROJECT, Call, Items, Paging, route
from ..shapes import ListOf, SavedObject
from .objects import entry_named

_RUN = f"{IN_PROJECT}/jobs/{{name}}/runs/{{run_id}}"


class JobSearch(Paging):
    q: str | None = Field(None, description="Part of the job's name, or of a name that it matches")


class Recorded(BaseModel):
    attempt: int


class WhichAttempt(Spec):
    attempt: int | None = Field(None, ge=0, description="By default, the latest")


class ReleaseRequest(WhichAttempt):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class SeenName(BaseModel):
    system: str
    name: str
    seen_at: datetime


class Rejection(BaseModel):
    at: datetime
    source: str
    reason: str
    claimed: dict[str, str]


@route("GET", f"{IN_PROJECT}/jobs", "read", "Search jobs", query=JobSearch, reply=ListOf(SavedObject(Job)))
def search_jobs(call: Call) -> dict[str, Any]:
    wanted = call.query_as(JobSearch)
    part = (wanted.q or "").casefold()
    page = call.services.store.page(JobEntry, call.project, limit=2000 if part else wanted.limit, cursor=wanted.cursor)
    found = [
        each
        for each in page.records
        if any(part in name.casefold() for name in (each.id, *each.spec.external_names().values()))
    ]
    following = cursor_at(found[wanted.limit - 1].id) if len(found) > wanted.limit else page.next
    return {"items": [show(entry) for entry in found[: wanted.limit]], "next": following}


@route(
    "POST",
    f"{IN_PROJECT}/job-events",
    "report",
    "Report a job's event",
    body=JobEvent,
    reply=Recorded,
    status=202,
    most_bytes=MAX_EVENT_BYTES,
)
def report_event(call: Call) -> Recorded:
    event = call.body_as(JobEvent)
    if event.project not in (None, call.project):
        raise InvalidInput.at("project", message=f"is not the project in the path, '{call.project}'")
    context = JobContext.load(call.services, call.project, event.job)
    if not context.exists:
        note_unknown_job(call.services, call.project, "event", event.job)
        raise not_found("job", event.job)
    run, attempt = ingest(context, event, call.services.now())
    answer_waiters(call.services, run)
    return Recorded(attempt=attempt)


@route(
    "POST",
    "/api/v1/lineage",
    "report",
    "Report an OpenLineage event",
    body=dict[str, Any],
    most_bytes=openlineage.MAX_LINEAGE_BYTES,
)
def report_lineage(call: Call) -> dict[str, Any]:
    only_project = None if call.principal.scope == ALL_PROJECTS else call.principal.scope
    for report in openlineage.adapt(call.body):
        take_report(call.services, report, call.services.now(), only_project)
    return {}


@route(
    "GET",
    f"{IN_PROJECT}/jobs/{{name}}/runs",
    "read",
    "A job's runs, latest first",
    query=Paging,
    reply=Items[JobRunView],
)
def list_job_runs(call: Call) -> Items[JobRunView]:
    page = call.newest(JobRun, call.query_as(Paging), entry_named(call, "jobs").id)
    return Items(items=[run.view() for run in page.records], next=page.next)


@route("GET", f"{IN_PROJECT}/blocked-gates", "read", "Runs that a rule holds", query=Paging, reply=Items[JobRunView])
def list_blocked(call: Call) -> Items[JobRunView]:
    page = call.newest(JobRun, call.query_as(Paging), flagged=True)
    return Items(items=[run.view() for run in page.records], next=page.next)


@route("GET", _RUN, "read", "A job's run, with its attempts", reply=JobRunView)
def get_job_run(call: Call) -> JobRunView:
    return _known_run(call).view()


@route("GET", f"{_RUN}/gate", "read_gates", "Read a gate", query=WhichAttempt, reply=Gate)
def get_gate(call: Call) -> Gate:
    if (run := _run(call)) is None:
        entry_named(call, "jobs")
    return gate_of(run, call.query_as(WhichAttempt).attempt)


@route(
    "POST",
    f"{_RUN}/gate/release",
    "edit",
    "Release a blocked gate",
    query=WhichAttempt,
    body=ReleaseRequest,
    reply=Gate,
)
def release_gate(call: Call) -> Gate:
    request, run = call.body_as(ReleaseRequest), _known_run(call)
    number = call.query_as(WhichAttempt).attempt if request.attempt is None else request.attempt
    try:
        run = release(
            JobContext.load(call.services, call.project, run.job), run, number, call.principal.name, request.reason
        )
    except NotBlockedError:
        raise ApiError(409, "only a blocked gate can be released, and this one is not") from None
    gate = gate_of(run, number)
    call.audit("release", "jobs", run.job, run_id=run.run_id, attempt=gate.attempt, reason=request.reason)
    return gate


@route(
    "GET", f"{IN_PROJECT}/seen-jobs", "edit", "Names that were reported lately and match no job", reply=Items[SeenName]
)
def list_seen(call: Call) -> Items[SeenName]:
    seen = [
        each
        for scope in (call.project, ALL_PROJECTS)
        for each in call.services.store.newest(SeenJob, scope, limit=100).records
    ]
    return Items(
        items=[
            SeenName.model_validate(each, from_attributes=True)
            for each in sorted(seen, key=lambda each: each.seen_at, reverse=True)
        ]
    )


@route(
    "GET",
    f"{IN_PROJECT}/rejected-events",
    "administer",
    "Events from the bus that could not be used",
    query=Paging,
    reply=Items[Rejection],
)
def list_rejected(call: Call) -> Items[Rejection]:
    paging = call.query_as(Paging)
    page = call.services.store.newest(RejectedEvent, ALL_PROJECTS, limit=paging.limit, cursor=paging.cursor)
    # An admin of all projects also sees those whose project is misspelt, which no list would show otherwise.
    projects = {entry.id for entry in call.services.store.all(ProjectEntry, ALL_PROJECTS)} - {call.project}
    visible = [
        each
        for each in page.records
        if (claimed := each.claimed.get("project", "default")) not in projects and call.principal.reaches(claimed)
    ]
    return Items(items=[Rejection.model_validate(each, from_attributes=True) for each in visible], next=page.next)


def _run(call: Call) -> JobRun | None:
    return call.services.store.get(
        JobRun, call.project, JobRun.id_of(call.project, call.path["name"], call.path["run_id"])
    )


def _known_run(call: Call) -> JobRun:
    if (run := _run(call)) is None:
        raise not_found("run of this job with the id", call.path["run_id"])
    return run
