"""Single fields. Each loads a saved value or reads a posted one into a state, and dumps that state for the API.

A state holds what was typed as it was typed, so a form that is refused can be shown again unchanged.
"""

import csv
from dataclasses import KW_ONLY, dataclass
from io import StringIO
from typing import Any, ClassVar, Literal, NamedTuple

from tieout.config.problems import InvalidInput

from ..posted import Posted

TYPE_AGAIN = "type this secret again: it is never sent back to the browser"


@dataclass(frozen=True)
class Field:
    widget: ClassVar[str]

    key: str
    _: KW_ONLY
    label: str = ""  # its phrases are `field_LABEL` and, if there is one, `hint_LABEL`; by default the key
    width: Literal["full", "half", "third", "sixth"] = "half"
    required: bool = False
    example: str = ""
    only: tuple[str, ...] = ()  # the cases of the switch beside it in which it applies
    lingers: bool = False  # in other cases too it is shown and kept, for as long as it has a value

    def load(self, value: Any) -> Any:
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    def read(self, posted: Posted, name: str) -> Any:
        return posted[name]

    def dump(self, state: Any, name: str) -> Any:
        """None leaves the field out."""
        return state or None

    def is_blank(self, state: Any) -> bool:
        return not state

    def parts(self, state: Any, name: str) -> list["Part"]:
        return []


class Part(NamedTuple):
    field: Field
    state: Any
    name: str


@dataclass(frozen=True, kw_only=True)
class Text(Field):
    widget = "text"
    offers: str = ""  # which suggestions
    keyboard: str = "text"
    verbatim: bool = False

    def dump(self, state: str, name: str) -> Any:
        return (state if self.verbatim else state.strip()) or None


@dataclass(frozen=True, kw_only=True)
class Number(Text):
    keyboard: str = "decimal"


@dataclass(frozen=True, kw_only=True)
class Words(Text):
    """A list on one line. A word that holds a comma is in double quotes."""

    def load(self, value: Any) -> str:
        return ", ".join('"{}"'.format(w.replace('"', '""')) if {",", '"'} & set(w) else w for w in value or [])

    def dump(self, state: str, name: str) -> Any:
        lines = csv.reader(StringIO(state, newline=""), skipinitialspace=True)
        return [word.strip() for line in lines for word in line if word.strip()] or None


@dataclass(frozen=True, kw_only=True)
class Lines(Field):
    widget = "lines"
    rows: int = 2
    is_code: bool = True
    variables: tuple[str, ...] = ()  # that it may use


@dataclass(frozen=True, kw_only=True)
class Flag(Field):
    widget = "flag"
    default: bool = False

    def load(self, value: Any) -> bool:
        return self.default if value is None else bool(value)

    def read(self, posted: Posted, name: str) -> bool:
        return bool(posted[name])

    def dump(self, state: bool, name: str) -> Any:
        return None if state == self.default else state


@dataclass(frozen=True, kw_only=True)
class Choice(Field):
    """The first option is the default. With `offers` the options are only the switch's cases."""

    widget = "choice"
    options: tuple[str, ...] = ("",)
    offers: str = ""
    switch: bool = False
    as_buttons: bool = False

    def load(self, value: Any) -> str:
        return super().load(value) or self.options[0]

    def is_blank(self, state: str) -> bool:
        return state in ("", self.options[0])

    def case_number(self, value: str) -> int | None:
        case = value.partition(":")[0]
        return self.options.index(case) if case in self.options else None


@dataclass(frozen=True, kw_only=True)
class Several(Field):
    widget = "several"
    options: tuple[str, ...]

    def load(self, value: Any) -> list[str]:
        return list(value or [])

    def read(self, posted: Posted, name: str) -> list[str]:
        return posted.all(name)


class SecretState(NamedTuple):
    kept: dict[str, Any]  # the API's placeholder, or a Secrets Manager ARN
    text: str = ""
    remove: bool = False
    lost: bool = False  # typed before the form was last shown, and not since
    is_plain: bool = False  # an unmasked header or parameter, which alone is ever shown


@dataclass(frozen=True, kw_only=True)
class SecretField(Field):
    widget = "secret"
    may_be_plain: bool = False

    def load(self, value: Any) -> SecretState:
        if isinstance(value, dict):
            return SecretState(value)
        return SecretState({}, value or "", is_plain=self.may_be_plain)

    def read(self, posted: Posted, name: str) -> SecretState:
        return SecretState(
            posted.mapping(f"{name}:kept"), posted[name], bool(posted[f"{name}:remove"]), bool(posted[f"{name}:lost"])
        )

    def dump(self, state: SecretState, name: str) -> Any:
        if state.remove:
            return None
        if state.text:
            is_arn = not state.is_plain and state.text.startswith("arn:") and ":secretsmanager:" in state.text
            return {"secret": state.text.strip()} if is_arn else state.text
        if state.lost:  # or the old secret would be kept, and the new one dropped without a word
            raise InvalidInput.at(name, message=TYPE_AGAIN)
        return state.kept or None

    def is_blank(self, state: SecretState) -> bool:
        return not (state.kept or state.text)
