from argparse import Namespace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.checking import rule_of
from tieout_cli.business_times import business_times
from tieout_cli.outcome import CommandError


def times(first, last, period="day"):
    rules = [("r", rule_of(period=period), ZoneInfo("America/New_York"))]
    found = business_times(Namespace(at=None, first=first, last=last), rules, datetime(2027, 1, 4, 12, tzinfo=UTC))
    return [at.isoformat() for _, at in found]


def test_a_range_has_both_its_ends_and_by_default_ends_at_the_last_whole_period():
    days = [f"2027-01-0{day}T00:00:00-05:00" for day in (1, 2, 3)]
    assert times("2027-01-01 09:00", "2027-01-03 01:00") == times("2027-01-01", None) == days


@pytest.mark.parametrize(("day", "hours"), [("2026-03-08", 23), ("2026-06-01", 24), ("2026-11-01", 25)])
def test_a_bare_date_means_every_hour_of_it(day, hours):
    assert len(set(times(day, day, "hour"))) == hours


@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [
        (None, "2027-01-01", "--to needs --from"),
        ("2027-01-02", "2027-01-01", "--from is after --to"),
        ("2027-01-04", None, "after the last whole period"),
        ("1990-01-01", None, "limit of 10,000 runs"),
        ("2027-01-01", "soon", "--to: 'soon'"),
    ],
)
def test_a_bad_range_is_refused(first, last, cause):
    with pytest.raises(CommandError, match=cause):
        times(first, last)
