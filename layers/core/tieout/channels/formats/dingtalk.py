"""DingTalk custom robots."""

import hmac
import re
from base64 import b64encode
from datetime import datetime

from tieout.channels.channel import Result
from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.outgoing import Outgoing
from tieout.channels.web import Answer, json_bytes, json_size

_CONTENT_BYTES = 18_000  # of 20,000 for the whole request
_WAITS = {-1: None, 130101: 600, 410100: 600}  # busy; too fast, which blocks the robot for ten minutes


def render(destination: Http, outgoing: Outgoing) -> Request:
    typed = outgoing.notice.message or ""
    mentions = {
        "atMobiles": re.findall(r"@(\+?[0-9-]{7,20})", typed)[:50],
        "isAtAll": bool(re.search(r"@all\b", typed)),
    }
    body = {"msgtype": "text", "text": {"content": outgoing.text(_CONTENT_BYTES, json_size)}, "at": mentions}
    if destination.signing_secret is None:
        return Request(json_bytes(body))
    secret, timestamp = destination.signing_secret.reveal(), str(int(outgoing.now.timestamp() * 1000))
    signature = hmac.digest(secret.encode(), f"{timestamp}\n{secret}".encode(), "sha256")
    return Request(json_bytes(body), params={"timestamp": timestamp, "sign": b64encode(signature).decode()})


def judge(answer: Answer, now: datetime) -> Result:
    return answer.result_by_code(now, "errcode", _WAITS)


FORMAT = Format(render, judge, seconds_between=3.1, signs_itself=True)
