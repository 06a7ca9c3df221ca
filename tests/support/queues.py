"""SQS on the test's clock, which moto's delays and visibility do not follow. It is as strict as AWS about limits."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import count

from tests.support.template import QUEUES


@dataclass(eq=False)
class Message:
    id: str
    queue: str
    body: str
    sent_at: datetime
    visible_at: datetime
    lane: str | None = None
    receives: int = 0

    def as_record(self):
        attributes = {
            "ApproximateReceiveCount": str(self.receives),
            "SentTimestamp": str(int(self.sent_at.timestamp() * 1000)),
        }
        return {
            "messageId": self.id,
            "receiptHandle": self.id,
            "body": self.body,
            "attributes": attributes,
            "eventSource": "aws:sqs",
        }


@dataclass
class Queues:
    now: object
    waiting: list = field(default_factory=list)
    dead: list = field(default_factory=list)
    history: list = field(default_factory=list)
    refuses_entry: object = lambda: False
    _deduplicated: dict = field(default_factory=dict)
    _ids: object = field(default_factory=count)

    def put(self, queue, body, lane=None, delay=0):
        message = Message(str(next(self._ids)), queue, body, self.now(), self.now() + timedelta(seconds=delay), lane)
        self.waiting.append(message)
        self.history.append(message)

    def send_message_batch(self, QueueUrl, Entries):
        assert 1 <= len(Entries) <= 10
        failed = []
        for entry in Entries:
            assert len(entry["MessageBody"]) < 2048, "messages carry ids only"
            if self.refuses_entry():
                failed.append({"Id": entry["Id"], "Code": "InternalError"})
                continue
            if QUEUES[QueueUrl].get("FifoQueue"):
                assert "DelaySeconds" not in entry and len(entry["MessageGroupId"]) <= 128
                key = (QueueUrl, entry["MessageDeduplicationId"])
                if key in self._deduplicated and self.now() < self._deduplicated[key]:
                    continue
                self._deduplicated[key] = self.now() + timedelta(minutes=5)
            else:
                assert "MessageGroupId" not in entry and 0 <= entry["DelaySeconds"] <= 900
            self.put(QueueUrl, entry["MessageBody"], entry.get("MessageGroupId"), entry.get("DelaySeconds", 0))
        return {"Failed": failed}

    def change_message_visibility(self, QueueUrl, ReceiptHandle, VisibilityTimeout):
        assert isinstance(VisibilityTimeout, int) and 0 <= VisibilityTimeout <= 12 * 3600
        message = next(each for each in self.waiting if each.id == ReceiptHandle)
        message.visible_at = self.now() + timedelta(seconds=VisibilityTimeout)

    def available(self, paused=()):
        """Those that could be received now: of a lane, only its first."""
        lanes, found = set(), []
        for message in self.waiting:
            lane = (message.queue, message.lane or message.id)
            if lane not in lanes and message.visible_at <= self.now() and message.queue not in paused:
                found.append(message)
            lanes.add(lane)
        return found

    def receive(self, message):
        """False if it has become a dead letter instead."""
        settings = QUEUES[message.queue]
        if message.receives >= settings["RedrivePolicy"]["maxReceiveCount"]:
            self.waiting.remove(message)
            self.dead.append(message)
            return False
        message.receives += 1
        message.visible_at = self.now() + timedelta(seconds=settings["VisibilityTimeout"])
        return True
