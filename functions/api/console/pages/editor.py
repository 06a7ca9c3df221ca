"""Creating, editing and deleting, alike for every kind of object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tieout.config.project import SECTIONS, Section

from ...problem import ApiError
from ...routes.objects import OBJECT_ROUTES
from ..forms.groups import Document
from ..forms.objects import form_of
from ..forms.offers import job_for
from ..object_form import ObjectForm, own_fields, send_test
from ..page import View, page
from ..rule_workbench import RuleForm
from ..visit import Visit
from ..visitor import Answer

_LISTED_ON = {"users": "people", "on_call": "people"}


@dataclass(frozen=True)
class _Editor:
    section: Section

    def show(self, visit: Visit) -> Answer:
        return self._render(self._form(visit))

    def save(self, visit: Visit) -> Answer:
        form = self._form(visit)
        if self.section == "rules":
            form.offers.create_seen_jobs(form.document().get("trigger", {}).get("jobs", []))
        route = OBJECT_ROUTES[self.section]["replace" if visit.name else "create"]
        return form.save(route, lambda saved: self._page_of(visit, saved.get("name")))

    def delete(self, visit: Visit) -> Answer:
        visit.call(OBJECT_ROUTES[self.section]["delete"], headers={"if-match": visit.posted["version"]})
        return visit.done(visit.good("deleted", name=visit.name), then=self._page_of(visit, None))

    def staying(self, act: Callable[[Any], None]) -> View:
        """An action that saves nothing, after which the form is shown again."""

        def view(visit: Visit) -> Answer:
            act(form := self._form(visit))
            return self._render(form)

        return view

    def _form(self, visit: Visit) -> ObjectForm:
        kind = RuleForm if self.section == "rules" else ObjectForm
        group = form_of(self.section, is_new=not visit.name)
        if not visit.name:
            return kind(visit, group, {}, self._preset(visit))
        try:
            return kind(visit, group, visit.call(OBJECT_ROUTES[self.section]["get"]))
        except ApiError as error:
            if error.status != 404 or not visit.is_posting:
                raise
            return kind(visit, group, {})  # deleted meanwhile; what was typed is still shown

    def _preset(self, visit: Visit) -> Document:
        query = visit.query
        if "copy" in query and self.section == "rules":
            return own_fields(visit.call(OBJECT_ROUTES["rules"]["get"], name=query["copy"]))
        if "job" in query and self.section == "rules":
            return {"trigger": {"jobs": [query["job"]]}}
        if "seen" in query and self.section == "jobs":
            return job_for(query.get("system", "event"), query["seen"])
        return {}

    def _render(self, form: ObjectForm) -> Answer:
        template = "rule_form.html" if self.section == "rules" else "object_form.html"
        back = self._page_of(form.visit, form.visit.name)
        return form.visit.render(
            template, form=form, section=self.section, back=back, listing=_LISTED_ON.get(self.section, self.section)
        )

    def _page_of(self, visit: Visit, name: str | None) -> str:
        if visit.query.get("back_to") == "overview":  # to go on with the first steps
            return visit.url()
        if name and self.section in ("rules", "jobs"):
            return visit.url(self.section, name)
        return visit.url(_LISTED_ON.get(self.section, self.section))


def _pick_column(form: RuleForm) -> None:
    role, _, position = form.visit.posted.argument.partition(":")
    form.pick(role, int(position) if position.isdecimal() else 0)


def _register(section: Section) -> None:
    editor = _Editor(section)
    form_page = page(f"new/{section}", f"{section}/{{name}}/edit")(editor.show)
    form_page.action("save")(editor.save)
    form_page.action("delete")(editor.delete)
    if section == "jobs":
        form_page.action("test")(editor.staying(lambda form: send_test(form, form.state["kind"])))
    if section == "rules":
        form_page.action("test")(editor.staying(lambda form: send_test(form, "rule")))
        form_page.action("preview")(editor.staying(RuleForm.preview))
        form_page.action("trial")(editor.staying(RuleForm.start_trial))
        form_page.action("pick")(editor.staying(_pick_column))


for each in SECTIONS:
    _register(each)
