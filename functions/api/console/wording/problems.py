"""Translates the API's messages, which are in English."""

import re
import tomllib
from functools import cache
from pathlib import Path

_BLANK = re.compile(r"<(\w+)>")


@cache
def clauses() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("problems.toml").read_text("utf-8"))


def translate(message: str, language: str) -> str:
    """All of it or none, since half a translation is harder to read than either language."""
    translated = [_translate_clause(clause, language) for clause in message.split("; ")]
    return "".join(translated) if all(translated) else message


def _translate_clause(clause: str, language: str) -> str:
    for pattern, wording in _translations(language):
        if found := pattern.fullmatch(clause):
            return wording.format_map(found.groupdict())
    return ""


@cache
def _translations(language: str) -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(_BLANK.sub(r"(?P<\1>.+?)", re.escape(english))), _BLANK.sub(r"{\1}", wordings[language]))
        for english, wordings in clauses().items()
        if language in wordings
    ]
