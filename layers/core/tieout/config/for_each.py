"""`for_each`: one written rule becomes one rule for each value."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Annotated, Any

from pydantic import Field

from tieout.checks.business_time import VARIABLE_NAMES
from tieout.checks.rule import SIDES
from tieout.config.fields import OneOrMore, Spec
from tieout.config.problems import InvalidInput

_MOST_RULES = 2000
_BARE_VALUE = re.compile(r"\w+([.-]\w+)*")


class _Loop(Spec):
    for_each: Annotated[dict[str, Annotated[list[str], OneOrMore, Field(min_length=1)]], Field(min_length=1)]


def expand(name: str, rule: Any) -> Iterator[tuple[str, Any]]:
    """The rules that a written one stands for, by name: itself, unless it has `for_each`."""
    if not isinstance(rule, dict) or "for_each" not in rule:
        yield name, rule
        return
    template = dict(rule)
    loop = _Loop.parse({"for_each": template.pop("for_each")}).for_each
    _check(loop, template)
    for values in product(*loop.values()):
        filled = {**template}
        for variable, value in zip(loop, values, strict=True):
            for side in _sides_with_sql(template):
                filled[side] = {**filled[side], "sql": _fill(filled[side]["sql"], variable, value)}
            if isinstance(filled.get("description"), str):
                filled["description"] = filled["description"].replace(f"${{{variable}}}", value)
        yield ".".join([name, *(re.sub("[/%]", "_", value.strip()) for value in values)]), filled


def _sides_with_sql(rule: dict[str, Any]) -> list[str]:
    return [side for side in SIDES if isinstance(rule.get(side), dict) and isinstance(rule[side].get("sql"), str)]


def _check(loop: dict[str, list[str]], rule: dict[str, Any]) -> None:
    if prod(map(len, loop.values())) > _MOST_RULES:
        raise InvalidInput.at("for_each", message=f"would make more than the limit of {_MOST_RULES} rules")
    for variable in loop:
        if variable in VARIABLE_NAMES:
            raise InvalidInput.at("for_each", variable, message="is the name of a business-time variable")
        if not any(f"${{{variable}}}" in rule[side]["sql"] for side in _sides_with_sql(rule)):
            raise InvalidInput.at("for_each", variable, message=f"neither query uses ${{{variable}}}")


def _fill(sql: str, variable: str, value: str) -> str:
    def spell(place: re.Match[str]) -> str:
        before, after = sql[: place.start()][-1:], sql[place.end() :][:1]
        if before == after and before in ("`", '"', "'"):
            # Engines disagree on what a backslash means inside quotes.
            if value and value.isprintable() and "\\" not in value and "${" not in value:
                return value.replace(before, before * 2)
        elif _BARE_VALUE.fullmatch(value):
            return value
        raise InvalidInput.at(
            "for_each",
            variable,
            message=f"{value[:80]!r} is not safe as ${{{variable}}}: a value with spaces or punctuation needs "
            "quotes right around the variable, and none may hold a backslash",
        )

    return re.sub(re.escape(f"${{{variable}}}"), spell, sql)
