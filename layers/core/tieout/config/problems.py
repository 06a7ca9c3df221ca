"""Bad input, as a list of places and causes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

Path = tuple[str | int, ...]

MOST_PROBLEMS = 50  # told at once

_PLAIN_WORDS = {
    "missing": "is required",
    "model_type": "must be a mapping of fields",
    "dict_type": "must be a mapping",
    "list_type": "must be a list",
    "string_type": "must be text",
    "int_parsing": "must be a whole number",
    "decimal_parsing": "must be a number, written like 0.01",
    "bool_parsing": "must be true or false",
}


class Problem(NamedTuple):
    path: Path
    message: str

    @property
    def field(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.path).removeprefix(".")

    def under(self, *parents: str | int) -> "Problem":
        return Problem((*parents, *self.path), self.message)

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.path else self.message


class InvalidInput(ValueError):
    """Raised inside a validator, its paths are relative to the value being validated."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("; ".join(map(str, self.problems)))

    @classmethod
    def at(cls, *path: str | int, message: str) -> "InvalidInput":
        return cls([Problem(path, message)])


def suggest(name: str, valid: Iterable[str]) -> str:
    """The end of an error about an unknown name: the nearest valid one, or else a few of them."""
    by_lower_case = {each.lower(): each for each in valid}
    if nearest := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"did you mean '{by_lower_case[nearest[0]]}'?"
    if not by_lower_case:
        return "there are none"
    return "expected one of " + ", ".join(list(by_lower_case.values())[:24])


@contextmanager
def reporting_problems(*parents: str | int) -> Iterator[None]:
    """Turns validation failures into InvalidInput, which never quotes the input: it may be a secret."""
    try:
        yield
    except ValidationError as error:
        details = error.errors(include_input=False, include_url=False)
        raise InvalidInput(each.under(*parents) for detail in details for each in _problems(detail)) from None
    except InvalidInput as error:
        raise InvalidInput(each.under(*parents) for each in error.problems) from None


def _problems(detail: ErrorDetails) -> list[Problem]:
    path = tuple(part for part in detail["loc"] if part != "[key]")
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        return [each.under(*path) for each in cause.problems]
    if isinstance(cause, ValueError):
        return [Problem(path, str(cause))]
    return [Problem(path, _PLAIN_WORDS.get(detail["type"], detail["msg"].replace("Input should", "must")))]
