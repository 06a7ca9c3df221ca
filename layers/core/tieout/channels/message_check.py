"""Tries an author's message when it is saved, so that a mistake does not wait for an incident to show."""

import re
from collections.abc import Collection, Iterable, Iterator

from tieout.channels.custom_body import render_body
from tieout.channels.destination import Destination, Http, Slack
from tieout.channels.notice import Value
from tieout.channels.template import render

_AWKWARD_TEXT = 'a "b" \\ <c>\n'
_STATUSES = ("succeeded", "failed", "error", "canceled", "skipped", "running", "missing", "passed")
_BARE_MENTION = re.compile(r"(?<![\w<.@/-])@(?![UW][A-Z0-9]{8,}\b)([^\W\d][\w.-]*)")


def check_message(message: str, names: Collection[str], destinations: Iterable[Destination]) -> list[str]:
    """Raises BadTemplateError, or returns warnings."""
    warnings, destinations = [], list(destinations)
    body_types = {each.content_type for each in destinations if isinstance(each, Http) and each.format is None}
    for variables in _trial_values(names) if "{%" in message or " if " in message else [next(_trial_values(names))]:
        render(message, variables)
        for content_type in body_types:
            render_body(message, variables, content_type)
    if any(isinstance(each, Slack) for each in destinations) and (mention := _BARE_MENTION.search(message)):
        warnings.append(
            f"{mention[0]} will notify nobody on Slack; use an id, as in @U123ABC456 or <!subteam^S123ABC456>"
        )
    return warnings


def _trial_values(names: Collection[str]) -> Iterator[dict[str, Value]]:
    for status in _STATUSES:
        for count, text in ((3, _AWKWARD_TEXT), (0, "")):
            yield {
                name: status if name.endswith("_STATUS") else count if name.endswith("_COUNT") else text
                for name in names
            }
