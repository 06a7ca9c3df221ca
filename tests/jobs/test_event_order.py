"""Any order and duplication of a run's events gives the same gate, and no notification twice."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from tieout.jobs.event import JobEvent
from tieout.jobs.job_run import JobRun
from tieout.jobs.sightings import Sighting, record_event

START = datetime(2027, 1, 4, tzinfo=UTC)
ENDS = ["succeeded", "failed", "canceled", "timed_out"]


def history(ends, numbered):
    """The events of a run whose attempts end so; None for one that is still running."""
    return [
        {
            "status": status,
            "time": (START + timedelta(minutes=10 * n + step)).isoformat(),
            "attempt": n + 1 if numbered else None,
        }
        for n, end in enumerate(ends)
        for step, status in enumerate(filter(None, ["started", end]))
    ]


def latest_end(events):
    run = JobRun(project="shop", id="1", job="load", run_id="42", heard_at=START)
    for fields in events:
        event = JobEvent.parse({"job": "load", "run_id": "42", **fields})
        record_event(run, Sighting(event, event.happened_at(START, UTC), START))
    return run.attempt().end


@given(st.lists(st.sampled_from(ENDS), max_size=3), st.sampled_from([*ENDS, None]), st.booleans(), st.randoms())
def test_the_latest_attempt_ends_the_same(earlier, last, numbered, chance):
    events = history([*earlier, last], numbered)
    shuffled = events + chance.sample(events, chance.randint(0, len(events)))
    chance.shuffle(shuffled)
    assert latest_end(shuffled) == latest_end(events)
    assert (latest_end(events) and latest_end(events).status) == last


def test_of_two_ends_at_the_same_time_the_worse_stands():
    ends = [{"status": status, "time": START.isoformat()} for status in ("succeeded", "failed")]
    assert latest_end(ends).status == latest_end(ends[::-1]).status == "failed"


def test_through_the_handlers_the_gate_is_the_same_and_nothing_is_told_twice(world, shop, receiver):
    notifications = [{"when": when, "to": "hook"} for when in ("finished", "failed")]
    rule = shop.rule(trigger={"jobs": "load", "strength": "strong"})
    world.apply(**shop.project(jobs={"load": {"notifications": notifications}}, rules={"r": rule}))
    chance = random.Random(5)
    world.choose = chance.choice
    for run_id in map(str, range(16)):
        ends, numbered = chance.choices(ENDS[:2], k=chance.randint(1, 3)), chance.random() < 0.5
        events = history(ends, numbered) * 2
        chance.shuffle(events)
        world.paused.add("jobs")
        for event in events:
            world.put_on_bus({"project": "shop", "job": "load", "run_id": run_id, **event})
        world.paused.clear()
        world.settle()
        assert world.gate(run_id=run_id)["state"] == ("open" if ends[-1] == "succeeded" else "blocked")
        told = Counter((each["type"], each["attempt"]) for each in receiver.notices() if each["run_id"] == run_id)
        assert set(told.values()) == {1}
        assert not numbered or sum(told.values()) == len(ends) + ends.count("failed")
