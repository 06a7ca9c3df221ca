"""Lays out a week of a rule's results. Positions are percentages, so the drawing fits any width."""

from datetime import datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from tieout.checks.history import WEEK, Point

_PREFIXES = ((12, "T"), (9, "G"), (6, "M"), (3, "k"))


class Mark(NamedTuple):
    point: Point
    x: float
    source: float | None  # from the top; None where the value is not a number
    target: float | None
    diff: float | None


class Scale(NamedTuple):
    low: Decimal
    high: Decimal

    @classmethod
    def over(cls, values: list[Decimal | None]) -> "Scale":
        """From zero, so that a small difference looks small."""
        known = [Decimal(0), *filter(None, values)]
        return cls(min(known), max(known)) if any(known) else cls(Decimal(0), Decimal(1))

    def y(self, value: Decimal | None) -> float | None:
        return None if value is None else round(float((self.high - value) / (self.high - self.low)) * 100, 2)

    def ticks(self) -> list[tuple[float | None, str]]:
        return [(self.y(value), _short(value)) for value in (self.low, self.high)]


class Chart(NamedTuple):
    marks: list[Mark]
    days: list[tuple[float, datetime]]
    values: Scale
    diffs: Scale
    metric: str | None


def draw_week(points: list[Point], now: datetime) -> Chart:
    def x(moment: datetime) -> float:
        return round(100 - (now.timestamp() - moment.timestamp()) / WEEK.total_seconds() * 100, 2)

    numbers = [[_number(text) for text in (point.source, point.target, point.diff)] for point in points]
    values = Scale.over([value for each in numbers for value in each[:2]])
    diffs = Scale.over([each[2] for each in numbers])
    marks = [
        Mark(point, x(point.at), values.y(source), values.y(target), diffs.y(diff))
        for point, (source, target, diff) in zip(points, numbers, strict=True)
    ]
    midnights = [datetime.combine(now.date() - timedelta(n), time(), now.tzinfo) for n in range(7)]
    metric = next((point.metric for point in reversed(points) if point.source is not None), None)
    return Chart(marks, [(x(midnight), midnight) for midnight in midnights], values, diffs, metric)


def _number(text: str | None) -> Decimal | None:
    try:
        number = Decimal(text or "")
    except InvalidOperation:
        return None
    # A checksum can read as a number with a huge exponent.
    return number if number.is_finite() and abs(number.adjusted()) < 400 else None


def _short(value: Decimal) -> str:
    power, prefix = next(((power, prefix) for power, prefix in _PREFIXES if 0 <= value.adjusted() - power < 3), (0, ""))
    return f"{float(value.scaleb(-power)):.3g}{prefix}".replace("1e+03", "1000")
