"""How a column of one side meets its partner on the other. That depends on both their types, and both their zones."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from itertools import compress
from operator import ne
from typing import Literal, NamedTuple

from tieout.checks.rule import SIDES, Side
from tieout.checks.values import NUMBER, Moment, read_moment, read_number, read_span, spell_number, spell_unmeasurable
from tieout.engines.columns import Kind

Domain = Literal["moment", "span", "number", "text"]
Value = Decimal | bytes  # what can be measured (times in seconds), or else a spelling that equals only itself

_DOMAINS: dict[Domain, set[Kind]] = {
    "moment": {"date", "datetime", "instant"},
    "span": {"time"},
    "number": {"integer", "decimal", "float", "number", "boolean"},
}
_OWNS_MIDNIGHT: dict[Kind, int] = {"date": 0, "datetime": 2, "instant": 2}


def _every_line(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(?:(?:%b)(?:\n|\\Z))++" % pattern)


_ALL_NUMBERS = _every_line(NUMBER)
_ALL_PLAIN_INTEGERS = _every_line(rb"0|-?[1-9][0-9]*+")
_ALL_PLAIN_DECIMALS = _every_line(rb"(?:0|-?[1-9][0-9]*+)\.[0-9]++")
_ALL_PLAIN_MOMENTS = _every_line(rb"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d(?:\.\d++)?)?")
_ALL_CLOCK_TIMES = _every_line(rb"\d{4}-\d\d-\d\d (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d++)?")
_ALL_PLAIN_INSTANTS = _every_line(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d++)?[+-]\d\d(?::\d\d)?")
_DAY_AND_OFFSET = re.compile(rb"(.{10}) [\d:.]++(.++)")
_OFFSET = re.compile(rb"[+-]\d\d(?::\d\d)?$", re.MULTILINE)
_DAY_ENDS = (b" 00:00:00", b" 23:59:59")
_ZERO = Decimal(0)
_FINAL_ZEROS = re.compile(rb"\.(?:0+|(\d*[1-9])0+)$", re.MULTILINE)


class Party(NamedTuple):
    kind: Kind
    zone: tzinfo


class Meeting:
    def __init__(self, source: Party, target: Party) -> None:
        self.parties: dict[Side, Party] = dict(zip(SIDES, (source, target), strict=True))
        kinds = {source.kind, target.kind}
        self.domain: Domain = next((domain for domain, members in _DOMAINS.items() if kinds & members), "text")
        self.kinds = kinds
        self.is_text = self.domain == "text" and "text" in kinds
        # A day has no zone, so it starts at midnight on the clock of the side that has times.
        self._zone = max(source, target, key=lambda party: _OWNS_MIDNIGHT.get(party.kind, 1)).zone
        clocks_differ = self.domain == "moment" and str(source.zone) != str(target.zone) and "date" not in kinds
        self._converts_zones = clocks_differ or "instant" in kinds
        self._shifts_clock = {
            side: self._converts_zones and str(party.zone) != str(self._zone) for side, party in self.parties.items()
        }
        self.same_spelling_is_same_value = not clocks_differ or kinds == {"instant"}

    def unlike(self, source: list[bytes], target: list[bytes]) -> list[int]:
        """The rows whose two cells may differ in value. It is much quicker than reading them."""
        if self.domain == "moment" and source:
            source = self.keys(b"\n".join(source), "source").split(b"\n")
            target = self.keys(b"\n".join(target), "target").split(b"\n")
        return list(compress(range(len(source)), map(ne, source, target)))

    def sizes(self, cells: Sequence[bytes], side: Side) -> list[Decimal]:
        if self.domain != "number":
            return [_ZERO] * len(cells)
        if (numbers := _plain_numbers(cells)) is not None:
            return list(map(Decimal.copy_abs, numbers))
        return [_ZERO if isinstance(value, bytes) else value.copy_abs() for value in self.values(cells, side)]

    def values(self, cells: Sequence[bytes], side: Side) -> Sequence[Value]:
        if self.domain == "text":
            return cells
        if self.domain == "number" and (numbers := _plain_numbers(cells)) is not None:
            return list(numbers)
        meanings = {cell: self._value(cell, side) for cell in set(cells)}
        return list(map(meanings.__getitem__, cells))

    def keys(self, block: bytes, side: Side) -> bytes:
        """A block of cells, spelled so that those which mean the same, on either side, are the same."""
        if self.domain == "text":
            return block
        if self.domain == "number" and _are_all(_ALL_PLAIN_INTEGERS, block):
            return block
        if self.domain == "number" and _are_all(_ALL_PLAIN_DECIMALS, block):
            return b"\n".join([cell.rstrip(b"0").rstrip(b".") for cell in block.split(b"\n")])
        if self.domain == "moment" and not self._shifts_clock[side] and _are_all(_ALL_PLAIN_MOMENTS, block):
            return _shorten_moments(block)
        if self.domain == "moment" and _are_all(_ALL_CLOCK_TIMES, block):
            return _shorten_moments(b"\n".join([self._shifted(cell, side) for cell in block.split(b"\n")]))
        if self.domain == "moment" and _are_all(_ALL_PLAIN_INSTANTS, block) and self._have_own_offsets(block, side):
            return _shorten_moments(_OFFSET.sub(b"", block))
        cells = block.split(b"\n")
        spellings = {cell: self.key(cell, side) for cell in set(cells)}
        return b"\n".join(map(spellings.__getitem__, cells))

    def _shifted(self, cell: bytes, side: Side) -> bytes:
        if (shift := _steady_shift(cell[:10], self.parties[side].zone, self._zone)) is None:
            return self.key(cell, side)
        return str(datetime.fromisoformat(cell[:19].decode()) + shift).encode() + cell[19:]

    def _have_own_offsets(self, block: bytes, side: Side) -> bool:
        """Whether instants are spelled on the common clock already, judging by both ends of each of their days."""
        ends = ((day + clock, offset) for day, offset in set(_DAY_AND_OFFSET.findall(block)) for clock in _DAY_ENDS)
        return all(self.key(end + offset, side) == _shorten_moments(end) for end, offset in ends)

    def key(self, cell: bytes, side: Side) -> bytes:
        if self.domain == "moment":
            if moment := self._moment(cell, side):
                return _spell_moment(moment)
            return _shorten_moments(cell) if _are_all(_ALL_PLAIN_MOMENTS, cell) else spell_unmeasurable(cell)
        value = self._value(cell, side)
        if isinstance(value, Decimal):
            return _spell_span(value) if self.domain == "span" else spell_number(value)
        if self.domain == "number" and (moment := read_moment(cell)) and not moment.clock.tzinfo:
            # Text that is a date meets the number with its digits.
            return re.sub(rb"[-: ]", b"", _spell_moment(moment))
        return value

    def _value(self, cell: bytes, side: Side) -> Value:
        if self.domain == "text":
            return cell
        if self.domain != "moment":
            number = read_number(cell) if self.domain == "number" else read_span(cell)
            return spell_unmeasurable(cell) if number is None else number
        moment = self._moment(cell, side)
        if moment is None:
            return spell_unmeasurable(cell)
        if self._converts_zones:
            return moment.seconds(self._zone)
        return _spell_moment(moment) if moment.clock.fold else moment.seconds(UTC)

    def _moment(self, cell: bytes, side: Side) -> Moment | None:
        """The cell's time on the clock that both sides are compared on."""
        if (moment := read_moment(cell)) is None:
            return None
        if not (moment.clock.tzinfo or (self._shifts_clock[side] and not moment.is_day)):
            return moment
        clock = moment.clock
        # Outside these years a clock time is a placeholder for "always" or "never", the same in every zone.
        if 1 < clock.year < 9999 or self.kinds == {"instant"}:
            zone = clock.tzinfo or self.parties[side].zone
            try:
                clock = clock.replace(tzinfo=zone).astimezone(UTC).astimezone(self._zone)
            except OverflowError:
                return None
        return Moment(clock.replace(tzinfo=None), moment.fraction, moment.is_day)


@lru_cache(maxsize=50_000)
def _steady_shift(day: bytes, zone: tzinfo, to_zone: tzinfo) -> timedelta | None:
    """What takes any time of the day from one clock to the other, unless either clock changes near it."""
    if (moment := read_moment(day)) is None or not 1 < moment.clock.year < 9999:
        return None
    near = [moment.clock + timedelta(days=days) for days in range(-2, 4)]
    own, other = ({each.utcoffset(at) or timedelta() for at in near} for each in (zone, to_zone))
    return other.pop() - own.pop() if len(own) == len(other) == 1 else None


def _plain_numbers(cells: Sequence[bytes]) -> Iterator[Decimal] | None:
    """The cells' values, read in bulk, if every one is a number."""
    block = b"\n".join(cells)
    return map(Decimal, block.decode().split("\n")) if _are_all(_ALL_NUMBERS, block) else None


def _are_all(pattern: re.Pattern[bytes], block: bytes) -> bool:
    return not block.endswith(b"\n") and pattern.fullmatch(block) is not None


def _shorten_moments(block: bytes) -> bytes:
    if b"." in block:
        block = _FINAL_ZEROS.sub(lambda match: b"." + match[1] if match[1] else b"", block)
    return (block + b"\n").replace(b" 00:00:00\n", b"\n")[:-1]


def _spell_moment(moment: Moment) -> bytes:
    text = moment.clock.isoformat(" ").encode()
    text = text + b"." + moment.fraction if moment.fraction else text.removesuffix(b" 00:00:00")
    return text + b" (after the clocks went back)" if moment.clock.fold else text


def _spell_span(seconds: Decimal) -> bytes:
    whole, point, fraction = spell_number(seconds.copy_abs()).partition(b".")
    minutes, second = divmod(int(whole), 60)
    return b"%b%02d:%02d:%02d%b%b" % (b"-" * (seconds < 0), *divmod(minutes, 60), second, point, fraction)
