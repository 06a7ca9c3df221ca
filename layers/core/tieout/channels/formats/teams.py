"""Microsoft Teams, through a Workflows webhook."""

import re
from typing import Any

from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.markdown import MARKDOWN
from tieout.channels.outgoing import Outgoing, cut
from tieout.channels.web import json_bytes, json_size

_PART_BYTES = 8000  # of about 28 KB for the whole post
_MOST_MENTIONS = 10
_COLOURS = {"bad": "attention", "warning": "warning", "good": "good"}


def render(_destination: Http, outgoing: Outgoing) -> Request:
    def literal(text: str, **style: str) -> dict[str, Any]:
        # Unlike a TextBlock, a TextRun is not read as Markdown.
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text, **style}]}

    notice = outgoing.notice
    message = cut(outgoing.message(MARKDOWN), _PART_BYTES, json_size)
    typed = dict.fromkeys(re.findall(r"<at>([^<>{}]{1,100})</at>", notice.message or ""))
    mentions = [
        {"type": "mention", "text": f"<at>{who}</at>", "mentioned": {"id": who, "name": who}}
        for who in typed
        if f"<at>{who}</at>" in message
    ]
    card = {
        "type": "AdaptiveCard",
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "version": "1.4",
        "body": [
            literal(cut(notice.title, 300), weight="bolder", size="medium", color=_COLOURS[notice.tone]),
            *([{"type": "TextBlock", "text": message, "wrap": True}] if message else []),
            literal(outgoing.body(_PART_BYTES, json_size)),
        ],
        "actions": [{"type": "Action.OpenUrl", "title": label, "url": url} for label, url in outgoing.links],
        "msteams": {"width": "Full", "entities": mentions[:_MOST_MENTIONS]},
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return Request(json_bytes({"type": "message", "attachments": [attachment]}))


FORMAT = Format(render, seconds_between=0.25)
