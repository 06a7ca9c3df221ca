"""Saving objects, one or a few at a time, and showing them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from tieout.config.commit import commit
from tieout.config.draft import Draft
from tieout.config.entries import Entry
from tieout.config.plan import Plan, as_written, make_plan
from tieout.config.problems import InvalidInput, Problem
from tieout.store.store import ConflictError

from .problem import ApiError
from .route import Call

_TRIES = 4


class Saved(BaseModel):
    """What the API adds to an object's own fields. Sent back, these are ignored, but for `name` and `version`."""

    name: str
    version: int
    created_at: datetime
    updated_at: datetime
    updated_by: str
    verified: bool | None = None  # of an email address
    last_result: str | None = None  # of a rule
    warnings: list[str] = []


def show(entry: Entry, **more: Any) -> dict[str, Any]:
    facts = {name: getattr(entry, name) for name in ("version", "created_at", "updated_at", "updated_by")}
    verified = {"verified": entry.confirmation.verified} if entry.confirmation else {}
    always_shown = entry.spec.model_dump(
        mode="json", include={"enabled", "kind", "timezone", "language"}, exclude_none=True
    )
    return {"name": entry.id, **always_shown, **as_written(entry.spec), **facts, **verified, **more}


def own_fields(call: Call) -> dict[str, Any]:
    if not isinstance(call.body, dict):
        raise InvalidInput.at(message="the body must be a JSON object")
    return {name: value for name, value in call.body.items() if name not in Saved.model_fields}


def check_version(call: Call, saved: Entry | None) -> None:
    """A caller who says which version they read is refused if that is no longer the saved one."""
    in_body = call.body.get("version") if isinstance(call.body, dict) else None
    in_header = call.headers.get("if-match", "").removeprefix("W/").strip('"*') or None
    for status, read in ((412, in_header), (409, in_body)):
        if read is not None and (saved is None or str(read) != str(saved.version)):
            now = f"is now version {saved.version}, saved by {saved.updated_by}" if saved else "has been deleted"
            raise ApiError(status, f"you read version {str(read)[:20]}, but it {now}; read it again before you save")


def save(call: Call, edit: Callable[[Draft], None], *, explicit: bool = True) -> Plan:
    """Lets `edit` change a fresh draft, then validates and writes it; all over again if it loses a race."""
    for tries_left in reversed(range(_TRIES)):
        draft = Draft(call.services.store, call.project)
        edit(draft)
        try:
            plan = make_plan(call.services, draft, call.principal.editor, even_if_unchanged=explicit)
        except InvalidInput as error:
            raise InvalidInput(within_object(draft, problem) for problem in error.problems) from None
        try:
            commit(call.services, plan)
            return plan
        except ConflictError:
            if not tries_left:
                raise
    raise AssertionError


def within_object(draft: Draft, problem: Problem) -> Problem:
    """A plan's paths start at the top of a config file, and a request's at its object."""
    return (
        Problem(problem.path[2:], problem.message) if problem.path[:1] and problem.path[0] in draft.edits else problem
    )


def warnings_of(plan: Plan) -> list[str]:
    return list(dict.fromkeys(str(within_object(plan.draft, warning)) for warning in plan.warnings))
