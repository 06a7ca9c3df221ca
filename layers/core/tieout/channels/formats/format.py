"""What an HTTP format is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module

from tieout.channels.channel import Result
from tieout.channels.destination import Http
from tieout.channels.outgoing import Outgoing
from tieout.channels.web import Answer


@dataclass(frozen=True)
class Request:
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Format:
    render: Callable[[Http, Outgoing], Request]
    judge: Callable[[Answer, datetime], Result] = Answer.result
    seconds_between: float = 0
    signs_itself: bool = False  # `signing_secret` is then the service's, not for Standard Webhooks


def load_format(name: str) -> Format:
    found: Format = import_module(f"{__package__}.{name}").FORMAT
    return found
