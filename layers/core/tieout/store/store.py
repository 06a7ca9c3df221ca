"""Writes records so that a step can run twice, or die at any line.

One conditional write holds the new state, what it owes, and a due time. The debts are then paid and cleared. If the
function dies in between, the timer wakes the record's owner, which pays them.
"""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from botocore.exceptions import ClientError

from tieout.runtime.messages import Publish, Send, Wake
from tieout.store import items
from tieout.store.ids import random_id
from tieout.store.items import Item, Owed, Write
from tieout.store.reader import Reader
from tieout.store.record import R, Record, Step, Stored

_SECONDS_TO_PAY = 60
_TRIES = 12
_LOST_A_RACE = ("ConditionalCheckFailedException", "TransactionConflictException")


class ConflictError(Exception):
    """Someone else changed the record after it was read."""

    def __init__(self, current: Item | None = None) -> None:
        super().__init__("the record changed meanwhile")
        self.current = current


class Store(Reader):
    def update(self, record: R, decide: Callable[[R], Step[R] | None]) -> R:
        """Applies `decide`, again on the newer state whenever it loses a race. None means no change.

        `record` is one that was read, or a fresh one to start from if none is stored. `decide` may alter its copy.
        """
        for tries in range(_TRIES):
            if (step := decide(record.model_copy(deep=True))) is None:
                return record
            try:
                step.record._stored = self._commit(self._encode(step), record._stored)
                return step.record
            except ConflictError as conflict:
                self._services.sleep(random.uniform(0, 0.01 * tries**2))
                current = self._decode(type(record), conflict.current)
                if not (current := current or self.get(type(record), record.project, record.id)):
                    raise
                record = current
        raise ConflictError

    def current(self, blank: R) -> R:
        """The stored record with this one's key, or else this one."""
        return self.get(type(blank), blank.project, blank.id) or blank

    def create(self, step: Step[Any]) -> bool:
        """False if the record exists, and then nothing happens."""
        return self._create(self._encode(step))

    def resume(self, record_type: type[R], wake: Wake) -> R | None:
        """Reads a woken record, pays what an interrupted step still owed, and puts its timer right."""
        record = self.get(record_type, wake.project, wake.id)
        if record is None or (stored := record._stored) is None:
            return None
        write = self._encode(Step(record))
        if stored.owed or stored.due != write.due:
            for debts in stored.owed.values():
                self._pay(items.decode_debts(debts, self._services.bucket))
            record._stored = self._clear(write, stored, list(stored.owed))
        return record

    def transact(
        self, *, save: Sequence[Record] = (), overwrite: Sequence[Record] = (), delete: Sequence[Record] = ()
    ) -> None:
        """All or nothing, for at most 100 records. It fails if one to save or delete has changed since it was read."""
        writes, requests = [self._encode(Step(record)) for record in (*save, *overwrite)], []
        for position, (record, write) in enumerate(zip((*save, *overwrite), writes, strict=True)):
            values = items.attributes(write, random_id(), self._due(write, record._stored), self._services.bucket)
            condition = self._unchanged(record._stored) if position < len(save) else {}
            requests.append({"Update": self._request(write, values, condition)})
        requests += [
            {"Delete": {**self._target(each), **(self._unchanged(each._stored) if each._stored else {})}}
            for each in delete
        ]
        try:
            self._dynamodb.transact_write_items(TransactItems=requests)
        except self._dynamodb.exceptions.TransactionCanceledException as error:
            reasons = {reason.get("Code") for reason in error.response.get("CancellationReasons", [])}
            if reasons & {"ConditionalCheckFailed", "TransactionConflict"}:
                raise ConflictError from None
            raise
        now = self._services.now().timestamp()
        self._services.queues.send(write.wake("") for write in writes if write.due and write.due <= now + 1)

    def _due(self, write: Write, before: Stored | None) -> int | None:
        """The record's own time, or sooner while anything is owed."""
        due, now = write.due, int(self._services.now().timestamp())
        if write.owes or (before and before.owed):
            assert write.queue, f"{write.kind} owes messages, but has no queue to be woken on"
            due = min(due or now + _SECONDS_TO_PAY, now + _SECONDS_TO_PAY)
        if due and before and before.due and now < before.due < due:
            return before.due  # moving a timer costs two index writes, and an early one is put right if it ever fires
        return due

    def _commit(self, write: Write, before: Stored | None) -> Stored:
        version, due, inherited = random_id(), self._due(write, before), before.owed if before else {}
        values = items.attributes(write, version, due, self._services.bucket)
        self._call("update_item", self._request(write, values, self._unchanged(before)))
        stored = Stored(version, due, inherited)
        self._services.queues.send([*write.prompts, *([write.wake(version)] if write.wake_now else [])])
        if not write.owes:
            return stored
        self._pay(write.owes)
        return self._clear(write, stored, [items.OWED_PREFIX + version])

    def _create(self, write: Write) -> bool:
        try:
            self._commit(write, None)
        except ConflictError:
            return False
        return True

    def _pay(self, owes: Sequence[Owed]) -> None:
        for each in owes:
            if isinstance(each, Write):
                self._create(each)
        self._services.queues.send(each for each in owes if isinstance(each, Send))
        self._services.queues.publish([each for each in owes if isinstance(each, Publish)])

    def _clear(self, write: Write, stored: Stored, paid: list[str]) -> Stored:
        removals: dict[str, Item | None] = dict.fromkeys(paid)
        unpaid = {name: debts for name, debts in stored.owed.items() if name not in paid}
        if not unpaid:
            with suppress(ConflictError):
                values = removals | items.timer_attributes(write, write.due)
                self._call("update_item", self._request(write, values, self._unchanged(stored)))
                return Stored(stored.version, write.due)
        # The timer now answers to a later write, or to someone else's debts. It stays, and wakes the owner early.
        if paid:
            with suppress(ConflictError):
                self._call(
                    "update_item", self._request(write, removals, {"ConditionExpression": "attribute_exists(pk)"})
                )
        return Stored(stored.version, stored.due, unpaid)

    def _call(self, operation: str, request: Item) -> None:
        try:
            getattr(self._dynamodb, operation)(**request, ReturnValuesOnConditionCheckFailure="ALL_OLD")
        except ClientError as error:
            if error.response["Error"]["Code"] in _LOST_A_RACE:
                raise ConflictError(error.response.get("Item")) from None
            raise

    def _request(self, write: Write, values: dict[str, Item | None], condition: Item) -> Item:
        sets = ", ".join(f"#{name} = :{name}" for name, value in values.items() if value)
        removals = ", ".join(f"#{name}" for name, value in values.items() if not value)
        request = {
            **condition,
            "TableName": self._table,
            "Key": write.key,
            "UpdateExpression": " ".join(filter(None, [sets and f"SET {sets}", removals and f"REMOVE {removals}"])),
        }
        for field, entries in (
            ("ExpressionAttributeNames", {f"#{name}": name for name in values}),
            ("ExpressionAttributeValues", {f":{name}": value for name, value in values.items() if value}),
        ):
            if merged := {**condition.get(field, {}), **entries}:
                request[field] = merged
        return request

    def _target(self, record: Record) -> Item:
        return {"TableName": self._table, "Key": items.key_of(record.kind, record.project, record.id)}

    def _encode(self, step: Step[Any]) -> Write:
        return items.encode(step, self._services.deployment.retention)

    def _unchanged(self, stored: Stored | None) -> Item:
        if stored is None:
            return {
                "ConditionExpression": "attribute_not_exists(pk) OR #expires < :now",
                "ExpressionAttributeNames": {"#expires": "expires"},
                "ExpressionAttributeValues": {":now": {"N": str(self._services.now().timestamp())}},
            }
        return {
            "ConditionExpression": "#version = :read",
            "ExpressionAttributeNames": {"#version": "version"},
            "ExpressionAttributeValues": {":read": {"S": stored.version}},
        }
