"""How a record is laid out as a DynamoDB item. This is the stored format."""

import math
import zlib
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from tieout.runtime.messages import Publish, Send, Wake
from tieout.runtime.settings import Queue
from tieout.secrets.secret import AS_SEALED
from tieout.store.bucket import Bucket
from tieout.store.record import R, Step, Stored

FORMAT = 1
TIMER_SHARDS = 8
OWED_PREFIX = "owed_"
_LARGEST_PLAIN = 1536  # a write is billed by the kilobyte
_LARGEST_INLINE = 64 * 1024

Item = dict[str, Any]


class Write(BaseModel):
    """A step with its record encoded, so that any function can carry it out without knowing the record's class."""

    type: Literal["create"] = "create"
    kind: str
    project: str
    id: str
    body: str
    due: int | None = None
    queue: Queue | None = None
    lane: str | None = None
    list_group: str | None = None
    list_time: str | None = None
    flagged: bool = False
    expires: int | None = None
    owes: "list[Owed]" = []
    wake_now: bool = False
    prompts: list[Send] = []

    @property
    def key(self) -> Item:
        return key_of(self.kind, self.project, self.id)

    def wake(self, occasion: str) -> Send:
        assert self.queue
        wake = Wake(kind=self.kind, project=self.project, id=self.id)
        return Send(queue=self.queue, message=wake, lane=self.lane, occasion=occasion)


Owed = Annotated[Send | Publish | Write, Field(discriminator="type")]


class Debts(BaseModel):
    owes: list[Owed]


def partition_of(kind: str, project: str, *group: str) -> Item:
    return {"S": "#".join([kind, project, *group])}


def key_of(kind: str, project: str, id: str) -> Item:
    return {"pk": partition_of(kind, project), "sk": {"S": id}}


def due_of(at: datetime | None) -> int | None:
    return None if at is None else math.ceil(at.timestamp())


def list_time_of(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def encode(step: Step[Any], retention: timedelta) -> Write:
    record = step.record
    write = Write(
        kind=record.kind,
        project=record.project,
        id=record.id,
        body=record.model_dump_json(context=AS_SEALED),
        owes=[encode(each, retention) if isinstance(each, Step) else each for each in step.owes],
        wake_now=step.wake_now,
        prompts=list(step.prompts),
    )
    if timer := record.timer():
        write.due, write.queue, write.lane = due_of(timer.at), timer.queue, timer.lane
    if listing := record.listing():
        write.list_group, write.list_time, write.flagged = listing.group, list_time_of(listing.at), listing.flagged
    if since := record.retained_from():
        write.expires = due_of(since + retention)
    return write


def timer_attributes(write: Write, due: int | None) -> dict[str, Item | None]:
    """An item is in the sparse index of timers only while it has a due time."""
    shard = zlib.crc32(f"{write.project}#{write.id}".encode()) % TIMER_SHARDS
    return {"due": _number(due), "shard": _number(None if due is None else shard)}


def attributes(write: Write, version: str, due: int | None, bucket: Bucket) -> dict[str, Item | None]:
    """Every attribute that a write sets or, where None, removes. Debts of other writes are left alone."""
    listed = write.list_group is not None
    values = {
        "format": _number(FORMAT),
        "version": {"S": version},
        "body": _pack(write.body, bucket, expires=write.expires is not None),
        "queue": _text(write.queue),
        "lane": _text(write.lane),
        "listed_in": partition_of(write.kind, write.project, write.list_group or "") if listed else None,
        "listed_at": _text(write.list_time),
        "flagged_in": partition_of(write.kind, write.project) if write.flagged else None,
        "expires": _number(write.expires),
        **timer_attributes(write, due),
    }
    if write.owes:
        values[OWED_PREFIX + version] = _pack(Debts(owes=write.owes).model_dump_json(), bucket, expires=True)
    return values


def decode(record_type: type[R], item: Item, bucket: Bucket) -> R:
    if (found := int(item["format"]["N"])) != FORMAT:
        raise ValueError(f"the item has format {found}; this version of Tieout reads format {FORMAT}")
    record = record_type.model_validate_json(_unpack(item["body"], bucket), context=AS_SEALED)
    owed = {name: value for name, value in item.items() if name.startswith(OWED_PREFIX)}
    record._stored = Stored(item["version"]["S"], int(item["due"]["N"]) if "due" in item else None, owed)
    return record


def decode_debts(attribute: Item, bucket: Bucket) -> list[Owed]:
    return Debts.model_validate_json(_unpack(attribute, bucket)).owes


def _pack(text: str, bucket: Bucket, *, expires: bool) -> Item:
    if len(content := text.encode()) <= _LARGEST_PLAIN:
        return {"S": text}
    if len(compressed := zlib.compress(content, 1)) <= _LARGEST_INLINE:
        return {"B": compressed}
    return {"M": {"s3": {"S": bucket.put_text(text, expires=expires)}}}


def _unpack(attribute: Item, bucket: Bucket) -> str:
    match attribute:
        case {"S": str(text)}:
            return text
        case {"B": compressed}:
            return zlib.decompress(compressed).decode()
    return bucket.get_text(attribute["M"]["s3"]["S"])


def _text(value: str | None) -> Item | None:
    return None if value is None else {"S": value}


def _number(value: int | None) -> Item | None:
    return None if value is None else {"N": str(value)}
