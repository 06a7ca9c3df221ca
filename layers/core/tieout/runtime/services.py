"""Everything outside that a step touches, made on first use. Tests pass their own clock."""

import os
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from pydantic import BaseModel

from tieout.runtime.address_guard import AddressGuard
from tieout.runtime.queues import Queues
from tieout.runtime.settings import Deployment
from tieout.runtime.telemetry import log_failure
from tieout.secrets.links import Links
from tieout.secrets.vault import Vault
from tieout.store.bucket import Bucket
from tieout.store.store import Store

Event = dict[str, Any]

_QUICK = Config(connect_timeout=3, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 4})
# These calls take no idempotency key, so a retry inside the SDK could send a notice twice, and unrecorded.
_ONCE = Config(connect_timeout=3, read_timeout=25, retries={"mode": "standard", "total_max_attempts": 1})
_CONFIGS = {
    **dict.fromkeys(["sesv2", "sns", "pinpoint-sms-voice-v2", "lambda"], _ONCE),
    "s3": _QUICK.merge(Config(signature_version="s3v4")),
}


class Services:
    def __init__(
        self,
        deployment: Deployment,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.deployment = deployment
        self.now = now
        self.sleep = sleep
        self._clients: dict[str, Any] = {}

    def client(self, service: str) -> Any:
        if service not in self._clients:
            self._clients[service] = boto3.client(service, config=_CONFIGS.get(service, _QUICK))
        return self._clients[service]

    def invoke(self, function: str, request: BaseModel) -> bytes | None:
        """Calls another of the stack's functions, and waits. None if it failed, or took too long."""
        try:
            reply = self.client("lambda").invoke(
                FunctionName=self.deployment[f"{function.upper()}_FUNCTION"], Payload=request.model_dump_json()
            )
        except (BotoCoreError, ClientError) as error:
            log_failure("call failed", error)
            return None
        return None if "FunctionError" in reply else bytes(reply["Payload"].read())

    @cached_property
    def queues(self) -> Queues:
        return Queues(self)

    @cached_property
    def bucket(self) -> Bucket:
        return Bucket(self)

    @cached_property
    def store(self) -> Store:
        return Store(self)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self)

    @cached_property
    def guard(self) -> AddressGuard:
        return AddressGuard(self.deployment.allowed_ranges, self.deployment.own_urls)

    @cached_property
    def links(self) -> Links:
        return Links(self)


@cache
def _live_services() -> Services:
    return Services(Deployment(os.environ))


def lambda_handler(handle: Callable[[Services, Event], Event]) -> Callable[..., Event]:
    """Lambda passes an event and its context. A test passes its own services as well."""

    def handler(event: Event, _context: object, services: Services | None = None) -> Event:
        return handle(services or _live_services(), event)

    return handler
