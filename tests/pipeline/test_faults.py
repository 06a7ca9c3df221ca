"""The real handlers under faults. Whatever happens: no lost run, no wrong gate, no lost alert, and no needless repeat."""

import random
from collections import Counter
from itertools import count

import pytest
from botocore.exceptions import ClientError

from tests.support.world import Killed

GOOD, BAD = "SELECT 1 v", "SELECT 2 v"


class Scene:
    """Each job has strong rules of its own, whose data is good or bad for ever."""

    def __init__(self, world, shop, receiver, jobs):
        self.world, self.receiver, self.jobs = world, receiver, jobs
        self.cut_off = set()  # deliveries whose notifier met a fault after the receiver had taken them
        self.rules = {f"{job}.{n}": sql for job, queries in jobs.items() for n, sql in enumerate(queries)}
        rules = {
            name: shop.rule(
                GOOD,
                target={"use": "warehouse", "sql": sql},
                dimensions=[],
                metrics="v",
                trigger={"jobs": name.split(".")[0], "strength": "strong"},
            )
            for name, sql in self.rules.items()
        }
        document = shop.project(
            rules=rules, jobs={job: {"notifications": [{"when": "finished", "to": "hook"}]} for job in jobs}
        )
        assert world.apply(**document)["remaining"] == 0

    def end(self, job):
        self.world.put_on_bus({"project": "shop", "job": job, "run_id": "1", "attempt": 1, "status": "succeeded"})

    def fail(self, function, error):
        if function == "http" and self.receiver.requests:
            self.cut_off.add(self.receiver.requests[-1].headers["webhook-id"])
        raise error

    def check(self):
        world = self.world
        world.around_call, world.queues.refuses_entry = lambda _function, _operation, call: call(), lambda: False
        world.advance(hours=2)
        assert not world.queues.waiting and not world.queues.dead
        assert not [name for item in world.items() for name in item if name.startswith("owed_")]
        notices = {each.headers["webhook-id"]: each.json for each in self.receiver.taken()}
        told = Counter(each.get("job") or each["run"]["rule"] for each in notices.values())
        assert sum(item["pk"]["S"] == "run#shop" for item in world.items()) == len(self.rules)
        for job in self.jobs:
            gate = world.gate(job, "1")
            for check in gate["checks"]:
                due = "passed" if self.rules[check["rule"]] == GOOD else "failed"
                assert check["state"] == due or "was lost" in world.get(f"runs/{check['run']}")["error"]
                assert told[check["rule"]] == (check["state"] != "passed")
            assert len(gate["checks"]) == len(self.jobs[job]) and told[job] == 1
            assert gate["state"] == (
                "open" if all(check["state"] == "passed" for check in gate["checks"]) else "blocked"
            )
            assert {event["state"] for event in world.bus if event.get("job") == job} == {gate["state"]}
        repeated = {
            id
            for id, times in Counter(each.headers["webhook-id"] for each in self.receiver.taken()).items()
            if times > 1
        }
        assert repeated <= self.cut_off


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_handler_dies_at_each_aws_call_of_a_failing_gate_in_turn(world, shop, receiver, moment):
    most_calls = 64
    scene = Scene(world, shop, receiver, {f"job{n}": [BAD] for n in range(most_calls)})
    for fatal, job in enumerate(scene.jobs):
        calls = count()

        def die(function, _operation, call, calls=calls, fatal=fatal):
            is_fatal = next(calls) == fatal
            answer = None if is_fatal and moment == "before" else call()
            return scene.fail(function, Killed()) if is_fatal else answer

        world.around_call = die
        scene.end(job)
    assert next(calls) < most_calls, "the last job must outlive its calls, or some call was never the fatal one"
    scene.check()


@pytest.mark.parametrize("seed", range(9))
def test_messages_are_duplicated_reordered_and_refused_while_calls_are_throttled_and_handlers_die(
    world, shop, receiver, seed
):
    chance = random.Random(seed)
    scene = Scene(world, shop, receiver, {f"job{n}": chance.choices([GOOD, BAD], [5, 1], k=4) for n in range(25)})

    def misbehave(function, operation, call):
        luck = chance.random() if function != "scheduler" else 1
        if luck < 0.01:
            scene.fail(function, Killed())
        if luck < 0.025:
            scene.fail(function, ClientError({"Error": {"Code": "ThrottlingException"}}, operation))
        answer = call()
        return scene.fail(function, Killed()) if luck < 0.035 else answer

    def choose(messages):
        message = chance.choice(messages)
        if chance.random() < 0.1:
            world.queues.put(message.queue, message.body, message.lane)
        return message

    world.around_call, world.choose, world.queues.refuses_entry = misbehave, choose, lambda: chance.random() < 0.02
    for job in scene.jobs:
        scene.end(job)
    world.queues.refuses_entry = lambda: False
    world.advance(minutes=5)
    scene.check()
