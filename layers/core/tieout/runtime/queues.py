"""Sends messages and events in batches, and treats one refused entry as a failure of the call."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from tieout.runtime.messages import Publish, Send
from tieout.runtime.settings import Queue
from tieout.store.ids import derive_id

if TYPE_CHECKING:
    from tieout.runtime.services import Services

T = TypeVar("T")


class NotSentError(Exception):
    pass


def in_batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Queues:
    def __init__(self, services: "Services") -> None:
        self._services = services

    def send(self, sends: Iterable[Send]) -> None:
        refused = []
        for queue, batch in _batches_by_queue(sends):
            url = self._services.deployment.queue_url(queue)
            entries = [{"Id": str(position), **_entry(each)} for position, each in enumerate(batch)]
            refused += self._services.client("sqs").send_message_batch(QueueUrl=url, Entries=entries).get("Failed", [])
        if refused:
            raise NotSentError(f"SQS refused {len(refused)} messages: {refused[0]['Code']}")

    def publish(self, events: Sequence[Publish]) -> None:
        bus = self._services.deployment["EVENT_BUS"]
        for batch in in_batches(events, 10):
            entries = [
                {
                    "EventBusName": bus,
                    "Source": "tieout",
                    "DetailType": each.detail_type,
                    "Detail": json.dumps(each.detail),
                }
                for each in batch
            ]
            if refused := self._services.client("events").put_events(Entries=entries).get("FailedEntryCount"):
                raise NotSentError(f"EventBridge refused {refused} events")


def _batches_by_queue(sends: Iterable[Send]) -> Iterator[tuple[Queue, list[Send]]]:
    """Each goes as soon as it is full, so a caller that runs out of time has still made progress."""
    filling: dict[Queue, list[Send]] = defaultdict(list)
    for each in sends:
        filling[each.queue].append(each)
        if len(filling[each.queue]) == 10:
            yield each.queue, filling.pop(each.queue)
    yield from filling.items()


def _entry(send: Send) -> dict[str, Any]:
    body = send.message.model_dump_json()
    if send.lane is None:
        return {"MessageBody": body, "DelaySeconds": send.delay_seconds}
    return {"MessageBody": body, "MessageGroupId": send.lane, "MessageDeduplicationId": derive_id(body, send.occasion)}
