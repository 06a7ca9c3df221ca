"""What a cell means: a number, a moment or a span. Each reader gives None for a cell that is no such thing."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import NamedTuple

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)  # the default context rounds at 28 digits

# The exponent is bounded because exact arithmetic spells it out.
NUMBER = rb"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,3})?+"
_NUMBER = re.compile(NUMBER)
_TRUTHS = {b"true": Decimal(1), b"false": Decimal(0), b"\x01": Decimal(1), b"\x00": Decimal(0)}  # and b'1', b'0'
_NON_FINITE = {b"nan": b"NaN", b"inf": b"Infinity", b"-inf": b"-Infinity"}
_NON_FINITE |= {b"infinity": b"Infinity", b"+infinity": b"Infinity", b"-infinity": b"-Infinity"}
_MOMENT = re.compile(
    rb"(\d{4})[-/](\d\d)[-/](\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d)(?:\.(\d+))?)?(?: ?(Z|UTC|[+-]\d\d(?::?\d\d){0,2}))?)?"
)
_DIGITS_MOMENT = re.compile(rb"(\d{4})(\d\d)(\d\d)(?:\.0*|(\d\d)(\d\d)(\d\d)(?:\.(\d*))?())?")
_ZERO_DATE = re.compile(rb"0000-00-00( 00:00:00(\.0*)?)?")
_SPAN = re.compile(rb"(?:([+-]?\d{1,9}) days? ?)?(?:([+-]?)(\d{1,12}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)


class Moment(NamedTuple):
    clock: datetime  # to the second; it has a zone only if the cell gave an offset
    fraction: bytes  # the digits after the point, which may go beyond microseconds, less final zeros
    is_day: bool

    def seconds(self, zone: tzinfo) -> Decimal:
        whole = (self.clock.replace(tzinfo=self.clock.tzinfo or zone) - _EPOCH) // _SECOND
        return EXACT.add(whole, Decimal(f"0.{self.fraction.decode()}"))


def read_number(cell: bytes) -> Decimal | None:
    return Decimal(cell.decode()) if _NUMBER.fullmatch(cell) else _TRUTHS.get(cell.lower())


def read_moment(cell: bytes) -> Moment | None:
    match = _MOMENT.fullmatch(cell) or _DIGITS_MOMENT.fullmatch(cell)
    if match is None:
        return None
    *parts, fraction, offset = match.groups(b"")
    year, month, day, hour, minute, second = (part or b"00" for part in parts)
    iso = b"%b-%b-%bT%b:%b:%b%b" % (year, month, day, hour, minute, second, offset.replace(b"UTC", b"Z"))
    try:
        return Moment(datetime.fromisoformat(iso.decode()), fraction.rstrip(b"0"), is_day=not parts[3])
    except ValueError:
        return None


def read_span(cell: bytes) -> Decimal | None:
    """A time of day or a span, in seconds."""
    if not cell or (match := _SPAN.fullmatch(cell)) is None:
        return None
    days, sign, hours, minutes, seconds = match.groups(b"0")
    within_day = EXACT.add(int(hours) * 3600 + int(minutes) * 60, Decimal(seconds.decode()))
    return EXACT.add(int(days) * 86400, within_day.copy_negate() if sign == b"-" else within_day)


def spell_number(number: Decimal) -> bytes:
    """One spelling for each number."""
    return format(number.normalize(EXACT), "f").encode() if number else b"0"


def spell_unmeasurable(cell: bytes) -> bytes:
    """One spelling for NaN, each infinity and MySQL's zero date. Any other cell is left as it is."""
    return b"0000-00-00" if _ZERO_DATE.fullmatch(cell) else _NON_FINITE.get(cell.lower(), cell)
