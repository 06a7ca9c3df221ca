"""The tick: sends each due record to its owner. It writes nothing, so two at once do no harm."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tieout.runtime.messages import Send, Wake
from tieout.runtime.services import Services
from tieout.store.items import TIMER_SHARDS, Item

_TICK_SECONDS = 60
_SQS_DEDUPLICATION_SECONDS = 300


class Tick(NamedTuple):
    woken: int
    seconds_late: float  # of the timer that has waited longest


def due_items(services: Services, until: float) -> Iterator[Item]:
    for shard in range(TIMER_SHARDS):
        request = {
            "TableName": services.deployment["TABLE"],
            "IndexName": "timers",
            "KeyConditionExpression": "#shard = :shard AND due <= :until",
            "ExpressionAttributeNames": {"#shard": "shard"},
            "ExpressionAttributeValues": {":shard": {"N": str(shard)}, ":until": {"N": str(int(until))}},
        }
        page = services.client("dynamodb").query(**request)
        yield from page["Items"]
        while "LastEvaluatedKey" in page:
            page = services.client("dynamodb").query(**request, ExclusiveStartKey=page["LastEvaluatedKey"])
            yield from page["Items"]


def wake_due_records(services: Services) -> Tick:
    """What falls due before the next tick is sent now with a delay, so timers keep to the second."""
    now = services.now().timestamp()
    dues: list[int] = []

    def wakes() -> Iterator[Send]:
        for item in due_items(services, now + _TICK_SECONDS):
            due, lane = int(item["due"]["N"]), item.get("lane", {}).get("S")
            if lane and due > now:
                continue  # a FIFO queue cannot delay one message
            kind, project = item["pk"]["S"].split("#", 1)
            wake = Wake(kind=kind, project=project, id=item["sk"]["S"])
            occasion = f"{due}/{now // _SQS_DEDUPLICATION_SECONDS}"
            delay = max(0, math.ceil(due - now))
            dues.append(due)
            yield Send(queue=item["queue"]["S"], message=wake, lane=lane, occasion=occasion, delay_seconds=delay)

    services.queues.send(wakes())
    return Tick(len(dues), now - min([now, *dues]))
