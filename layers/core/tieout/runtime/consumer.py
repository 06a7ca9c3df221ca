"""Works through a batch from a queue, so that one bad message holds up no other."""

from collections.abc import Callable, Mapping
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from pydantic import TypeAdapter, ValidationError

from tieout.runtime.messages import Message, Wake
from tieout.runtime.services import Services
from tieout.runtime.settings import Queue
from tieout.runtime.telemetry import log_failure, logger

# With the template's eight receives, a message outlasts an outage of half an hour before it is a dead letter.
_RETRY_SECONDS = (2, 10, 30, 120, 300, 600, 900)


class PoisonMessageError(Exception):
    """No retry can help."""


class ComeBackLater(Exception):
    """The message is wanted again after a short wait."""

    def __init__(self, seconds: int) -> None:
        super().__init__(seconds)
        self.seconds = seconds


_MESSAGES: TypeAdapter[Message] = TypeAdapter(Message)


def route(services: Services, steps: Mapping[type, Callable[[Services, Any], None]]) -> Callable[[SQSRecord], None]:
    """Hands a message to the step for its class, and a Wake to the step for the class of the record that it wakes."""
    by_name = {getattr(key, "kind", key.__name__): step for key, step in steps.items()}

    def handle(record: SQSRecord) -> None:
        try:
            message = _MESSAGES.validate_json(record.body)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise PoisonMessageError(f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['type']}") from None
        if (step := by_name.get(message.kind if isinstance(message, Wake) else type(message).__name__)) is None:
            raise PoisonMessageError("not a message for this queue")
        step(services, message)

    return handle


def consume(
    services: Services, queue: Queue, event: dict[str, Any], handle: Callable[[SQSRecord], None]
) -> dict[str, Any]:
    def handle_record(record: SQSRecord) -> None:
        logger.remove_keys(["correlation_id"])
        try:
            return handle(record)
        except ComeBackLater as later:
            wait = later.seconds
        except PoisonMessageError as poison:
            logger.error("poison message", reason=str(poison), message_id=record.message_id)
            wait = 0  # uses up its receives at once, and so stops blocking its lane
        except Exception as error:
            log_failure("message failed", error)
            wait = _RETRY_SECONDS[min(int(record.attributes.approximate_receive_count), len(_RETRY_SECONDS)) - 1]
        try:
            services.client("sqs").change_message_visibility(
                QueueUrl=services.deployment.queue_url(queue),
                ReceiptHandle=record.receipt_handle,
                VisibilityTimeout=wait,
            )
        except Exception as error:  # it still comes back, after the queue's own time-out
            log_failure("message not rescheduled", error)
        raise ComeBackLater(wait)

    # FIFO queues are read one message at a time, so the plain processor keeps their order too.
    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    return dict(process_partial_response(event, handle_record, processor))
