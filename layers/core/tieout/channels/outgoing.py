"""A notice at the moment of sending: its links are signed, and it can be cut to a channel's size."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from tieout.channels.notice import Notice, Value
from tieout.channels.template import PLAIN, BadTemplateError, Markup, render
from tieout.wording import Say, speaker

Size = Callable[[str], int]


def utf8_size(text: str) -> int:
    return len(text.encode())


def utf16_size(text: str) -> int:
    """Chat services count an emoji as two characters."""
    return len(text.encode("utf-16-le")) // 2


def cut(text: str, limit: int, size: Size = utf16_size, escape: Callable[[str], str] = PLAIN.escape) -> str:
    """Escapes as much of `text` as fits. Cutting first means that no escape is ever split."""
    if size(whole := escape(text)) <= limit:
        return whole
    kept = bisect_right(range(min(len(text), limit)), limit, key=lambda length: size(escape(text[:length] + "…")))
    return escape(text[: kept - 1] + "…") if kept else ""


@dataclass(frozen=True)
class Outgoing:
    id: str  # the same on each retry
    project: str
    notice: Notice
    now: datetime
    url: str | None = None
    action_url: str | None = None
    buzz: Literal["app", "phone"] | None = None

    @property
    def say(self) -> Say:
        return speaker(self.notice.language)

    @property
    def ack_url(self) -> str | None:
        return self.action_url if self.notice.action and self.notice.action.purpose == "ack" else None

    @property
    def action_token(self) -> str | None:
        return self.action_url and self.action_url.rpartition("/")[2]

    @property
    def links(self) -> list[tuple[str, str]]:
        links = []
        if self.url:
            links.append((self.say("link_job" if self.notice.type.startswith("job.") else "link_run"), self.url))
        if self.notice.action and self.action_url:
            links.append((self.say(f"link_{self.notice.action.purpose}"), self.action_url))
        return links

    @property
    def variables(self) -> dict[str, Value]:
        urls = {"JOB_URL": self.url, "RUN_URL": self.url, "ACK_URL": self.ack_url or ""}
        return {name: urls.get(name, value) for name, value in self.notice.variables.items()}

    def message(self, markup: Markup = PLAIN) -> str:
        """The author's message. A template that fails on real values must not cost the notice."""
        try:
            return render(self.notice.message, self.variables, markup).strip() if self.notice.message else ""
        except BadTemplateError as error:
            return markup.escape(f"(The message {error})")

    def own_json(self) -> dict[str, Any]:
        notice = self.notice
        fields = {"type": notice.type, "title": notice.title, "test": notice.test, "project": self.project}
        acknowledging = {"ack_url": self.ack_url} if "alert_id" in notice.payload else {}
        return {**fields, "url": self.url, **notice.payload, **acknowledging}

    def body(self, limit: int, size: Size = utf16_size, markup: Markup = PLAIN) -> str:
        """The facts, then as many details as fit, then a count of the rest."""
        notice = self.notice
        unlisted = len(notice.details) + notice.omitted
        room = limit - (size(markup.escape(self.say("and_more", count=unlisted))) + 1 if unlisted else 0)
        lines = []
        for label, value in notice.facts:
            # No fact may take all the room from those after it.
            if line := cut(f"{label}: {value}" if label else value, min(room - 1, limit // 2), size, markup.escape):
                lines.append(line)
                room -= size(line) + 1
        for detail in notice.details:
            if (room := room - size(line := markup.escape(f"• {detail}")) - 1) < 0:
                break
            lines.append(line)
            unlisted -= 1
        if unlisted:
            lines.append(markup.escape(self.say("and_more", count=unlisted)))
        return "\n".join(lines)

    def text(self, limit: int, size: Size = utf16_size, markup: Markup = PLAIN) -> str:
        """The whole notice as one text. Links are never cut; the title and the message take a share of the rest."""
        links = "\n".join(f"{label}: {url}" for label, url in self.links if size(url) < limit * 0.4)
        room = limit - size(links) - 3 * size("\n")
        title = cut(self.notice.title, room // 3, size, markup.escape)
        message = cut(self.message(markup), (room - size(title)) // 2, size)
        body = self.body(room - size(title) - size(message), size, markup)
        return "\n".join(filter(None, [title, message, body, links]))
