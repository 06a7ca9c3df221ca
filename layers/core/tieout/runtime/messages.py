"""What the functions say to each other: ids and names only. The receiver reads the facts from the table."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from tieout.runtime.settings import Queue


class Wake(BaseModel):
    """A record's timer is due."""

    type: Literal["wake"] = "wake"
    kind: str
    project: str
    id: str


class ReadSide(BaseModel):
    type: Literal["read_side"] = "read_side"
    project: str
    run: str
    side: Literal["source", "target"]
    use: str
    round: int


class RunEnded(BaseModel):
    type: Literal["run_ended"] = "run_ended"
    project: str
    run: str
    rule: str


Message = Annotated[Wake | ReadSide | RunEnded, Field(discriminator="type")]


class Send(BaseModel):
    """A message for a queue. On a FIFO queue, those of one lane are worked one at a time."""

    type: Literal["send"] = "send"
    queue: Queue
    message: Message
    lane: str | None = None
    occasion: str = ""  # FIFO queues drop a message that repeats both the body and the occasion of a recent one
    delay_seconds: int = 0


class Publish(BaseModel):
    """An event for the bus, where users' own rules can see it."""

    type: Literal["publish"] = "publish"
    detail_type: str
    detail: dict[str, object]
