from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tieout.checks.business_time import has_variables, parse_time, render_sql, without_variables
from tieout.checks.period import DAY, HOUR, MONTH, WEEK, Period
from tieout.checks.rule import Rule
from tieout.checks.trigger import Trigger
from tieout.config.problems import InvalidInput

TOKYO, NEW_YORK, BERLIN = map(ZoneInfo, ("Asia/Tokyo", "America/New_York", "Europe/Berlin"))


def rule(sql="SELECT 1 v", **fields):
    return Rule.parse(
        {"source": {"use": "a", "sql": sql}, "target": {"use": "b", "sql": "SELECT 1 v"}, "metrics": "v", **fields}
    )


def slots(trigger, zone, start, count):
    trigger, found = Trigger.parse(trigger), [datetime.fromisoformat(start).replace(tzinfo=zone).astimezone(UTC)]
    for _ in range(count):
        found.append(trigger.next_slot(found[-1], zone))
    return [slot.astimezone(zone) for slot in found[1:]]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("${date} ${DATE} ${DATE-1} ${ date + 31 }", "20270301 2027-03-01 2027-02-28 20270401"),
        ("${hour}:${minute} ${HOUR}:${MINUTE} ${hour-9} ${minute+56}", "08:05 8:5 23 01"),
        ("${year} ${month} ${day} ${day-1} ${month-3} ${year+1}", "2027 03 01 28 12 2028"),
        ("${last_date} ${last_DATE-1}", "20270331 2027-02-28"),
        ("${timestamp} ${timestamp+60}", "1803855900 1803855960"),
        ("${start}|${end}|${start-1}", "2027-03-01 08:00:00|2027-03-01 09:00:00|2027-03-01 07:00:00"),
        ("'%Y' '$.a' '$5' '{x}'", "'%Y' '$.a' '$5' '{x}'"),
    ],
)
def test_variables(sql, expected):
    assert render_sql(sql, datetime(2027, 3, 1, 8, 5, tzinfo=TOKYO), HOUR) == expected


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("${Date}", "did you mean"),
        ("${table}", "unknown variable"),
        ("${DATE-1d}", "cannot read"),
        ("${DATE-999999999}", "out of range"),
    ],
)
def test_an_unusable_variable_is_refused_on_saving(sql, says):
    with pytest.raises(InvalidInput, match=f"source.sql: .*{says}"):
        rule(sql)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "2027-01-05 00:00"),
        ({"sql": "${DATE} ${hour}"}, "2027-01-06 07:00"),
        ({"sql": "${month}"}, "2026-12-01 00:00"),
        ({"sql": "${DATE}", "trigger": {"every_minutes": 5}}, "2027-01-06 08:05"),
        ({"sql": "${hour}", "trigger": {"cron": "0 6 * * 1-5"}}, "2027-01-05 00:00"),
        ({"sql": "${hour}", "trigger": {"cron": "0 6,18 * * *"}}, "2027-01-06 07:00"),
        ({"period": "Week", "trigger": {"hourly_at": 0}}, "2026-12-28 00:00"),
        ({"period": "15 minutes", "delay_minutes": 20}, "2027-01-06 07:30"),
    ],
)
def test_the_assumed_time_is_the_start_of_the_last_whole_period(fields, expected):
    assert (
        f"{rule(**fields).assumed_business_time(datetime(2027, 1, 6, 8, 13, tzinfo=TOKYO)):%Y-%m-%d %H:%M}" == expected
    )


@given(
    st.sampled_from([DAY, WEEK, MONTH, *map(Period.of_minutes, (1, 7, 60, 120, 720))]),
    st.sampled_from(["America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"]),
    st.sampled_from(
        [datetime(2027, month, day, tzinfo=UTC) for month, day in ((3, 13), (4, 3), (9, 4), (10, 2), (11, 6))]
    ),
    st.integers(0, 3 * 24 * 60),
)
def test_periods_tile_time_over_clock_changes(period, zone, day, minutes):
    moment = (day + timedelta(minutes=minutes)).astimezone(ZoneInfo(zone))
    start, end = period.bounds(moment)
    assert start.timestamp() <= moment.timestamp() < end.timestamp()
    assert period.bounds(end)[0].timestamp() == end.timestamp()
    assert period.last_whole_before(end).timestamp() == start.timestamp()


def test_a_daily_slot_keeps_its_local_time_over_both_clock_changes():
    year = slots({"daily_at": "07:00"}, NEW_YORK, "2027-01-01", 365)
    assert {f"{slot:%H:%M}" for slot in year} == {"07:00"} and len({slot.date() for slot in year}) == 365


@pytest.mark.parametrize(("start", "days"), [("2027-03-27", [27, 28, 29]), ("2027-10-30", [30, 31, 1])])
def test_a_time_that_is_skipped_or_repeated_comes_once(start, days):
    assert [slot.day for slot in slots({"daily_at": "02:30"}, BERLIN, start, 3)] == days


@pytest.mark.parametrize(
    ("trigger", "minutes"), [({"hourly_at": 30}, 60), ({"every_minutes": 20}, 20), ({"cron": "*/20 * * * *"}, 20)]
)
@pytest.mark.parametrize("start", ["2027-03-28", "2027-10-31"])
def test_finer_slots_follow_real_time_through_a_clock_change(trigger, minutes, start):
    assert {
        later.timestamp() - earlier.timestamp() for earlier, later in pairwise(slots(trigger, BERLIN, start, 14))
    } == {minutes * 60}


@pytest.mark.parametrize(
    ("trigger", "says"),
    [
        ({"cron": "0 6 * *"}, "five fields"),
        ({"cron": "0 25 * * *"}, "bad hour"),
        ({"cron": "0 0 30 2 *"}, "cron"),
        ({"daily_at": "6pm"}, "time of day"),
        ({"daily_at": "06:00", "jobs": "load"}, "one kind"),
        ({"every_minutes": 5, "strength": "strong"}, "needs `jobs`"),
        ({"jobs": "load", "pass_after_minutes": 5}, "strength: strong"),
        ({"jobs": "load", "strength": "strong", "pass_after_minutes": 201}, "200"),
    ],
)
def test_a_bad_trigger_is_refused(trigger, says):
    with pytest.raises(InvalidInput, match=says):
        Trigger.parse(trigger)


@pytest.mark.parametrize(
    "text",
    ["2026-12-31", "20261231", "2026/12/31", "2026-12-31 0:00", "2026-12-30T15:00:00Z", " 2026-12-31T00:00:00+09:00"],
)
def test_spellings_of_a_business_time(text):
    assert parse_time(text, TOKYO).isoformat() == "2026-12-31T00:00:00+09:00"


@pytest.mark.parametrize("text", ["01/02/2026", "yesterday", "2026-02-30", "0001-01-01", ""])
def test_an_ambiguous_or_impossible_time_is_refused(text):
    with pytest.raises(ValueError, match="year first"):
        parse_time(text, TOKYO)


@pytest.mark.parametrize("sql", ["${DATE}", "${", "$${x} }", "${$}", "a$b{c}"])
def test_any_text_can_be_kept_from_being_a_variable(sql):
    assert render_sql(without_variables(sql), datetime(2026, 12, 31), DAY) == sql
    assert not has_variables(without_variables(sql))
