"""Slack incoming webhooks."""

import html
import re
from typing import Any

from tieout.channels import web
from tieout.channels.channel import Channel, Result
from tieout.channels.destination import Slack
from tieout.channels.outgoing import Outgoing, cut
from tieout.channels.template import Markup
from tieout.runtime.services import Services

_HEADER, _SECTION = 150, 3000
_TYPED_USER_ID = re.compile(r"(?<![\w<])@([UW][A-Z0-9]{8,})\b")
_SPLIT_MARKUP = re.compile(r"(&\w*|<[^>]*)…$")
_ERRORS = re.compile(r"invalid_\w+|no_\w+|\w+_not_found|\w+_is_archived|action_prohibited|\w+_disabled|\w+_error")

MARKUP = Markup(
    escape=lambda text: html.escape(text, quote=False), adapt=lambda text: _TYPED_USER_ID.sub(r"<@\1>", text)
)


def render(outgoing: Outgoing) -> dict[str, Any]:
    def plain(text: str) -> dict[str, Any]:
        return {"type": "plain_text", "text": text, "emoji": False}

    def marked_up(text: str) -> dict[str, Any]:
        return {"type": "mrkdwn", "text": text, "verbatim": True}

    title = cut(outgoing.notice.title, _HEADER, escape=MARKUP.escape)
    message = _SPLIT_MARKUP.sub("…", cut(outgoing.message(MARKUP), _SECTION))
    body = outgoing.body(_SECTION, markup=MARKUP)
    # Links, not buttons: Slack expects an app to acknowledge every button press.
    links = "  ·  ".join(f"<{MARKUP.escape(url).replace('|', '%7C')}|{label}>" for label, url in outgoing.links)
    sections = [marked_up(message), plain(body), marked_up(links if len(links) <= _SECTION else "")]
    return {
        "text": "\n".join(filter(None, [title, message])),
        "blocks": [
            {"type": "header", "text": plain(title)},
            *({"type": "section", "text": text} for text in sections if text["text"]),
        ],
    }


def send(services: Services, destination: Slack, outgoing: Outgoing) -> Result:
    answer = web.request(services.guard, destination.url.reveal(), web.json_bytes(render(outgoing)))
    result = answer.result(outgoing.now)
    if result.status == "delivered" and (answer.json().get("ok") is False or _ERRORS.fullmatch(answer.text.strip())):
        return Result("retry" if "rollup_error" in answer.text else "failed", result.detail)
    return result


CHANNEL = Channel("slack", send, lambda _destination: 1)
