"""`missing`: which deadline a successful end counts for."""

from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim

from tieout.checks.period import DAY, elapse
from tieout.checks.trigger import Trigger, cron_slots

_INSTANT = timedelta(microseconds=1)


def next_deadline(by: str, after: datetime, zone: tzinfo) -> datetime:
    return next(cron_slots(by, after, zone))


def deadline_met(
    by: str, ended_at: datetime, business_time: datetime | None, is_a_date: bool, zone: tzinfo
) -> datetime | None:
    """The coming deadline, unless the run is a backfill, or a late or repeated run for the deadline before."""
    deadline = next_deadline(by, ended_at - _INSTANT, zone)
    previous = next(CronSim(by, deadline.astimezone(zone), reverse=True)).astimezone(UTC)
    period = Trigger(cron=by).interval() or DAY

    def start_of_period_before(moment: datetime) -> datetime:
        return period.bounds(elapse(moment.astimezone(zone), -_INSTANT))[0].astimezone(UTC)

    # An evening run counts for the morning's deadline. One just after the last deadline was meant for that one.
    if ended_at < min(start_of_period_before(deadline), previous + (deadline - previous) / 2):
        is_for_previous = business_time is None or business_time <= start_of_period_before(previous)
        if is_for_previous:
            return None
    oldest_current = start_of_period_before(previous)
    if is_a_date:
        oldest_current = min(oldest_current, DAY.last_whole_before(ended_at.astimezone(zone)).astimezone(UTC))
    return None if business_time and business_time < oldest_current else deadline
