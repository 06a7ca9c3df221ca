"""WeCom group robots."""

import re
from datetime import datetime

from tieout.channels.channel import Result
from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.outgoing import Outgoing, utf8_size
from tieout.channels.template import Markup
from tieout.channels.web import Answer, json_bytes

_CONTENT_BYTES = 2048
_WAITS = {-1: None, 45009: 60, 45033: 60}  # busy; too often; too many at once
_MARKUP = Markup(escape=lambda text: text.replace("<@", "＜@"))


def render(_destination: Http, outgoing: Outgoing) -> Request:
    everyone = ["@all"] if re.search(r"@all\b", outgoing.notice.message or "") else []
    text = {"content": outgoing.text(_CONTENT_BYTES, utf8_size, _MARKUP), "mentioned_list": everyone}
    return Request(json_bytes({"msgtype": "text", "text": text}))


def judge(answer: Answer, now: datetime) -> Result:
    return answer.result_by_code(now, "errcode", _WAITS)


FORMAT = Format(render, judge, seconds_between=3.1)
