"""An on-call rota."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from tieout.checks.business_time import TimeText, parse_time
from tieout.config.fields import AnyCase, Description, Name, OneOrMore, Spec, ZoneName
from tieout.config.problems import InvalidInput


class Shift(NamedTuple):
    user: str
    start: datetime
    end: datetime


class Override(Spec):
    user: Name
    starts: TimeText
    ends: TimeText

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if parse_time(self.ends, UTC) <= parse_time(self.starts, UTC):
            raise InvalidInput.at("ends", message="must be after `starts`")
        return self


class Rota(Spec):
    description: Description | None = None
    users: Annotated[list[Name], OneOrMore, Field(min_length=1, max_length=100)]
    every: Annotated[Literal["day", "week"], AnyCase] = "week"
    starts: TimeText  # a hand-over to the first user; the turns run on from it in both directions
    timezone: ZoneName | None = None
    overrides: Annotated[list[Override], Field(max_length=200)] = []

    def everyone(self) -> list[str]:
        return list(dict.fromkeys([*self.users, *(override.user for override in self.overrides)]))

    def shifts(self, since: datetime, project_zone: tzinfo) -> Iterator[Shift]:
        """Who is on call at `since`, and each one after, without end. Where overrides overlap, the last listed wins."""
        zone = ZoneInfo(self.timezone) if self.timezone else project_zone
        overrides = [
            Shift(each.user, parse_time(each.starts, zone).astimezone(UTC), parse_time(each.ends, zone).astimezone(UTC))
            for each in self.overrides
        ]
        while True:
            layers = [self._turn_at(since, zone), *overrides]
            edges = [edge for layer in layers for edge in (layer.start, layer.end)]
            user = next(layer.user for layer in reversed(layers) if layer.start <= since < layer.end)
            start, end = max(edge for edge in edges if edge <= since), min(edge for edge in edges if edge > since)
            yield Shift(user, start.astimezone(zone), end.astimezone(zone))
            since = end

    def _turn_at(self, moment: datetime, zone: tzinfo) -> Shift:
        first, length = parse_time(self.starts, zone), timedelta(days=1 if self.every == "day" else 7)

        def hand_over(turn: int) -> datetime:
            return (first + turn * length).astimezone(UTC)  # wall-clock addition keeps the local time of day

        estimate = (moment - hand_over(0)) // length
        turn = next(turn for turn in (estimate + 1, estimate, estimate - 1) if hand_over(turn) <= moment)
        return Shift(self.users[turn % len(self.users)], hand_over(turn), hand_over(turn + 1))
