"""Tokens, the audit log, and events that could not be used."""

from tieout.store.record import ALL_PROJECTS

from ...routes.job_runs import list_rejected
from ...routes.projects import list_changes
from ...routes.tokens import NewToken, create_token, list_tokens, revoke_token
from ..forms.fields import Choice, Flag, Text
from ..forms.form import Form
from ..forms.groups import Group
from ..page import page
from ..visit import Visit
from ..visitor import Answer


def _token_form(visit: Visit) -> Form:
    fields = (Text("name", required=True), Choice("role", options=("viewer", "emitter", "editor", "admin")))
    return Form(visit, Group("token", fields + (Flag("all_projects"),) * visit.reaches_all))


def _show_tokens(visit: Visit, made: NewToken | None = None) -> Answer:
    listed = [each for each in visit.call(list_tokens).items if each.project in (visit.project, ALL_PROJECTS)]
    return visit.render("tokens.html", tokens=listed, form=_token_form(visit), made=made)


tokens = page("tokens")(_show_tokens)


@tokens.action("create")
def create(visit: Visit) -> Answer:
    fields = _token_form(visit).document()
    project = ALL_PROJECTS if fields.pop("all_projects", False) else visit.project
    # Shown in the answer itself, since a note would put it in the table.
    return _show_tokens(visit, visit.call(create_token, {**fields, "project": project}))


@tokens.action("revoke")
def revoke(visit: Visit) -> Answer:
    visit.call(revoke_token, id=visit.posted.argument)
    return visit.done(visit.good("revoked"))


@page("audit")
def audit_log(visit: Visit) -> Answer:
    return visit.render("audit.html", found=visit.listing(list_changes))


@page("rejected-events")
def rejected_events(visit: Visit) -> Answer:
    return visit.render("rejected.html", found=visit.listing(list_rejected))
