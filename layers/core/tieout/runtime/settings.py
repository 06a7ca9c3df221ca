"""The deployment's settings, which the template passes as environment variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Literal

Queue = Literal["schedules", "queries", "compare", "alerts", "jobs", "slack", "http", "email", "sms", "voice", "feishu"]


def local_url(gateway: str, api_id: str) -> str:
    return f"{gateway}/_aws/execute-api/{api_id}/$default"


@dataclass(frozen=True)
class Deployment:
    environment: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        return self.environment.get(f"TIEOUT_{name}", "")

    def queue_url(self, queue: Queue) -> str:
        return self[f"{queue.upper()}_QUEUE"]

    @property
    def is_local(self) -> bool:
        """Only `tieout local` sets this, in the emulator's own environment. No template parameter can."""
        return bool(self["LOCAL_GATEWAY"])

    @property
    def url(self) -> str:
        if self.is_local:
            return local_url(self["LOCAL_GATEWAY"], self["API_ID"])
        return (self["PUBLIC_URL"] or self["API_URL"]).rstrip("/")

    @property
    def own_urls(self) -> list[str]:
        return [self.url, self["API_URL"]]

    @property
    def allowed_ranges(self) -> list[IPv4Network | IPv6Network]:
        return [ip_network(each.strip(), strict=False) for each in self["ALLOWED_RANGES"].split(",") if each.strip()]

    @property
    def retention(self) -> timedelta:
        return timedelta(days=int(self["RETENTION_DAYS"]))
