"""A form on a page: its fields in their present state, with the API's objections put beside them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..sessions import Note
from ..visit import Visit
from .fields import Field, Part
from .groups import Document, Group, Panel, switch_among
from .offers import Offers


@dataclass
class Control:
    field: Field
    state: Any
    name: str
    cases: list[int] | None  # of the switch beside it, in which it is shown
    children: list["Control"]
    errors: list[str]

    def walk(self) -> Iterator["Control"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def has_errors(self) -> bool:
        return any(each.errors for each in self.walk())


class Form:
    def __init__(self, visit: Visit, group: Group, saved: Document | None = None) -> None:
        """The group's key tells it from the page's other forms."""
        self.visit, self.group, self.offers = visit, group, Offers(visit)
        self.was_posted = visit.is_posting and visit.posted["form"] == group.key
        self.state = group.read(visit.posted, "") if self.was_posted else group.load(saved)
        self.notes: dict[str, list[Note]] = {}  # by the name of the control that they are about

    def document(self) -> Document:
        return self.group.dump(self.state, "") or {}

    def control(self, name: str) -> Control | None:
        return next(
            (each for each in self.root.walk() if each.name == name and not isinstance(each.field, Panel)), None
        )

    @cached_property
    def root(self) -> Control:
        root = _control(Part(self.group, self.state, ""), None)
        refusal, say = self.visit.refusal if self.was_posted else None, self.visit.say
        by_name = {each.name: each for each in root.walk() if not isinstance(each.field, Panel)}
        for problem in refusal.problems if refusal else []:
            path = [str(part) for part in problem.path]
            depth = next(n for n in range(len(path), -1, -1) if ".".join(path[:n]) in by_name)
            message = say.problem(problem.message)
            by_name[".".join(path[:depth])].errors.append(f"{'.'.join(path[depth:])}: {message}".removeprefix(": "))
        return root


def _control(part: Part, cases: list[int] | None) -> Control:
    switch = switch_among(getattr(part.field, "fields", ()))

    def cases_of(child: Part) -> list[int] | None:
        if not (switch and child.field.only) or (child.field.lingers and not child.field.is_blank(child.state)):
            return None
        return [switch.options.index(case) for case in child.field.only]

    children = [_control(child, cases_of(child)) for child in part.field.parts(part.state, part.name)]
    return Control(*part, cases, children, errors=[])
