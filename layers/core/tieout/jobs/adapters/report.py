"""What an adapter gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tieout.config.problems import InvalidInput
from tieout.jobs.event import JobEvent


class Report(NamedTuple):
    system: str  # a field of a job's `match`
    names: list[str]  # those that a `match` may use, the one to offer first
    fields: dict[str, Any]  # of the job event, but for `job`
    adds_only: bool = False

    def event_of(self, job: str) -> JobEvent:
        try:
            return JobEvent.parse({**self.fields, "job": job})
        except InvalidInput:
            if self.fields["status"] == "succeeded":
                raise  # guessing its business time could check the wrong data
            return JobEvent.parse({**self.fields, "job": job, "business_time": None})


# From an EventBridge envelope. None for a state that is neither a start nor an end.
Adapter = Callable[[dict[str, Any]], Report | None]
