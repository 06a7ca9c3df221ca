"""Quiet hours: stretches of each local day in which alerts are held."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Annotated

from pydantic import AfterValidator, Field

from tieout.config.fields import OneOrMore, parse_clock_time

_MINUTE = timedelta(minutes=1)


def _bounds(span: str) -> tuple[time, time]:
    try:
        start, end = re.split(r"[-–~〜]", span.replace("24:00", "00:00"))
        return parse_clock_time(start), parse_clock_time(end)
    except ValueError:
        raise ValueError("must be two times of day, such as 22:00-07:00") from None


def _covers(spans: Sequence[tuple[time, time]], clock: time) -> bool:
    return any(start <= clock < end if start < end else not end <= clock < start for start, end in spans)


def _tidy(span: str) -> str:
    return "{:%H:%M}-{:%H:%M}".format(*_bounds(span))


def _check_some_time_is_left(spans: list[str]) -> list[str]:
    bounds = [_bounds(span) for span in spans]
    if bounds and all(_covers(bounds, end) for _, end in bounds):
        raise ValueError("cover the whole day, so no alert could ever be sent")
    return spans


QuietHours = Annotated[
    list[Annotated[str, AfterValidator(_tidy)]],
    OneOrMore,
    Field(max_length=12),
    AfterValidator(_check_some_time_is_left),
]


def quiet_until(spans: Sequence[str], moment: datetime, zone: tzinfo) -> datetime:
    """The first time from `moment` on that is not quiet."""
    bounds = [_bounds(span) for span in spans]
    moment = moment.astimezone(UTC)
    # Walking the real minutes stays right across clock changes and overlapping spans.
    while _covers(bounds, moment.astimezone(zone).time()):
        moment = moment.replace(second=0, microsecond=0) + _MINUTE
    return moment
