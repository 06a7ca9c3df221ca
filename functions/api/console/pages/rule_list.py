"""Searching rules, and acting on several at once."""

from typing import get_args

from tieout.config.directory import RuleFilter
from tieout.config.problems import InvalidInput, Problem
from tieout.engines.registry import ENGINES

from ...routes.rules import RuleBatch, act_on_rules, search_rules
from ..forms.fields import Choice, Flag, Text
from ..forms.form import Form
from ..forms.groups import Document, Group
from ..page import page
from ..sessions import Note
from ..visit import Visit
from ..visitor import Answer

_ACTIONS = get_args(RuleBatch.model_fields["action"].annotation)
_BATCH = Group(
    "batch",
    (
        Choice("action", options=("", *_ACTIONS), switch=True),
        Text("owner", label="new_owner", only=("transfer",), offers="users"),
        Text("job", only=("link", "unlink"), offers="jobs"),
        Text("business_time", only=("run", "trial"), example="2026-12-31"),
        Flag("sure", only=("delete",)),
    ),
)


@page("rules")
def rule_list(visit: Visit) -> Answer:
    found = visit.listing(search_rules, *RuleFilter.model_fields)
    is_filtered = any(visit.query.get(name) for name in RuleFilter.model_fields)
    return visit.render("rules.html", found=found, is_filtered=is_filtered, engines=ENGINES, batch=Form(visit, _BATCH))


@rule_list.action("batch")
def act_on_chosen(visit: Visit) -> Answer:
    form, names = Form(visit, _BATCH), visit.posted.all("names")
    request = form.document()
    if not names:
        raise InvalidInput.at(message=visit.say("choose_rules_first"))
    if request.get("action") == "delete" and not request.pop("sure", False):
        raise InvalidInput.at("sure", message="is required")
    return act(form, names, request)


def act(form: Form, names: list[str], request: Document) -> Answer:
    visit = form.visit
    if request.get("action") == "link" and "job" in request:
        form.offers.create_seen_jobs([request["job"]])
    results = visit.call(act_on_rules, {**request, "names": names}).items
    refusals = [Note("bad", f"{each.name}: {visit.say.problem(each.detail)}") for each in results if not each.ok]
    if len(refusals) == len(results):
        key = next((key for key in ("job", "owner") if key in request and form.was_posted), None)
        raise InvalidInput(Problem((key,) if key else (), note.text) for note in refusals)
    done = visit.good(
        "batch_done",
        action=visit.say(f"action_{request['action']}"),
        count=len(results) - len(refusals),
        total=len(results),
    )
    return visit.done(done, *refusals)
