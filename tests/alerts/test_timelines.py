from dataclasses import replace
from datetime import timedelta

from tests.support.timeline import Timeline, local

NIGHT = ["22:00-07:00"]


def each_minute(start, minutes):
    return [local(start) + timedelta(minutes=n) for n in range(minutes)]


def test_by_default_a_failure_is_told_once_and_lapses_a_day_later():
    timeline = Timeline().fails("09:00").until("5 08:59")
    assert (timeline.told, timeline.state.alert.closed_as) == (["09:00 first"], None)
    assert (timeline.until("5 09:00").state.alert.closed_as, timeline.state.wake_at) == ("lapsed", None)


def test_counted_repeats_do_not_run_the_check_again():
    timeline = Timeline(times=3, every_minutes=10).fails("09:00").until("12:00")
    assert (timeline.told, timeline.rechecks) == (["09:00 first", "09:10 repeat", "09:20 repeat"], [])


def test_a_recovery_stops_the_repeats():
    assert Timeline(times=5).fails("09:00").passes("09:07").until("12:00").told == [
        "09:00 first",
        "09:05 repeat",
        "09:07 recovery",
    ]


def test_until_ack_rechecks_the_latest_failed_time_and_repeats_only_while_it_fails():
    timeline = Timeline(times="until_ack").fails("09:00", day=2).fails("09:01", day=1).until("09:12")
    timeline.bad_days.clear()
    timeline.until("12:00")
    assert [day for _, day in timeline.rechecks] == [2, 2, 2, 1]
    assert timeline.told[:4] == ["09:00 first", "09:05 repeat", "09:10 repeat", "09:20 recovery"]


def test_until_ack_ends_at_midnight_for_a_daily_rule_and_a_day_later_for_a_finer_one():
    assert Timeline(times="until_ack", every_minutes=60).fails("20:30").until("6 00:00").told[-1] == "23:30 repeat"
    finer = Timeline(finer=True, urgent=True, every_minutes=60).fails("20:30").until("7 00:00")
    assert (len(finer.told), finer.told[-1]) == (24, "19:30 repeat")


def test_a_slow_recheck_is_not_started_twice():
    timeline = Timeline(times="until_ack")
    timeline.answers_rechecks = False
    assert len(timeline.fails("09:00").until("10:00").rechecks) == 1
    assert len(timeline.until("10:10").rechecks) == 2  # by now the first is lost


def test_an_acknowledgement_silences_repeats_and_new_failures_then_the_check_runs_again():
    timeline = Timeline(times="until_ack").fails("09:00").acknowledged("09:02", 20).fails("09:10", day=2).until("09:28")
    assert timeline.told == ["09:00 first", "09:22 first", "09:27 repeat"]
    assert timeline.rechecks[0] == (local("09:22"), 2)
    assert timeline.reasons[:6] == [
        "first_notice",
        "acknowledged",
        "held_acknowledged",
        "acknowledgement_expired",
        "rechecking",
        "resumed_notice",
    ]


def test_alerting_does_not_resume_if_the_recheck_passes():
    timeline = Timeline().fails("09:00").acknowledged("09:02", 30).fails("09:10")
    timeline.bad_days.clear()
    assert timeline.until("12:00").told == ["09:00 first", "09:32 recovery"]


def test_a_recovery_is_told_under_an_acknowledgement_and_the_silence_goes_on():
    timeline = Timeline().fails("09:00").acknowledged("09:02", 180).passes("09:30").fails("10:30").until("13:00")
    assert timeline.told == ["09:00 first", "09:30 recovery", "12:02 first"]


def test_a_failure_in_quiet_hours_is_told_once_at_their_end_though_its_window_has_closed():
    timeline = Timeline(times="until_ack", quiet_hours=NIGHT).fails("23:59:30").until("5 12:00")
    assert timeline.told == ["07:00 first"]
    assert timeline.reasons[:2] == ["held_quiet_hours", "gathered_notice"]


def test_what_comes_and_goes_in_quiet_hours_is_not_told():
    timeline = Timeline(quiet_hours=NIGHT).fails("23:00").passes("5 01:00").until("5 12:00")
    assert (timeline.told, timeline.reasons[-1]) == ([], "resolved_untold")


def test_a_recovery_in_quiet_hours_waits_and_is_dropped_if_it_fails_again():
    assert Timeline(quiet_hours=NIGHT).fails("21:00").passes("23:00").until("5 12:00").told == [
        "21:00 first",
        "07:00 recovery",
    ]
    assert Timeline(quiet_hours=NIGHT).fails("21:00").passes("23:00").fails("5 01:00").until("5 12:00").told == [
        "21:00 first",
        "07:00 first",
    ]


def test_repeats_that_fall_in_quiet_hours_are_held():
    assert Timeline(times=3, quiet_hours=NIGHT).fails("21:57").until("5 12:00").told == [
        "21:57 first",
        "07:00 repeat",
        "07:05 repeat",
    ]
    finer = Timeline(finer=True, times="until_ack", quiet_hours=NIGHT).fails("21:57").until("5 07:01")
    assert (finer.told, len(finer.rechecks)) == (["21:57 first", "07:00 repeat"], 1)


def test_a_minute_rule_that_fails_for_three_hours_gives_a_notice_an_hour():
    timeline = Timeline(finer=True)
    for minute, when in enumerate(each_minute("09:00", 180)):
        timeline.fails(when, day=minute)
    assert timeline.until("15:00").told == ["09:00 first", "10:00 first", "11:00 first", "12:00 first"]
    assert sum(len(telling.failures) for _, telling in timeline.tellings) == 180


def test_a_rule_that_fails_and_passes_by_turns_gives_one_notice_and_one_recovery_an_hour():
    timeline = Timeline(finer=True, dated=False)
    for minute, when in enumerate(each_minute("09:00", 179)):
        (timeline.passes if minute % 2 else timeline.fails)(when)
    assert timeline.told == [
        "09:00 first",
        "09:01 recovery",
        "10:00 first",
        "10:00 recovery",
        "11:00 first",
        "11:00 recovery",
    ]


def test_a_recovery_is_told_at_once_and_a_gathered_failure_still_when_the_hour_ends():
    timeline = Timeline().fails("09:00").fails("09:10").passes("09:20").until("12:00")
    assert timeline.told == ["09:00 first", "09:20 recovery", "10:00 first", "10:00 recovery"]
    assert timeline.state.alert.closed_as == "recovered"


def test_a_pass_strikes_off_only_its_own_business_time_unless_the_sql_has_no_date():
    assert Timeline().fails("09:00", day=1).passes("09:10", day=2).told == ["09:00 first"]
    assert Timeline(dated=False).fails("09:00", day=1).passes("09:10", day=2).told == ["09:00 first", "09:10 recovery"]


def test_a_pass_that_started_before_the_failure_strikes_off_nothing():
    assert Timeline().fails("09:00").passes("09:10", started="08:59").told == ["09:00 first"]


def test_the_list_is_capped_and_what_it_dropped_still_counts_as_failing():
    timeline = Timeline()
    for day in range(205):
        timeline.fails("09:00", day)
    assert (len(timeline.state.alert.failing.listed), len(timeline.state.alert.failing)) == (200, 205)
    for day in range(5, 205):
        timeline.passes("09:30", day)
    assert "09:30 recovery" not in timeline.told


def test_a_disabled_rule_stops_repeating_and_is_not_rechecked():
    timeline = Timeline(times="until_ack").fails("09:00").until("09:06")
    timeline.situation = replace(timeline.situation, is_active=False)
    assert (timeline.until("12:00").told, len(timeline.rechecks)) == (["09:00 first", "09:05 repeat"], 1)
    assert timeline.reasons[-1] == "rule_inactive"


def test_after_an_alert_has_closed_the_next_has_a_new_id():
    timeline = Timeline().fails("09:00").passes("09:10")
    first = timeline.state.alert.id
    assert timeline.fails("11:00").state.alert.id != first
    assert timeline.told[-1] == "11:00 first"


def test_alerting_resumes_if_the_recheck_after_an_acknowledgement_never_answers():
    timeline = Timeline()
    timeline.answers_rechecks = False
    assert timeline.fails("09:00").acknowledged("09:10", 20).until("12:00").told == ["09:00 first", "10:30 first"]


def test_each_recheck_is_started_by_a_timer_so_that_they_make_no_chain():
    timeline = Timeline()
    for day in range(20):
        timeline.fails("09:00", day)
    timeline.acknowledged("09:10", 20).bad_days.clear()
    assert timeline.until("12:00").told == ["09:00 first", "09:30 recovery"]
    assert len({at for at, _ in timeline.rechecks}) == 20
