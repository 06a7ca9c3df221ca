"""Each minute, wakes whatever is due. From the schedules queue, starts the runs of due slots."""

from typing import Any

from aws_lambda_powertools.metrics import MetricUnit

from tieout.checks.schedule import Schedule, run_due_slots
from tieout.runtime.consumer import consume, route
from tieout.runtime.services import Services, lambda_handler
from tieout.runtime.telemetry import measure
from tieout.store.timers import wake_due_records


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    if "Records" in event:
        return consume(services, "schedules", event, route(services, {Schedule: run_due_slots}))
    tick = wake_due_records(services)
    measure("TimerLateness", tick.seconds_late, MetricUnit.Seconds)
    return tick._asdict()
