"""A period: the stretch of business time that one run checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Annotated, Literal

from pydantic import PlainSerializer, PlainValidator

MINUTES_A_DAY = 24 * 60
_INSTANT = timedelta(microseconds=1)


@dataclass(frozen=True)
class Period:
    """Periods tile local time. Those in minutes count from each midnight, so a clock change leaves no gap."""

    unit: Literal["minute", "day", "week", "month"]
    minutes: int = 0

    @classmethod
    def of_minutes(cls, minutes: int) -> "Period":
        return DAY if minutes == MINUTES_A_DAY else cls("minute", minutes)

    @property
    def is_finer_than_a_day(self) -> bool:
        return self.unit == "minute"

    def bounds(self, moment: datetime) -> tuple[datetime, datetime]:
        """The start and end of the period that holds `moment`, in its time zone."""
        zone, day = moment.tzinfo, moment.date()
        first, after = day, day + timedelta(days=1)
        if self.unit == "week":
            first = day - timedelta(days=day.weekday())
            after = first + timedelta(days=7)
        elif self.unit == "month":
            first, after = first_of_month(day), first_of_month(day, 1)
        start, end = _midnight(first, zone), _midnight(after, zone)
        if self.unit == "minute":
            length = timedelta(minutes=self.minutes)
            start += (moment.astimezone(UTC) - start) // length * length
            end = min(start + length, end)
        return start.astimezone(zone), end.astimezone(zone)

    def last_whole_before(self, moment: datetime) -> datetime:
        start, _ = self.bounds(moment)
        return self.bounds(elapse(start, -_INSTANT))[0]

    def shift(self, moment: datetime, periods: int) -> datetime:
        """The start of the period that lies `periods` after the one that holds `moment`."""
        for _ in range(abs(periods)):
            moment = self.bounds(moment)[1] if periods > 0 else self.last_whole_before(moment)
        return self.bounds(moment)[0]

    def starts(self, first: datetime, last: datetime) -> Iterator[datetime]:
        """The start of each period from the one that holds `first` to the one that holds `last`."""
        start = self.shift(first, 0)
        while start.timestamp() <= last.timestamp():  # as plain datetimes, the two passes of an hour would be equal
            yield start
            start = self.shift(start, 1)

    def __str__(self) -> str:
        if self.unit != "minute":
            return self.unit
        return {1: "minute", 60: "hour"}.get(self.minutes, f"{self.minutes} minutes")


MINUTE, HOUR = Period("minute", 1), Period("minute", 60)
DAY, WEEK, MONTH = Period("day"), Period("week"), Period("month")


def elapse(moment: datetime, span: timedelta) -> datetime:
    """Adds real time. Plain `+` on a zoned datetime adds wall-clock time, which a clock change bends."""
    return (moment.astimezone(UTC) + span).astimezone(moment.tzinfo)


def first_of_month(day: date, months_later: int = 0) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months_later, 12)
    return date(year, month + 1, 1)


def _midnight(day: date, zone: tzinfo | None) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _parse(value: object) -> Period:
    if isinstance(value, dict) and list(value) == ["minutes"]:
        value = value["minutes"]
    text = str(value).strip().lower()
    for period in (MINUTE, HOUR, DAY, WEEK, MONTH):
        if text == str(period):
            return period
    match = re.fullmatch(r"([0-9]{1,4}) ?(m|mins?|minutes?)?", text)
    if match and 1 <= int(match[1]) <= MINUTES_A_DAY:
        return Period.of_minutes(int(match[1]))
    raise ValueError(f"must be hour, day, week, month, or 1 to {MINUTES_A_DAY} minutes, as in '5 minutes'")


PeriodField = Annotated[
    Period, PlainValidator(_parse, json_schema_input_type=str), PlainSerializer(str, return_type=str)
]
