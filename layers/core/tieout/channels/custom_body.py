"""An author's message as the whole body of a request: its content type decides how values are escaped."""

import html
import json
import re
from collections.abc import Mapping
from typing import NamedTuple, NoReturn
from urllib.parse import quote_plus

from tieout.channels.notice import Value
from tieout.channels.template import PLAIN, BadTemplateError, Markup, render

_JSON = Markup(escape=lambda text: json.dumps(text, ensure_ascii=False)[1:-1], missing="null")
_MEANT_AS_JSON = re.compile(r"""\s*(\{%.*?%\}\s*)*(\{\s*(["'}]|\w+\s*:|\{%)|\[\s*("|\{\s*"|\]\s*$))""", re.DOTALL)


class Body(NamedTuple):
    content_type: str
    content: bytes


def render_body(template: str, variables: Mapping[str, Value], content_type: str | None) -> Body:
    """Raises BadTemplateError, also where the body is to be JSON and is not."""
    if content_type is None:
        is_json = _MEANT_AS_JSON.match(template) or _is_json_whatever_the_values(template, variables)
        content_type = "application/json" if is_json else "text/plain; charset=utf-8"
    markup = _markup_for(content_type.partition(";")[0].strip().lower())
    text = render(template, variables, markup)
    if markup is _JSON:
        try:
            _load(text)
        except ValueError as error:
            raise BadTemplateError(
                f"does not give valid JSON ({error}); a text variable needs quotes around it"
            ) from None
    return Body(content_type, text.encode())


def _markup_for(media_type: str) -> Markup:
    if media_type.endswith(("/json", "+json")):
        return _JSON
    if media_type == "application/x-www-form-urlencoded":
        return Markup(escape=quote_plus)
    if media_type.endswith(("xml", "html")):
        return Markup(escape=html.escape)
    return PLAIN


def _is_json_whatever_the_values(template: str, variables: Mapping[str, Value]) -> bool:
    # Stand-in values, so that the data can never choose the content type.
    neutral = {name: 0 if name.endswith("_COUNT") else "x" for name in variables}
    try:
        return isinstance(_load(render(template, neutral, _JSON)), dict | list)
    except ValueError:
        return False


def _load(text: str) -> object:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
