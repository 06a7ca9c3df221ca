"""Discord webhooks."""

import re
from datetime import datetime

from tieout.channels.channel import Result
from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.markdown import MARKDOWN
from tieout.channels.outgoing import Outgoing
from tieout.channels.web import Answer, json_bytes, seconds_in

_CONTENT = 2000
_NO_LINK_PREVIEWS = 4


def render(_destination: Http, outgoing: Outgoing) -> Request:
    # Only those whom the author typed may be pinged, whatever the values hold.
    typed = outgoing.notice.message or ""
    mentions = {
        "parse": ["everyone"] if re.search(r"@(everyone|here)\b", typed) else [],
        "users": sorted(set(re.findall(r"<@!?(\d+)>", typed)))[:100],
        "roles": sorted(set(re.findall(r"<@&(\d+)>", typed)))[:100],
    }
    body = {
        "content": outgoing.text(_CONTENT, markup=MARKDOWN),
        "allowed_mentions": mentions,
        "flags": _NO_LINK_PREVIEWS,
    }
    # Without `wait`, Discord answers 204 even for a message that it did not save.
    return Request(json_bytes(body), {"user-agent": "DiscordBot (Tieout, 1)"}, {"wait": "true"})


def judge(answer: Answer, now: datetime) -> Result:
    result = answer.result(now)
    return result._replace(retry_after=seconds_in(answer.json().get("retry_after")) or result.retry_after)


FORMAT = Format(render, judge, seconds_between=0.5)
