"""A rule's `alert`: whom to tell, and how insistently."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from tieout.alerts.quiet_hours import QuietHours
from tieout.config.fields import MessageTemplate, Spec
from tieout.people.audience import Audience

_MOST_TIMES = 100


def _count_or_until_ack(value: object) -> int | str:
    text = str(value).strip().lower()
    if text == "until_ack":
        return text
    if text.isdecimal() and 1 <= int(text) <= _MOST_TIMES:
        return int(text)
    raise ValueError(f"must be a number from 1 to {_MOST_TIMES}, or until_ack")


class AlertPolicy(Spec):
    to: Audience = []
    times: Annotated[int | Literal["until_ack"], BeforeValidator(_count_or_until_ack)] = 1
    every_minutes: Annotated[int, Field(ge=1, le=24 * 60)] = 5
    quiet_hours: QuietHours = []
    urgent: bool = False
    message: MessageTemplate | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: Any) -> Any:
        return {"to": data} if isinstance(data, str | list) else data

    @property
    def until_ack(self) -> bool:
        return self.urgent or self.times == "until_ack"

    def with_default(self, default: "AlertPolicy | None") -> "AlertPolicy":
        """One that names nobody goes to the default's people. One that sets nothing else is the default itself."""
        if self.to or default is None:
            return self
        return self.model_copy(update={"to": default.to}) if self.model_dump(exclude_defaults=True) else default
