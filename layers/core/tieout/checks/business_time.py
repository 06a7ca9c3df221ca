"""Business time: reading one that a person typed, and putting it into SQL."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from tieout.checks.period import DAY, HOUR, MINUTE, MONTH, Period, elapse, first_of_month
from tieout.config.problems import suggest

_DOLLAR = "${$}"  # a dollar sign that starts no variable
_PLACEHOLDER = re.compile(r"\$\{(?!\$\})([^{}]*)\}")
_NAME_AND_OFFSET = re.compile(r"\s*(\w+)\s*(?:([+-])\s*([0-9]{1,9})\s*)?")
_SLASHED_DATE = re.compile(r"^(\d{4})[-/](\d{1,2})[-/](\d{1,2})")
_SHORT_HOUR = re.compile(r"(?<=[ T])(\d):")
_DIGITS_ALONE = re.compile(r"^(\d{8})((?:\d\d){1,3})$")
_MOST_PERIODS = 1000


class _Variable(NamedTuple):
    grain: Period | None
    shift: Callable[[datetime, int, Period], datetime]
    spell: Callable[[datetime], str]


def _by_seconds(seconds: int) -> Callable[[datetime, int, Period], datetime]:
    return lambda at, count, _: elapse(at, timedelta(seconds=seconds * count))


def _by_days(at: datetime, count: int, _: Period) -> datetime:
    return at + timedelta(days=count)


def _by_months(at: datetime, count: int, _: Period) -> datetime:
    return datetime.combine(first_of_month(at.date(), count), at.timetz())


def _to_month_end(at: datetime, count: int, period: Period) -> datetime:
    return _by_months(at, count + 1, period) - timedelta(days=1)


def _by_periods(at: datetime, count: int, period: Period) -> datetime:
    if abs(count) > _MOST_PERIODS:
        raise OverflowError
    return period.shift(at, count)


_VARIABLES = {
    "date": _Variable(DAY, _by_days, "{:%Y%m%d}".format),
    "DATE": _Variable(DAY, _by_days, "{:%Y-%m-%d}".format),
    "day": _Variable(DAY, _by_days, "{:%d}".format),
    "hour": _Variable(HOUR, _by_seconds(3600), "{:%H}".format),
    "HOUR": _Variable(HOUR, _by_seconds(3600), "{.hour}".format),
    "minute": _Variable(MINUTE, _by_seconds(60), "{:%M}".format),
    "MINUTE": _Variable(MINUTE, _by_seconds(60), "{.minute}".format),
    "month": _Variable(MONTH, _by_months, "{:%m}".format),
    "year": _Variable(MONTH, lambda at, count, period: _by_months(at, 12 * count, period), "{:%Y}".format),
    "last_date": _Variable(MONTH, _to_month_end, "{:%Y%m%d}".format),
    "last_DATE": _Variable(MONTH, _to_month_end, "{:%Y-%m-%d}".format),
    "timestamp": _Variable(None, _by_seconds(1), lambda at: str(int(at.timestamp()))),
    "start": _Variable(None, _by_periods, "{:%Y-%m-%d %H:%M:%S}".format),
    "end": _Variable(None, lambda at, count, period: _by_periods(at, count + 1, period), "{:%Y-%m-%d %H:%M:%S}".format),
}
VARIABLE_NAMES = frozenset(_VARIABLES)


def render_sql(sql: str, business_time: datetime, period: Period) -> str:
    """Fills in the variables. `business_time` is in the rule's zone. Raises ValueError on one that cannot be filled."""

    def fill(placeholder: re.Match[str]) -> str:
        variable, offset = _read(placeholder)
        try:
            return variable.spell(variable.shift(business_time, offset, period))
        except (OverflowError, ValueError):
            raise ValueError(f"the offset of {placeholder[0]} is out of range") from None

    return _PLACEHOLDER.sub(fill, sql).replace(_DOLLAR, "$")


def without_variables(sql: str) -> str:
    """Spells `sql` so that filling in variables gives it back as it is."""
    return sql.replace("${", _DOLLAR + "{")


def has_variables(sql: str) -> bool:
    return _PLACEHOLDER.search(sql) is not None


def finest_grain(*queries: str) -> Period | None:
    grains = {_read(placeholder)[0].grain for sql in queries for placeholder in _PLACEHOLDER.finditer(sql)}
    return next((grain for grain in (MINUTE, HOUR, DAY, MONTH) if grain in grains), None)


def parse_time(text: str, zone: tzinfo) -> datetime:
    """Reads a date or time, year first. One without an offset is local to `zone`; the result always is."""
    iso = _SLASHED_DATE.sub(lambda date: f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}", text.strip().upper())
    iso = _SHORT_HOUR.sub(r"0\1:", iso).replace(" UTC", "Z")
    iso = _DIGITS_ALONE.sub(r"\1T\2", iso)
    try:
        moment = datetime.fromisoformat(iso)
        if 1900 <= moment.year < 3000:
            return elapse(moment if moment.tzinfo else moment.replace(tzinfo=zone), timedelta()).astimezone(zone)
    except ValueError:
        pass
    raise ValueError(f"{text[:40]!r} is not a time; write it year first, like 2026-12-31 or 2026-12-31T06:00")


def parse_end_of_range(text: str, zone: tzinfo) -> datetime:
    """A date alone means all of that day, or an hourly rule would check its first hour alone."""
    moment = parse_time(text, zone)
    return elapse(DAY.bounds(moment)[1], -timedelta(seconds=1)) if is_just_a_date(text) else moment


def is_just_a_date(text: str) -> bool:
    return re.fullmatch(r"\d{8}|\d{4}[-/]\d{1,2}[-/]\d{1,2}", text.strip()) is not None


def _read(placeholder: re.Match[str]) -> tuple[_Variable, int]:
    parts = _NAME_AND_OFFSET.fullmatch(placeholder[1])
    if parts is None:
        raise ValueError(f"cannot read {placeholder[0][:40]}; write a variable like ${{DATE}} or ${{DATE-1}}")
    name, sign, count = parts.groups()
    if name not in _VARIABLES:
        raise ValueError(f"unknown variable ${{{name}}}; {suggest(name, _VARIABLES)}")
    return _VARIABLES[name], int(sign + count) if sign else 0


def _check_time(text: str) -> str:
    parse_time(text, UTC)
    return text


# Kept as typed, because the zone that it is local to is known only later.
TimeText = Annotated[str, AfterValidator(_check_time)]
