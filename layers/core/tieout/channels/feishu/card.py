"""A notice as a Feishu card."""

from typing import Any

from tieout.alerts.durations import CARD_MINUTES, spell_duration
from tieout.channels.markdown import markdown_with
from tieout.channels.outgoing import Outgoing, cut
from tieout.channels.web import json_size

_PART_BYTES = 6000  # of 20 KB for a custom bot's request; the app bot's 30 KB holds the card as an escaped string
_COLOURS = {"bad": "red", "warning": "orange", "good": "green"}
_MARKUP = markdown_with("&#{code};")


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}


def render_card(outgoing: Outgoing, *, takes_presses: bool = False, footer: str | None = None) -> dict[str, Any]:
    """With `takes_presses`, acknowledging is a button that calls back, and not a link."""
    notice = outgoing.notice
    in_card = takes_presses and outgoing.ack_url
    buttons: list[dict[str, Any]] = [
        {"tag": "button", "type": "default", "text": _plain(label), "url": url}
        for label, url in outgoing.links
        if url != in_card
    ]
    for minutes in CARD_MINUTES if in_card else ():
        label = outgoing.say("ack_button", duration=spell_duration(minutes, outgoing.say))
        value = {"token": outgoing.action_token, "minutes": str(minutes)}
        buttons.append({"tag": "button", "type": "primary", "text": _plain(label), "value": value})
    elements: list[dict[str, Any]] = []
    if message := cut(outgoing.message(_MARKUP), _PART_BYTES, json_size):
        elements.append({"tag": "div", "text": {"tag": "lark_md", "content": message}})
    elements.append({"tag": "div", "text": _plain(outgoing.body(_PART_BYTES, json_size))})
    if buttons:
        elements.append({"tag": "action", "actions": buttons})
    if footer:
        elements.append({"tag": "note", "elements": [_plain(footer)]})
    return {
        "config": {"wide_screen_mode": True, "update_multi": True},
        "header": {"title": _plain(cut(notice.title, 200)), "template": "grey" if footer else _COLOURS[notice.tone]},
        "elements": elements,
    }
