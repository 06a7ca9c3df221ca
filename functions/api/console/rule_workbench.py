"""What the rule form can do before saving: preview both queries, pick their columns, and make a trial run."""

from itertools import zip_longest

from tieout.checks.rule import SIDES, Side
from tieout.checks.run import RunView
from tieout.checks.source_probe import ProbeAnswer
from tieout.config.for_each import expand
from tieout.config.problems import InvalidInput, reporting_problems

from ..problem import ApiError
from ..routes.runs import get_run, try_unsaved_rule
from ..routes.sources import preview_query
from .forms.groups import Document, Group
from .forms.offers import Offer
from .forms.rule import DIMENSION, METRIC
from .object_form import ObjectForm
from .visit import Visit

_ROWS_SHOWN = 5
_NUMBERS = ("integer", "decimal", "float", "number")
_ROLES = {"dimensions": DIMENSION, "metrics": METRIC}


class RuleForm(ObjectForm):
    """The previews and the trial run travel in hidden fields, so that a query is run only when asked for."""

    def __init__(self, visit: Visit, group: Group, saved: Document, preset: Document | None = None) -> None:
        super().__init__(visit, group, saved, preset)
        self.previews: dict[Side, ProbeAnswer] = {}
        self.trial_id = visit.posted["trial_run"]
        for side in SIDES:
            if answer := visit.posted.mapping(f"preview_{side}"):
                self._show(side, ProbeAnswer.model_validate(answer))

    def preview(self) -> None:
        rule = self._first_rule()
        for side in SIDES:
            query = rule[side]
            if "use" not in query:
                raise InvalidInput.at(side, "use", message="is required")
            request = {"sql": query.get("sql"), "business_time": self.visit.posted["sample_time"].strip() or None}
            with reporting_problems(side):
                self._show(side, self.visit.call(preview_query, request, name=query["use"]))
        if not rule.keys() & _ROLES.keys() and (source := self.previews["source"].preview):
            has_groups = len(source.rows) != 1
            for position, column in enumerate(source.columns):
                self.pick("dimensions" if has_groups and column.kind not in _NUMBERS else "metrics", position)

    def pick(self, role: str, position: int) -> None:
        """Gives a source column this role, and no other. Its partner has its name, or else its position."""
        sources, targets = (self.columns(side) for side in SIDES)
        if position >= len(sources):
            return
        name, positional = list(zip_longest(sources, targets, fillvalue=""))[position]
        partner = next((each for each in targets if each.lower() == name.lower()), positional)
        for each, group in _ROLES.items():
            rows = [row for row in self.state[each] if not group.is_blank(row)]
            if each != role:
                rows = [row for row in rows if row["source"] != name]
            elif self.role_of(name) != role:
                rows.append(group.load({"source": name, "target": partner}))
            self.state[each] = rows

    def role_of(self, column: str) -> str | None:
        return next((role for role in _ROLES if any(row["source"] == column for row in self.state[role])), None)

    def columns(self, side: Side) -> list[str]:
        return [offer.value for offer in self.offers[f"{side}_columns"]]

    def start_trial(self) -> None:
        # Its jobs and whom it tells play no part in a trial, and may not exist yet.
        rule = {name: value for name, value in self._first_rule().items() if name not in ("name", "alert")}
        if "jobs" in rule.get("trigger", {}):
            rule.setdefault("require_rows", rule.pop("trigger").get("strength") == "strong")
        request = {"rule": rule, "business_time": self.visit.posted["sample_time"].strip() or None}
        try:
            self.trial_id = self.visit.call(try_unsaved_rule, request).id
        except InvalidInput as error:
            raise InvalidInput(
                each._replace(path=each.path[each.path[:1] == ("rule",) :]) for each in error.problems
            ) from None

    def trial(self) -> RunView | None:
        try:
            return self.visit.call(get_run, id=self.trial_id) if self.trial_id else None
        except ApiError:
            return None

    def _first_rule(self) -> Document:
        return dict(next(expand("", self.document()))[1])

    def _show(self, side: Side, answer: ProbeAnswer) -> None:
        self.previews[side] = answer
        if answer.preview:
            del answer.preview.rows[_ROWS_SHOWN:]
        columns = answer.preview.columns if answer.preview else []
        self.offers.known[f"{side}_columns"] = [Offer(column.name, column.kind) for column in columns]
