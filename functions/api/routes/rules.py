"""Searching rules, their recent results, and actions on many at once."""

from bisect import bisect_right
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from tieout.checks.business_time import TimeText
from tieout.checks.history import Point, RuleHistory
from tieout.checks.rule import Rule
from tieout.config.directory import RuleFilter, search
from tieout.config.draft import Draft
from tieout.config.entries import RuleEntry
from tieout.config.fields import Name, Spec
from tieout.config.plan import as_written
from tieout.config.problems import InvalidInput
from tieout.store.reader import cursor_at, last_id_before

from ..editing import save, show
from ..problem import ApiError, not_found
from ..route import IN_PROJECT, Call, Items, Paging, route
from ..shapes import ListOf, SavedObject
from .objects import entry_named
from .runs import start_run


class RuleSearch(RuleFilter, Paging):
    pass


class RuleBatch(Spec):
    action: Literal["enable", "disable", "delete", "transfer", "link", "unlink", "run", "trial"]
    names: Annotated[list[Name], Field(min_length=1, max_length=100)]
    owner: Annotated[str, Field(min_length=1, max_length=256)] | None = None  # for transfer
    job: Name | None = None  # for link and unlink
    business_time: TimeText | None = None  # for run and trial


class BatchResult(BaseModel):
    name: str
    ok: bool
    status: int
    detail: str | None = None
    run: str | None = None


@route("GET", f"{IN_PROJECT}/rules", "read", "Search rules", query=RuleSearch, reply=ListOf(SavedObject(Rule)))
def search_rules(call: Call) -> dict[str, Any]:
    wanted, store = call.query_as(RuleSearch), call.services.store
    found = search(store, call.project, wanted)
    start = bisect_right(found.names, last_id_before(wanted.cursor)) if wanted.cursor else 0
    names = found.names[start : start + wanted.limit]
    records = store.get_together(*((kind, call.project, name) for kind in (RuleEntry, RuleHistory) for name in names))
    items = [
        show(entry, last_result=found.results.get(entry.id), recent_results=history.latest if history else [])
        for entry, history in zip(records[: len(names)], records[len(names) :], strict=True)
        if entry
    ]
    more = start + wanted.limit < len(found.names)
    return {
        "items": items,
        "next": cursor_at(names[-1]) if more else None,
        "total": len(found.names),
        "in_project": found.in_project,
    }


@route("GET", f"{IN_PROJECT}/rules/{{name}}/results", "read", "A rule's last seven days", reply=Items[Point])
def week_of_results(call: Call) -> Items[Point]:
    history = call.services.store.get(RuleHistory, call.project, entry_named(call, "rules").id)
    return Items(items=history.week(call.services.now()) if history else [])


@route("POST", f"{IN_PROJECT}/rule-batches", "edit", "Act on many rules", body=RuleBatch, reply=Items[BatchResult])
def act_on_rules(call: Call) -> Items[BatchResult]:
    batch = call.body_as(RuleBatch)
    needed = {"transfer": "owner", "link": "job", "unlink": "job"}.get(batch.action)
    if needed and getattr(batch, needed) is None:
        raise InvalidInput.at(needed, message=f"is required for {batch.action}")
    return Items(items=[_act_on(call, batch, name) for name in dict.fromkeys(batch.names)])


def _act_on(call: Call, batch: RuleBatch, name: str) -> BatchResult:
    def edit(draft: Draft) -> None:
        if (rule := draft.spec("rules", name)) is None:
            raise not_found("rule", name)
        draft.edits["rules"][name] = None if batch.action == "delete" else Rule.parse(_edited(as_written(rule), batch))

    try:
        if batch.action in ("run", "trial"):
            body = {"business_time": batch.business_time, "trial": batch.action == "trial"}
            started = start_run(Call(call.services, call.principal, {**call.path, "name": name}, body=body))
            return BatchResult(name=name, ok=True, status=202, run=started.body.id)
        save(call, edit, explicit=False)
    except Exception as error:
        refusal = ApiError.of(error)
        return BatchResult(name=name, ok=False, status=refusal.status, detail=refusal.detail)
    return BatchResult(name=name, ok=True, status=200)


def _edited(rule: dict[str, Any], batch: RuleBatch) -> dict[str, Any]:
    if batch.action in ("enable", "disable"):
        return {**rule, "enabled": batch.action == "enable"}
    if batch.action == "transfer":
        return {**rule, "owner": batch.owner}
    trigger = rule.get("trigger", {})
    jobs = [job for job in trigger.get("jobs", []) if job != batch.job] + [batch.job] * (batch.action == "link")
    return {**rule, "trigger": {**trigger, "jobs": jobs} if jobs or "jobs" not in trigger else {}}
