"""Delivers what is on the feishu queue."""

from typing import Any

from tieout.channels.feishu.sender import CHANNEL
from tieout.channels.notifier import notify
from tieout.runtime.services import Services, lambda_handler


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    return notify(services, CHANNEL, event)
