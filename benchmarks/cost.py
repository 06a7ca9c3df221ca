"""What a check and an idle month cost: counted AWS calls, at list prices for us-east-1, with no free tier.

Run it from the project's root: python -m benchmarks.cost
"""

import contextlib
import json
import math
from collections import Counter
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import tests.conftest  # noqa: F401 (it sets the dummy AWS keys)
from tests.support import aws, template
from tests.support.shop import Shop
from tests.support.world import World, logged_lines

PRICES = {
    "DynamoDB write units": 0.625e-6,
    "DynamoDB read units": 0.125e-6,
    "SQS requests": 0.40e-6,
    "SQS FIFO requests": 0.50e-6,
    "bus events": 1e-6,
    "Lambda requests": 0.20e-6,
    "Lambda GB-seconds": 0.0000166667,
    "log GB": 0.50,
    "KMS keys": 1.00,
    "secrets": 0.40,
    "alarms": 0.10,
    "custom metrics": 0.30,
    "dashboards": 3.00,
}
# Assumed, since nothing here runs on AWS.
SECONDS_A_CALL, SECONDS_OF_OWN_WORK, SECONDS_A_QUERY = 0.01, 0.03, 1.1
PLATFORM_LOG_BYTES = 300
EMPTY_POLLS_A_MINUTE = 15  # five pollers, each waiting 20 s; an idle mapping may scale down to two
MINUTES_A_MONTH = 30 * 24 * 60


def queue_unit(queue):
    return "SQS FIFO requests" if template.QUEUES[queue].get("FifoQueue") else "SQS requests"


def size_of(item):
    return sum(len(name) + len(*value.values()) for name, value in item.items())


class MeteredWorld(World):
    def __init__(self):
        self.used = Counter()
        super().__init__()

    def invoke(self, function, event):
        calls = len(self.calls)
        answer = super().invoke(function, event)
        seconds = (
            (len(self.calls) - calls) * SECONDS_A_CALL + SECONDS_OF_OWN_WORK + SECONDS_A_QUERY * (function == "query")
        )
        megabytes = template.FUNCTIONS[function].get(
            "MemorySize", template.TEMPLATE["Globals"]["Function"]["MemorySize"]
        )
        self.used.update(
            {"Lambda requests": 1, "Lambda GB-seconds": seconds * megabytes / 1024, "log GB": PLATFORM_LOG_BYTES / 1e9}
        )
        return answer

    def work(self, message):
        self.used[queue_unit(message.queue)] += 2  # Lambda receives it, and deletes it
        super().work(message)

    def call_aws(self, function, service, operation, request):
        before = self._item(request) if operation == "update_item" else {}
        answer = super().call_aws(function, service, operation, request)
        if operation == "update_item":
            after = self._item(request)
            self.used["DynamoDB write units"] += math.ceil(max(size_of(before), size_of(after)) / 1024)
            for key in ("due", "listed_at", "flagged_in"):  # an index entry that moves is a delete and a put
                self.used["DynamoDB write units"] += (before.get(key) != after.get(key)) * (
                    (key in before) + (key in after)
                )
        elif service == "dynamodb":
            keys = request.get("RequestItems", {}).get("Table", {}).get("Keys", [request])
            self.used["DynamoDB read units"] += 0.5 if operation == "query" else len(keys)
        elif service == "sqs":
            self.used[queue_unit(request["QueueUrl"])] += 1
        elif service == "events":
            self.used["bus events"] += 1
        return answer

    def _item(self, request):
        return aws.client("dynamodb").get_item(TableName="Table", Key=request["Key"]).get("Item", {})

    def meter_a_tick(self):
        self.used.clear()
        self.calls.clear()
        with logged_lines() as lines, contextlib.redirect_stdout(StringIO()) as metrics:
            self.tick()
            self.settle()
        self.used["log GB"] += (len(json.dumps(lines)) + len(metrics.getvalue())) / 1e9
        return Counter(self.used), len(self.calls)


def print_bill(title, used):
    items = sorted(((amount * PRICES[unit], unit) for unit, amount in used.items()), reverse=True)
    largest = ", ".join(f"{unit} ${cost:.3f}" for cost, unit in items[:4])
    print(f"| {title} | ${sum(cost for cost, _ in items):.3f} | {largest} |")


with TemporaryDirectory() as folder, aws.mocked_aws():
    world, shop = MeteredWorld(), Shop(Path(folder), "http://127.0.0.1:9")
    idle_tick, tick_calls = world.meter_a_tick()
    world.apply(**shop.project(rules={"r": shop.rule(trigger={"hourly_at": 0})}))
    for _ in range(7 * 24):  # so that the rule's history has its full size
        world.jump(hours=1)
        busy_tick, calls = world.meter_a_tick()

month = Counter({unit: amount * MINUTES_A_MONTH for unit, amount in idle_tick.items()})
for queue in template.QUEUES:
    month[queue_unit(queue)] += EMPTY_POLLS_A_MINUTE * MINUTES_A_MONTH
month["custom metrics"] = 1  # each is billed only for the hours in which it is sent
for unit, kind in (
    ("KMS keys", "KMS::Key"),
    ("secrets", "SecretsManager::Secret"),
    ("alarms", "CloudWatch::Alarm"),
    ("dashboards", "CloudWatch::Dashboard"),
):
    month[unit] = len(template.of_type(f"AWS::{kind}"))

print("| | cost | mostly |\n|---|--:|---|")
print_bill(
    f"1,000 checks with 1 s queries, of {calls - tick_calls} AWS calls each",
    {unit: 1000 * amount for unit, amount in (busy_tick - idle_tick).items()},
)
print_bill("an idle month", month)
