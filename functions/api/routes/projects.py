"""Projects: their settings, their audit log, and the whole of one as a file."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from tieout.config.audit import AuditEntry, FieldChange
from tieout.config.commit import commit
from tieout.config.draft import Draft
from tieout.config.entries import ProjectEntry
from tieout.config.fields import Spec
from tieout.config.plan import as_written, make_plan
from tieout.config.problems import InvalidInput, Problem
from tieout.config.project import SECTIONS, Project, Settings, parse_project
from tieout.store.record import ALL_PROJECTS

from ..editing import check_version, own_fields, save, show, warnings_of
from ..problem import ApiError, FieldProblem, not_found
from ..route import IN_PROJECT, Call, Items, Paging, route
from ..shapes import ListOf, SavedObject, SentObject

_WRITING_TIME = timedelta(seconds=12)  # of the gateway's 30; the caller asks again for the rest


class ApplyOptions(Spec):
    dry_run: bool = False
    prune: bool = False


class PlannedChange(BaseModel):
    action: str
    section: str
    name: str
    fields: list[str]


class Applied(BaseModel):
    changes: list[PlannedChange]  # those made or, in a dry run, those that would be
    remaining: int
    warnings: list[FieldProblem]


class AuditView(BaseModel):
    at: datetime
    actor: str
    action: str
    section: str
    name: str
    changes: dict[str, FieldChange]


@route("GET", "/v1/projects", "read", "The projects that the token reaches", reply=ListOf(SavedObject(Settings)))
def list_projects(call: Call) -> dict[str, Any]:
    entries = call.services.store.all(ProjectEntry, ALL_PROJECTS)
    return {"items": [show(entry) for entry in entries if call.principal.reaches(entry.id)], "next": None}


@route("GET", IN_PROJECT, "read", "Read a project's settings", reply=SavedObject(Settings))
def get_project(call: Call) -> dict[str, Any]:
    return show(_saved_project(Draft(call.services.store, call.project)))


@route(
    "PUT",
    IN_PROJECT,
    "edit",
    "Replace a project's settings, or create it",
    body=SentObject(Settings),
    reply=SavedObject(Settings),
)
def put_project(call: Call) -> dict[str, Any]:
    def edit(draft: Draft) -> None:
        check_version(call, draft.saved_project)
        draft.new_settings = Settings.parse(own_fields(call))

    plan = save(call, edit)
    return show(_saved_project(Draft(call.services.store, call.project)), warnings=warnings_of(plan))


@route("DELETE", IN_PROJECT, "administer", "Delete an empty project", status=204)
def delete_project(call: Call) -> None:
    draft = Draft(call.services.store, call.project)
    if held := [section for section in SECTIONS if draft.all_saved(section)]:
        raise ApiError(409, f"the project still has {', '.join(held)}")
    call.services.store.transact(
        save=[call.audit_entry(call.project, "delete", "project", call.project)], delete=[_saved_project(draft)]
    )


@route(
    "POST",
    f"{IN_PROJECT}/apply",
    "edit",
    "Make the project match a config file",
    query=ApplyOptions,
    body=dict[str, Any],
    reply=Applied,
)
def apply(call: Call) -> Applied:
    services, options, project = call.services, call.query_as(ApplyOptions), parse_project(call.body)
    until = services.now() + _WRITING_TIME
    if call.body.get("project") and project.name != call.project:
        raise InvalidInput.at("project", message=f"is not the project in the path, '{call.project}'")
    draft = Draft(services.store, call.project)
    draft.new_settings = project.settings
    for section in SECTIONS:
        deletions = dict.fromkeys(draft.all_saved(section)) if options.prune else {}
        draft.edits[section] = deletions | project.specs[section]
    try:
        plan = make_plan(services, draft, call.principal.editor)
    except InvalidInput as error:
        raise InvalidInput(_as_written(project, error.problems)) from None
    changes = [
        PlannedChange(
            action=each.action,
            section=each.section,
            name=each.name,
            fields=list(each.fields()) if each.action == "update" else [],
        )
        for each in plan.changes
    ]
    done = len(changes) if options.dry_run else commit(services, plan, until)
    warnings = [FieldProblem.of(each) for each in _as_written(project, plan.warnings)]
    return Applied(changes=changes[:done], remaining=len(changes) - done, warnings=warnings)


@route(
    "GET",
    f"{IN_PROJECT}/export",
    "read",
    "The project as a config file, with placeholders for secrets",
    reply=dict[str, Any],
)
def export(call: Call) -> dict[str, Any]:
    draft = Draft(call.services.store, call.project)
    sections = {
        section: {name: as_written(spec) for name, spec in draft.specs(section).items()} for section in SECTIONS
    }
    return {
        "project": call.project,
        **as_written(_saved_project(draft).spec),
        **{name: specs for name, specs in sections.items() if specs},
    }


@route("GET", f"{IN_PROJECT}/audit", "read", "Changes, newest first", query=Paging, reply=Items[AuditView])
def list_changes(call: Call) -> Items[AuditView]:
    page = call.newest(AuditEntry, call.query_as(Paging))
    return Items(items=[AuditView.model_validate(each, from_attributes=True) for each in page.records], next=page.next)


def _saved_project(draft: Draft) -> ProjectEntry:
    if draft.saved_project is None:
        raise not_found("project", draft.project)
    return draft.saved_project


def _as_written(project: Project, problems: Iterable[Problem]) -> list[Problem]:
    """Problems of the rules that a `for_each` made are told once, of the rule in the file."""
    return list(
        dict.fromkeys(
            Problem(("rules", project.written_as[str(path[1])], *path[2:]) if path[:1] == ("rules",) else path, message)
            for path, message in problems
        )
    )
