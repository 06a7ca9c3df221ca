"""Examines a stack with AWS credentials, so that it works when the API does not."""

from collections import Counter
from datetime import timedelta
from typing import Any, NamedTuple

from tieout.channels.delivery import Delivery
from tieout.config.entries import ProjectEntry
from tieout.runtime.services import Services
from tieout.runtime.settings import Deployment
from tieout.store.ids import random_id
from tieout.store.record import ALL_PROJECTS
from tieout.store.timers import due_items
from tieout_cli.aws_stack import stack_resources

_LATE = timedelta(minutes=3)
_COUNTED = 100


class Finding(NamedTuple):
    check: str
    ok: bool
    detail: str


def _finding(check: str, faults: list[str], otherwise: str) -> Finding:
    return Finding(check, not faults, "; ".join(faults) or otherwise)


class Checkup:
    def __init__(self, stack: str) -> None:
        self._resources = stack_resources(stack)
        places = {
            "TABLE": self._resources["AWS::DynamoDB::Table"]["Table"],
            "BUCKET": self._resources["AWS::S3::Bucket"]["Bucket"],
        }
        self._services = Services(Deployment({f"TIEOUT_{name}": value for name, value in places.items()}))
        self._queues = self._resources["AWS::SQS::Queue"]
        self._dead_letter_queues = [url for name, url in self._queues.items() if name.endswith("DeadLetters")]

    def findings(self, *, redrive: bool) -> list[Finding]:
        return [
            self._triggers(),
            self._timers(),
            self._backlog(),
            self._redrive() if redrive else self._dead_letters(),
            self._undelivered(),
            self._alarms(),
        ]

    def _triggers(self) -> Finding:
        functions, events = self._services.client("lambda"), self._services.client("events")
        faults = [
            f"{name} is {state}"
            for name, id in self._resources["AWS::Lambda::EventSourceMapping"].items()
            if (state := functions.get_event_source_mapping(UUID=id)["State"]) != "Enabled"
        ]
        tick = events.describe_rule(Name=self._resources["AWS::Events::Rule"]["SchedulerFunctionTick"])
        if tick["State"] != "ENABLED":
            faults.append("the scheduler's rule is disabled")
        return _finding("triggers", faults, "the scheduler and every queue's function are switched on")

    def _timers(self) -> Finding:
        late = Counter(
            item["queue"]["S"] for item in due_items(self._services, (self._services.now() - _LATE).timestamp())
        )
        return _finding(
            "timers", [f"{count} late for {queue}" for queue, count in late.items()], "none is more than 3 minutes late"
        )

    def _backlog(self) -> Finding:
        depths = {name: self._depth(url) for name, url in self._queues.items() if url not in self._dead_letter_queues}
        waiting = ", ".join(f"{depth} in {name}" for name, depth in depths.items() if depth)
        return Finding("queues", True, waiting or "nothing is waiting")

    def _dead_letters(self) -> Finding:
        count = sum(map(self._depth, self._dead_letter_queues))
        return _finding(
            "dead letters", [f"{count}; the log says why. Fix that, then add --redrive"] if count else [], "none"
        )

    def _redrive(self) -> Finding:
        return Finding("dead letters", True, f"{sum(map(self._redrive_queue, self._dead_letter_queues))} sent back")

    def _redrive_queue(self, url: str) -> int:
        sqs, moved = self._services.client("sqs"), 0
        by_name = {each.rpartition("/")[2]: each for each in self._queues.values()}
        # No more than there were at first, since a poison message comes straight back.
        for _ in range(self._depth(url)):
            received = sqs.receive_message(QueueUrl=url, MessageSystemAttributeNames=["All"], WaitTimeSeconds=2)
            for message in received.get("Messages", []):
                facts = message["Attributes"]
                lane: dict[str, Any] = {}
                if "MessageGroupId" in facts:
                    lane = {"MessageGroupId": facts["MessageGroupId"], "MessageDeduplicationId": random_id()}
                sqs.send_message(
                    QueueUrl=by_name[facts["DeadLetterQueueSourceArn"].rpartition(":")[2]],
                    MessageBody=message["Body"],
                    **lane,
                )
                sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
                moved += 1
        return moved

    def _undelivered(self) -> Finding:
        store, since, faults = self._services.store, self._services.now() - timedelta(days=1), []
        for project in store.all(ProjectEntry, ALL_PROJECTS):
            failed, more = store.newest(Delivery, project.id, flagged=True, since=since, limit=_COUNTED)
            faults += [f"{len(failed)}{'+' if more else ''} failed in {project.id}"] if failed else []
        return _finding("deliveries", faults, "none failed in the last day")

    def _alarms(self) -> Finding:
        names = self._resources["AWS::CloudWatch::Alarm"]
        alarms = self._services.client("cloudwatch").describe_alarms(AlarmNames=list(names.values()))["MetricAlarms"]
        ringing = {alarm["AlarmName"] for alarm in alarms if alarm["StateValue"] == "ALARM"}
        return _finding("alarms", [name for name, id in names.items() if id in ringing], "none is ringing")

    def _depth(self, url: str) -> int:
        name = "ApproximateNumberOfMessages"
        reply = self._services.client("sqs").get_queue_attributes(QueueUrl=url, AttributeNames=[name])
        return int(reply["Attributes"][name])
