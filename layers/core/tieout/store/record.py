"""A record, and a step that changes one. Decisions return these, and know nothing of DynamoDB."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, PrivateAttr

from tieout.runtime.messages import Publish, Send
from tieout.runtime.settings import Queue

ALL_PROJECTS = "*"  # the project of records that belong to the deployment


class Timer(NamedTuple):
    """From `at` on, the scheduler sends a Wake to `queue` each minute, until the record moves or clears it."""

    at: datetime | None
    queue: Queue
    lane: str | None = None


class Listing(NamedTuple):
    """A record's place in a newest-first list. Flagged ones are also in their kind's list of what needs attention."""

    group: str
    at: datetime
    flagged: bool = False


@dataclass(frozen=True)
class Stored:
    """What the table held when the record was read."""

    version: str
    due: int | None = None
    owed: dict[str, Any] = field(default_factory=dict)


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)

    kind: ClassVar[str]
    project: str
    id: str
    _stored: Stored | None = PrivateAttr(None)

    def timer(self) -> Timer | None:
        """A record whose steps owe anything has one, even with no time: its queue sends what a crash left unsent."""
        return None

    def listing(self) -> Listing | None:
        return None

    def retained_from(self) -> datetime | None:
        """The record is cleaned up one retention period after this, or never."""
        return None


R = TypeVar("R", bound=Record)


@dataclass
class Step(Generic[R]):
    """A record's new state, and what must follow from it. A nested step creates its record, unless that exists."""

    record: R
    owes: Sequence["Send | Publish | Step[Any]"] = ()
    # These two are sent after the write, but not kept as debts: if they are lost, the record's own timer makes up.
    wake_now: bool = False
    prompts: Sequence[Send] = ()
