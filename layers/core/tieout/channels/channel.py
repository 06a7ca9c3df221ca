"""What a channel is: it renders a notice, makes one attempt, and says how that went."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tieout.channels.destination import ChannelName
from tieout.channels.outgoing import Outgoing

if TYPE_CHECKING:
    from tieout.runtime.services import Services


class Result(NamedTuple):
    status: Literal["delivered", "retry", "failed", "skipped"]
    detail: str
    retry_after: float | None = None  # seconds, where the channel named a wait


@dataclass(frozen=True)
class Channel:
    name: ChannelName
    send: Callable[["Services", Any, Outgoing], Result]  # takes the channel's own destination, with secrets opened
    seconds_between: Callable[[Any], float] = lambda _destination: 0
