"""Follows jobs: their events from the buses, their rules' verdicts, and their timers."""

from datetime import UTC, datetime
from typing import Any

from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord

from tieout.jobs.intake import envelope_in, on_bus_event
from tieout.jobs.job_run import JobRun
from tieout.jobs.job_step import on_run_ended, on_timer
from tieout.jobs.watch import JobWatch
from tieout.jobs.watch_step import on_watch_timer
from tieout.runtime.consumer import consume, route
from tieout.runtime.messages import RunEnded
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    handle_own_message = route(services, {RunEnded: on_run_ended, JobRun: on_timer, JobWatch: on_watch_timer})

    def handle(record: SQSRecord) -> None:
        if envelope := envelope_in(record.body):
            on_bus_event(services, envelope, datetime.fromtimestamp(int(record.attributes.sent_timestamp) / 1000, UTC))
        else:
            handle_own_message(record)

    return consume(services, "jobs", event, handle)
