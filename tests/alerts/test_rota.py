from datetime import UTC, datetime
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest

from tieout.alerts.policy import AlertPolicy
from tieout.alerts.quiet_hours import quiet_until
from tieout.config.problems import InvalidInput
from tieout.people.rota import Rota

CHICAGO = ZoneInfo("America/Chicago")


def shifts(since, count, **rota):
    rota = Rota.parse({"users": ["primary", "backup"], "starts": "2027-03-01 09:00", **rota})
    return list(
        islice(rota.shifts(datetime.fromisoformat(since).replace(tzinfo=CHICAGO).astimezone(UTC), CHICAGO), count)
    )


@pytest.mark.parametrize(
    ("every", "starts"), [("week", "2027-03-01 09:00"), ("day", "2027-03-01 09:00"), ("day", "2027-03-01 01:30")]
)
def test_hand_overs_keep_their_local_time_over_clock_changes_with_no_gap(every, starts):
    year = shifts("2027-03-02", 300, every=every, starts=starts)
    assert {f"{shift.start:%H:%M}" for shift in year} == {starts[-5:]}
    assert all(
        one.end.timestamp() == other.start.timestamp() and one.user != other.user for one, other in pairwise(year)
    )


def test_the_first_user_takes_over_at_starts_and_turns_run_backwards_too():
    assert [shifts(since, 1)[0].user for since in ("2027-03-01 09:00", "2027-03-01 08:59", "2027-02-20")] == [
        "primary",
        "backup",
        "primary",
    ]


def test_an_override_splits_a_turn():
    override = {"user": "third", "starts": "2027-03-03", "ends": "2027-03-04 12:00"}
    assert [(each.user, f"{each.end:%d %H}") for each in shifts("2027-03-02", 4, overrides=[override])] == [
        ("primary", "03 00"),
        ("third", "04 12"),
        ("primary", "08 09"),
        ("backup", "15 09"),
    ]


def test_quiet_hours_end_at_the_local_time_on_the_night_of_a_clock_change():
    night = datetime(2027, 3, 13, 23, tzinfo=CHICAGO)
    assert quiet_until(["22:00-07:00"], night, CHICAGO) == datetime(2027, 3, 14, 7, tzinfo=CHICAGO)
    assert quiet_until(["22:00-02:30"], night, CHICAGO) == datetime(2027, 3, 14, 3, tzinfo=CHICAGO)
    assert quiet_until(["22:00-24:00", "0:00-6:00"], night, CHICAGO) == datetime(2027, 3, 14, 6, tzinfo=CHICAGO)


@pytest.mark.parametrize("spans", [["22:00"], ["25:00-07:00"], ["07:00-07:00"], ["07:00-19:00", "19:00-07:00"]])
def test_quiet_hours_that_cannot_be_read_or_never_end_are_refused(spans):
    with pytest.raises(InvalidInput, match="quiet_hours"):
        AlertPolicy.parse({"quiet_hours": spans})
