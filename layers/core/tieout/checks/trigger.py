"""What starts a rule's runs, and when its schedule is due."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import Annotated, Any, Literal, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, model_validator

from tieout.checks.period import DAY, MINUTES_A_DAY, MONTH, WEEK, Period
from tieout.config.fields import AnyCase, ClockTime, Name, OneOrMore, Spec
from tieout.config.problems import InvalidInput

_KINDS = ("every_minutes", "hourly_at", "daily_at", "cron", "jobs")
_CATCH_UP = timedelta(days=1)
_ANY_MOMENT = datetime(2024, 1, 1, tzinfo=UTC)


def cron_slots(expression: str, after: datetime, zone: tzinfo) -> Iterator[datetime]:
    """The slots strictly after a moment, in UTC, where an hour that occurs twice still compares rightly."""
    slots = (slot.astimezone(UTC) for slot in CronSim(expression, after.astimezone(zone)))
    return (slot for slot in slots if slot > after)


@lru_cache(maxsize=256)
def cron_gap_minutes(expression: str) -> int:
    slots = islice(cron_slots(expression, _ANY_MOMENT, UTC), 64)
    return min((later - earlier) // timedelta(minutes=1) for earlier, later in pairwise(slots))


def _check_cron(expression: str) -> str:
    if len(expression.split()) != 5:
        raise ValueError("a cron expression has five fields: minute, hour, day of month, month, day of week")
    try:
        cron_gap_minutes(expression)
    except CronSimError as error:
        raise ValueError(f"is not a cron expression: {str(error).lower()}") from None
    except ValueError:
        raise ValueError("never comes due") from None
    return expression


Cron = Annotated[str, Field(max_length=512), AfterValidator(_check_cron)]


class Trigger(Spec):
    every_minutes: Annotated[int, Field(ge=1, le=MINUTES_A_DAY)] | None = None
    hourly_at: Annotated[int, Field(ge=0, le=59)] | None = None
    daily_at: ClockTime | None = None
    cron: Cron | None = None
    jobs: Annotated[list[Name], OneOrMore, Field(max_length=40)] = []
    strength: Annotated[Literal["weak", "strong"], AnyCase] = "weak"
    pass_after_minutes: Annotated[int, Field(ge=0, le=200)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: Any) -> Any:
        return {} if isinstance(data, str) and data.lower() == "none" else data

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if len(given := [kind for kind in _KINDS if getattr(self, kind) not in (None, [])]) > 1:
            raise InvalidInput.at(given[1], message=f"cannot go with {given[0]}: a trigger is of one kind")
        if self.strength == "strong" and not self.jobs:
            raise InvalidInput.at("strength", message="a strong rule holds jobs, so it needs `jobs`")
        if self.pass_after_minutes is not None and self.strength != "strong":
            raise InvalidInput.at("pass_after_minutes", message="needs `strength: strong`: a weak rule holds nothing")
        return self

    def interval(self) -> Period | None:
        """The schedule's interval, where it is one of the periods."""
        if self.every_minutes:
            return Period.of_minutes(self.every_minutes)
        if (expression := self._as_cron()) is None:
            return None
        gap = cron_gap_minutes(expression)
        if gap <= 60:
            return Period.of_minutes(gap)
        days = gap / MINUTES_A_DAY
        return MONTH if days >= 28 else {1.0: DAY, 7.0: WEEK}.get(days)

    def next_slot(self, after: datetime, zone: tzinfo) -> datetime | None:
        return next(self._slots(after, zone), None)

    def slots_to_run(self, first_due: datetime, now: datetime, zone: tzinfo) -> list[datetime]:
        """Of the slots from `first_due` to now: those of the last day or, of slots minutes apart, the latest."""
        after = max(first_due - timedelta(seconds=1), now - _CATCH_UP)
        slots = list(takewhile(lambda slot: slot <= now, self._slots(after, zone)))
        if not slots:
            return [first_due] if first_due <= now else []  # a weekly slot is still worth running days late
        gap = self.every_minutes or cron_gap_minutes(self._as_cron() or "")
        return slots[-1:] if gap < 60 else slots

    def _slots(self, after: datetime, zone: tzinfo) -> Iterator[datetime]:
        if expression := self._as_cron():
            yield from cron_slots(expression, after, zone)
        while self.every_minutes:
            after = Period.of_minutes(self.every_minutes).bounds(after.astimezone(zone))[1].astimezone(UTC)
            yield after

    def _as_cron(self) -> str | None:
        if self.hourly_at is not None:
            return f"{self.hourly_at} * * * *"
        if self.daily_at is not None:
            return f"{self.daily_at.minute} {self.daily_at.hour} * * *"
        return self.cron
