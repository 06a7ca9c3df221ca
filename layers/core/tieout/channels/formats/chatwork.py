"""Chatwork rooms. The token is the destination's `X-ChatWorkToken` header."""

from datetime import datetime
from urllib.parse import urlencode

from tieout.channels.channel import Result
from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.outgoing import Outgoing
from tieout.channels.template import Markup
from tieout.channels.web import Answer, seconds_in

_BODY = 65_535
_ROOM_LIMIT_SECONDS = 10
# Chatwork has no escape for its [tags], so values get look-alike brackets.
_MARKUP = Markup(escape=lambda text: text.replace("[", "［").replace("]", "］"))


def render(_destination: Http, outgoing: Outgoing) -> Request:
    body = urlencode({"body": outgoing.text(_BODY, markup=_MARKUP)})
    return Request(body.encode(), {"content-type": "application/x-www-form-urlencoded"})


def judge(answer: Answer, now: datetime) -> Result:
    result = answer.result(now)
    if result.status == "delivered" and answer.json().get("errors"):
        return Result("failed", result.detail)
    if answer.status != 429:
        return result
    reset = seconds_in(answer.headers.get("x-ratelimit-reset"))
    wait = reset - now.timestamp() if reset and "per room" not in answer.text else _ROOM_LIMIT_SECONDS
    return result._replace(retry_after=wait)


FORMAT = Format(render, judge, seconds_between=1)
