"""A job and its notifications, as users write them."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tieout.checks.period import elapse
from tieout.checks.trigger import Cron
from tieout.config.fields import AnyCase, Description, MessageTemplate, OneOrMore, Spec, ZoneName
from tieout.config.problems import InvalidInput
from tieout.people.audience import Audience

JobKind = Annotated[Literal["transfer", "datamart", "workflow"], AnyCase]
When = Literal["finished", "failed", "records", "elapsed", "quality_errors", "schema_changed", "missing"]
ExternalName = Annotated[str, Field(min_length=1, max_length=1024)]

_FIELDS_OF: dict[When, tuple[str, ...]] = {
    "records": ("count", "above", "below"),
    "elapsed": ("minutes",),
    "missing": ("by",),
}
_OFFSET = re.compile(r"([+-]?[0-9]{1,4}) ?(m|minutes?|h|hours?|d|days?|)", re.IGNORECASE)


class Notification(Spec):
    when: Annotated[When, AnyCase]
    to: Annotated[Audience, Field(min_length=1)]
    message: MessageTemplate | None = None
    count: Annotated[Literal["transferred", "skipped"], AnyCase] | None = None
    above: Annotated[int, Field(ge=0)] | None = None
    below: Annotated[int, Field(ge=1)] | None = None
    minutes: Annotated[int, Field(ge=1, le=7 * 24 * 60)] | None = None
    by: Cron | None = None

    @model_validator(mode="after")
    def _check_fields_fit_type(self) -> Self:
        for when, fields in _FIELDS_OF.items():
            given = [field for field in fields if getattr(self, field) is not None]
            if when != self.when and given:
                raise InvalidInput.at(given[0], message=f"goes only with `when: {when}`")
            if when == self.when and given in ([], ["count"]):
                needed = "`above` or `below`" if when == "records" else f"`{fields[0]}`"
                raise ValueError(f"`when: {when}` needs {needed}")
        return self


class Match(Spec):
    """The job's name in systems that report it in their own way."""

    glue: ExternalName | None = None
    step_functions: ExternalName | None = None
    batch: ExternalName | None = None
    emr: ExternalName | None = None
    emr_serverless: ExternalName | None = None
    openlineage: ExternalName | None = None


def _check_offset(text: str) -> str:
    if not _OFFSET.fullmatch(text):
        raise ValueError("must be a number of minutes, hours or days, such as -1d or +9h")
    return text


class Job(Spec):
    kind: JobKind = "transfer"
    description: Description | None = None
    timezone: ZoneName | None = None
    match: Match | None = None
    business_time_offset: Annotated[str, AfterValidator(_check_offset)] | None = None
    notifications: Annotated[list[Notification], OneOrMore, Field(max_length=50)] = []

    def notifications_on(self, when: When) -> list[Notification]:
        return [each for each in self.notifications if each.when == when]

    def external_names(self) -> dict[str, str]:
        return self.match.model_dump(exclude_none=True) if self.match else {}

    def corrected(self, business_time: datetime) -> datetime:
        """The time of the data, given the time that the scheduler reported."""
        if (offset := _OFFSET.fullmatch(self.business_time_offset or "")) is None:
            return business_time
        count, unit = int(offset[1]), offset[2][:1].lower() or "d"
        if unit == "d":
            return business_time + timedelta(days=count)
        return elapse(business_time, timedelta(minutes=count * (60 if unit == "h" else 1)))
