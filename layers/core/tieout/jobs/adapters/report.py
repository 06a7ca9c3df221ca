"""What an adapter gives."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Report(NamedTuple):
    system: str  # a field of a job's `match`
    names: list[str]  # those that a `match` may use, the one to offer first
    fields: dict[str, Any]  # of the job event, but for `job`
    adds_only: bool = False


# From an EventBridge envelope. None for a state that is neither a start nor an end.
Adapter = Callable[[dict[str, Any]], Report | None]
