"""Fields that hold other fields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..posted import Posted
from .fields import Choice, Field, Part

Document = dict[str, Any]

UNSHOWN = ":unshown"


def _name_in(group: str, key: str) -> str:
    return f"{group}.{key}" if group else key


@dataclass(frozen=True)
class Panel(Field):
    """A heading over some of a group's fields. It has no part in the document."""

    widget = "panel"
    fields: tuple[Field, ...] = ()
    folded: bool = False  # until it holds something

    def is_blank(self, state: Document) -> bool:
        return all(field.is_blank(state[field.key]) for field in _leaves(self.fields))

    def parts(self, state: Document, name: str) -> list[Part]:
        return _parts(self.fields, state, name)


@dataclass(frozen=True)
class Group(Field):
    """A mapping. What it has no field for travels through the page in a hidden one, so that nothing is dropped."""

    widget = "group"
    fields: tuple[Field, ...] = ()
    unpack: Callable[[Any], Document] = lambda value: value or {}  # where the fields are not the document's own
    pack: Callable[[Document], Any] = lambda document: document or None
    can_test: bool = False  # it has a `to` and a `message`

    def load(self, value: Any) -> Document:
        rest = dict(self.unpack(value))
        return {**{field.key: field.load(rest.pop(field.key, None)) for field in _leaves(self.fields)}, UNSHOWN: rest}

    def read(self, posted: Posted, name: str) -> Document:
        state = {field.key: field.read(posted, _name_in(name, field.key)) for field in _leaves(self.fields)}
        return {**state, UNSHOWN: posted.mapping(name + UNSHOWN)}

    def dump(self, state: Document, name: str) -> Any:
        values = {
            field.key: field.dump(state[field.key], _name_in(name, field.key)) for field in _leaves(self.fields, state)
        }
        return self.pack({**state[UNSHOWN], **{key: value for key, value in values.items() if value is not None}})

    def is_blank(self, state: Document) -> bool:
        return not state[UNSHOWN] and all(field.is_blank(state[field.key]) for field in _leaves(self.fields))

    def parts(self, state: Document, name: str) -> list[Part]:
        return _parts(self.fields, state, name)


@dataclass(frozen=True, kw_only=True)
class Rows(Field):
    """A list, with buttons that add and remove a row."""

    widget = "rows"
    row: Field
    unpack: Callable[[Any], list[Any]] = lambda value: value or []
    pack: Callable[[list[Any]], Any] = lambda rows: rows or None
    look: Literal["labelled", "bare", "boxed"] = "labelled"  # bare rows are labelled for screen readers only
    starts_open: bool = False  # with an empty row to type in

    def load(self, value: Any) -> list[Any]:
        return [self.row.load(each) for each in self.unpack(value)]

    def read(self, posted: Posted, name: str) -> list[Any]:
        names = [f"{name}.{position}" for position in range(len(posted.all(f"{name}:row")))]
        rows = [self.row.read(posted, each) for each in names if (posted.verb, posted.argument) != ("remove", each)]
        if posted.verb == "save":  # now, so that the API's errors count rows as the page does
            return [row for row in rows if not self.row.is_blank(row)]
        return [*rows, self.row.load(None)] if (posted.verb, posted.argument) == ("add", name) else rows

    def dump(self, state: list[Any], name: str) -> Any:
        filled = [(position, row) for position, row in enumerate(state) if not self.row.is_blank(row)]
        return self.pack([self.row.dump(row, f"{name}.{position}") for position, row in filled])

    def is_blank(self, state: list[Any]) -> bool:
        return all(map(self.row.is_blank, state))

    def parts(self, state: list[Any], name: str) -> list[Part]:
        rows = state or [self.row.load(None)] * self.starts_open
        return [Part(self.row, row, f"{name}.{position}") for position, row in enumerate(rows)]


def switch_among(fields: tuple[Field, ...]) -> Choice | None:
    return next((field for field in fields if isinstance(field, Choice) and field.switch), None)


def _leaves(fields: tuple[Field, ...], state: Document | None = None) -> Iterator[Field]:
    """The fields, out of their panels. Given a state, only those that apply in it."""
    switch = switch_among(fields)
    case = state[switch.key].partition(":")[0] if state and switch else None
    for field in fields:
        if case is None or not field.only or case in field.only or field.lingers:
            yield from _leaves(field.fields, state) if isinstance(field, Panel) else [field]


def _parts(fields: tuple[Field, ...], state: Document, name: str) -> list[Part]:
    return [
        Part(field, state, name)
        if isinstance(field, Panel)
        else Part(field, state[field.key], _name_in(name, field.key))
        for field in fields
    ]
