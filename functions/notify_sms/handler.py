"""Delivers what is on the sms queue."""

from typing import Any

from tieout.channels.notifier import notify
from tieout.channels.sms import CHANNEL
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    return notify(services, CHANNEL, event)
