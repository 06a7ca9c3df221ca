"""Any history of failures, passes, acknowledgements and waits keeps the promises."""

from datetime import timedelta
from itertools import pairwise

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.support.timeline import Timeline
from tieout.alerts.decide import decide

DAYS = st.integers(1, 3)


class AlertLife(RuleBasedStateMachine):
    @initialize(
        times=st.sampled_from([1, 3, "until_ack"]),
        quiet_hours=st.sampled_from([[], ["22:00-07:00"], ["21:30-22:30", "23:00-01:00"]]),
        finer=st.booleans(),
        dated=st.booleans(),
    )
    def start(self, **policy):
        self.timeline = Timeline(start="20:00", every_minutes=45, **policy)
        self.silences, self.failures = [], []

    def is_quiet(self, moment):
        return self.timeline.situation.quiet_until(moment) > moment

    @rule(day=DAYS)
    def fail(self, day):
        self.timeline.fails(self.timeline.now + timedelta(seconds=1), day)
        self.failures.append(self.timeline.state.alert.latest)

    @rule(day=DAYS)
    def succeed(self, day):
        self.timeline.passes(self.timeline.now + timedelta(seconds=1), day)

    @rule(day=DAYS)
    def mend_the_data_unseen(self, day):
        self.timeline.bad_days.discard(day)

    @rule(minutes=st.sampled_from([1, 20, 61, 300, 700]))
    def wait(self, minutes):
        self.timeline.until(self.timeline.now + timedelta(minutes=minutes))

    @precondition(lambda self: self.timeline.state.open_alert and self.timeline.state.open_alert.failing)
    @rule(minutes=st.sampled_from([5, 90, 1439]))
    def acknowledge(self, minutes):
        now = self.timeline.now + timedelta(seconds=1)
        if self.timeline.until(now).state.open_alert:
            self.timeline.acknowledged(now, minutes)
            self.silences = [
                *((start, min(end, now)) for start, end in self.silences),
                (now, now + timedelta(minutes=minutes)),
            ]

    @invariant()
    def nothing_is_sent_in_quiet_hours_nor_any_failure_under_an_acknowledgement(self):
        for at, telling in self.timeline.tellings:
            assert not self.is_quiet(at)
            assert telling.kind == "recovery" or not any(start < at < end for start, end in self.silences)

    @invariant()
    def first_notices_are_an_hour_apart_unless_an_acknowledgement_ended_between(self):
        firsts = [at for at, telling in self.timeline.tellings if telling.kind == "first"]
        for earlier, later in pairwise(firsts):
            assert later - earlier >= timedelta(hours=1) or any(earlier < end <= later for _, end in self.silences)

    @invariant()
    def a_recovery_follows_a_notice(self):
        kinds = ["recovery", *(telling.kind for _, telling in self.timeline.tellings)]
        assert ("recovery", "recovery") not in pairwise(kinds)

    @invariant()
    def a_stale_timer_or_a_repeated_result_changes_nothing(self):
        timeline = self.timeline
        for event in (None, *self.failures[-3:]):
            again = decide(timeline.state, event, timeline.situation, timeline.now)
            assert (again.tellings, again.recheck, again.state.wake_at) == ([], None, timeline.state.wake_at)

    def teardown(self):
        timeline = self.timeline
        timeline.until(timeline.now + timedelta(days=5))
        assert timeline.state.wake_at is None and timeline.state.open_alert is None
        told = {failure.run for _, telling in timeline.tellings for failure in telling.failures.listed}
        for failure in self.failures:
            silenced = any(
                failure.at < end and start < failure.at + timedelta(hours=11) for start, end in self.silences
            )
            mended_in_the_night = failure.in_quiet_hours and not self.stayed_bad(failure)
            assert failure.run in told or silenced or mended_in_the_night
        if timeline.tellings and timeline.state.alert.closed_as == "recovered" and timeline.state.alert.notices:
            assert timeline.tellings[-1][1].kind == "recovery"

    def stayed_bad(self, failure):
        return any(each.run == failure.run for each in self.timeline.state.alert.failing.listed)


TestAlertLife = AlertLife.TestCase
TestAlertLife.settings = settings(max_examples=60, stateful_step_count=25)
