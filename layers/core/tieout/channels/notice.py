"""A notice: what to say, in no channel's form yet. All its text is plain, and each channel escapes it."""

from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from tieout.config.fields import Language
from tieout.secrets.links import Purpose
from tieout.wording import speaker

Tone = Literal["bad", "warning", "good"]
Value = str | int | None


class Action(BaseModel):
    """A link to be signed when the notice is sent. With no nonce of its own, it takes the delivery's id."""

    purpose: Purpose
    subject: str
    nonce: str | None = None


class Notice(BaseModel):
    type: str
    language: Language
    tone: Tone
    title: str
    facts: list[tuple[str, str]] = []  # the most telling first: short channels keep only the first few
    details: list[str] = []
    omitted: int = 0  # further details that are not listed
    url: str | None = None  # a path is on Tieout's own address
    action: Action | None = None
    message: str | None = None  # the author's template
    variables: dict[str, Value] = {}
    payload: dict[str, Any] = {}  # more fields for Tieout's own webhook JSON
    incident: str | None = None  # the same on an alert's notices and on its recovery
    burst: str | None = None  # the same on notices that may be gathered into one
    test: bool = False

    def as_test(self) -> "Notice":
        title = f"{speaker(self.language)('test_prefix')} {self.title}"
        return self.model_copy(update={"title": title, "test": True, "burst": None})


def console_path(project: str, *segments: str) -> str:
    return "/".join(["/console", project, *(quote(segment, safe="") for segment in segments)])


def spell_time(moment: datetime) -> str:
    """For people: a midnight is just its date."""
    clock = f"{moment:%H:%M}"
    return f"{moment:%Y-%m-%d}" if clock == "00:00" else f"{moment:%Y-%m-%d} {clock} {moment.tzname()}"
