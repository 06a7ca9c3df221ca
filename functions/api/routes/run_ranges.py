"""Checking a range of periods, as after a backfill."""

from dataclasses import replace
from itertools import islice

from pydantic import Field

from tieout.checks.business_time import TimeText, parse_end_of_range, parse_time
from tieout.checks.run import RunView
from tieout.config.entries import load_settings
from tieout.config.fields import Spec
from tieout.config.problems import InvalidInput

from ..route import IN_PROJECT, Call, Items, route
from .objects import entry_named
from .runs import start_run

_MOST_PERIODS = 200  # that can be started within one request's time


class RunRange(Spec):
    first: TimeText = Field(description="A time in the first period")
    last: TimeText = Field(description="A time in the last period. A date alone means all of that day")
    trial: bool = False


@route(
    "POST",
    f"{IN_PROJECT}/rules/{{name}}/run-ranges",
    "edit",
    "Start a run for each period of a range",
    body=RunRange,
    reply=Items[RunView],
    status=202,
)
def start_range(call: Call) -> Items[RunView]:
    wanted, rule = call.body_as(RunRange), entry_named(call, "rules").spec
    zone, period = load_settings(call.services.store, call.project).zone_of(rule), rule.effective_period
    first, last = parse_time(wanted.first, zone), parse_end_of_range(wanted.last, zone)
    if last.timestamp() < first.timestamp():
        raise InvalidInput.at("last", message="is before the start of the range")
    if len(starts := list(islice(period.starts(first, last), _MOST_PERIODS + 1))) > _MOST_PERIODS:
        raise InvalidInput.at("last", message=f"makes more than {_MOST_PERIODS} periods; run the range in parts")
    requests = ({"business_time": start.isoformat(), "trial": wanted.trial} for start in starts)
    return Items(items=[start_run(replace(call, body=request)).body for request in requests])
