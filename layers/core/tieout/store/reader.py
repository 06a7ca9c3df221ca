"""Reads records. Every record comes from a consistent read of the table; an index only supplies keys."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from tieout.config.problems import InvalidInput
from tieout.runtime.queues import in_batches
from tieout.store import items
from tieout.store.items import Item
from tieout.store.record import R, Record

if TYPE_CHECKING:
    from tieout.runtime.services import Services

Key = tuple[type[Record], str, str]


class Page(NamedTuple, Generic[R]):
    records: list[R]
    next: str | None


class Reader:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._table = services.deployment["TABLE"]
        self._dynamodb = services.client("dynamodb")

    def get(self, record_type: type[R], project: str, id: str) -> R | None:
        key = items.key_of(record_type.kind, project, id)
        item = self._dynamodb.get_item(TableName=self._table, Key=key, ConsistentRead=True).get("Item")
        return self._decode(record_type, item)

    def get_many(self, record_type: type[R], project: str, ids: Iterable[str]) -> dict[str, R]:
        """Those that exist, in the order asked for."""
        found = self.get_together(*((record_type, project, id) for id in ids))
        return {record.id: record for record in found if record}

    def get_together(self, *keys: Key) -> list[Any]:
        """A record or None for each key, in one call a hundred keys."""
        found: dict[tuple[str, str], Item] = {}
        for batch in in_batches(list(dict.fromkeys(keys)), 100):
            wanted = [items.key_of(record_type.kind, project, id) for record_type, project, id in batch]
            request, pause = {self._table: {"Keys": wanted, "ConsistentRead": True}}, 0.02
            while request:
                reply = self._dynamodb.batch_get_item(RequestItems=request)
                found.update({(item["pk"]["S"], item["sk"]["S"]): item for item in reply["Responses"][self._table]})
                if request := reply.get("UnprocessedKeys"):
                    self._services.sleep(pause := min(pause * 2, 1))
        return [
            self._decode(record_type, found.get((items.partition_of(record_type.kind, project)["S"], id)))
            for record_type, project, id in keys
        ]

    def page(
        self, record_type: type[R], project: str, *, prefix: str = "", limit: int = 100, cursor: str | None = None
    ) -> Page[R]:
        """In the order of their ids."""
        request: Item = {
            "KeyConditionExpression": "pk = :pk",
            "ExpressionAttributeValues": {":pk": items.partition_of(record_type.kind, project)},
            "ConsistentRead": True,
        }
        if prefix:
            request["KeyConditionExpression"] += " AND begins_with(sk, :prefix)"
            request["ExpressionAttributeValues"][":prefix"] = {"S": prefix}
        start = {"pk": items.partition_of(record_type.kind, project)}
        found, following = self._query(request, limit, cursor, start, ["sk"])
        return Page([record for item in found if (record := self._decode(record_type, item))], following)

    def all(self, record_type: type[R], project: str, *, prefix: str = "") -> Iterator[R]:
        cursor = None
        while True:
            records, cursor = self.page(record_type, project, prefix=prefix, limit=5000, cursor=cursor)
            yield from records
            if cursor is None:
                return

    def newest(
        self,
        record_type: type[R],
        project: str,
        group: str = "",
        *,
        flagged: bool = False,
        since: datetime | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Page[R]:
        """A listing's group or, with `flagged`, all that needs attention. For display: it may lag by a moment."""
        table_partition = items.partition_of(record_type.kind, project)
        index = "flagged" if flagged else "listed"
        partition = table_partition if flagged else items.partition_of(record_type.kind, project, group)
        request = {
            "IndexName": index,
            "KeyConditionExpression": f"{index}_in = :in AND listed_at >= :since",
            "ExpressionAttributeValues": {
                ":in": partition,
                ":since": {"S": items.list_time_of(since) if since else "0"},
            },
            "ScanIndexForward": False,
        }
        start = {"pk": table_partition, f"{index}_in": partition}
        found, following = self._query(request, limit, cursor, start, ["sk", "listed_at"])
        records = self.get_many(record_type, project, (item["sk"]["S"] for item in found))
        return Page(list(records.values()), following)

    def _query(
        self, request: Item, limit: int, cursor: str | None, start: Item, position: list[str]
    ) -> tuple[list[Item], str | None]:
        # A cursor holds a position only. The partition comes from the request, so no cursor leads into another.
        if cursor:
            request = {**request, "ExclusiveStartKey": {**start, **_read_cursor(cursor, position)}}
        try:
            reply = self._dynamodb.query(TableName=self._table, Limit=limit + 1, **request)
        except self._dynamodb.exceptions.ClientError as error:
            if cursor and error.response["Error"]["Code"] == "ValidationException":
                raise _bad_cursor() from None
            raise
        found = reply["Items"][:limit]
        if not found or (len(reply["Items"]) <= limit and "LastEvaluatedKey" not in reply):
            return found, None
        return found, cursor_at(*(found[-1][name]["S"] for name in position))

    def _decode(self, record_type: type[R], item: Item | None) -> R | None:
        # DynamoDB removes an expired item only days later, when its part in the bucket may be gone already.
        if item is None or ("expires" in item and int(item["expires"]["N"]) < self._services.now().timestamp()):
            return None
        return items.decode(record_type, item, self._services.bucket)


def cursor_at(*position: str) -> str:
    """For a page in the order of ids, the position is the last id."""
    return urlsafe_b64encode(json.dumps(position).encode()).decode()


def last_id_before(cursor: str) -> str:
    return str(_read_cursor(cursor, ["sk"])["sk"]["S"])


def _bad_cursor() -> InvalidInput:
    return InvalidInput.at("cursor", message="is not a `next` value of this list")


def _read_cursor(cursor: str, position: list[str]) -> Item:
    try:
        values = json.loads(urlsafe_b64decode(cursor))
        return {name: {"S": value.encode().decode()} for name, value in zip(position, values, strict=True)}
    except (ValueError, TypeError, AttributeError):
        raise _bad_cursor() from None
