"""What needs the stack's own timers. The waits overlap, so that this takes minutes once and not for each."""

import random
import time
from collections import Counter

import httpx

from tests.support.stack import eventually
from tieout.channels.web import TIMEOUT_SECONDS


def test_a_schedule_an_acknowledgement_and_an_unreliable_receiver(stack, shop, receiver):
    chance, tries = random.Random(4), Counter()

    def answer(request):
        tries[message := request.headers["webhook-id"]] += 1
        luck = chance.random() if tries[message] <= 5 else 1  # the waits after that outlast this test
        mood = {"/flaky": luck, "/dead": 0}.get(request.path, 1)
        if mood < 1 / 9:
            time.sleep(TIMEOUT_SECONDS + 1)
            return 504, "too late"
        return (429, "", {"retry-after": 1}) if mood < 2 / 9 else (500, "") if mood < 3 / 9 else (200, "ok")

    receiver.answer = answer
    hooks = {
        name: {"type": "http", "url": f"{receiver.url}/{name}"}
        for name in ("minute", "nagging", "flaky", "dead", "alive")
    }
    rules = {
        "minute": shop.rule(trigger={"every_minutes": 1}, alert={"to": "minute"}),
        "nagging": shop.rule(alert={"to": "nagging", "times": "until_ack", "every_minutes": 1}),
    }
    jobs = {
        name: {"notifications": [{"when": "records", "above": n, "to": name} for n in range(20)]}
        for name in ("flaky", "dead")
    }
    shop.spoil()
    stack.api("POST", "clock/apply", shop.project(destinations=hooks, rules=rules, jobs=jobs))
    stack.api("POST", "clock/rules/nagging/runs")

    def end(job, run_id):
        stack.api(
            "POST",
            "clock/job-events",
            {"job": job, "run_id": run_id, "status": "succeeded", "records": {"transferred": 99}},
        )

    # Every lane of the dead destination is hanging, and another destination of the same channel is still served.
    end("dead", "0")
    eventually(lambda: sum(each.path == "/dead" for each in receiver.requests) >= 4)
    stack.api("PUT", "clock/jobs/alive", {"notifications": [{"when": "finished", "to": "alive"}]})
    end("alive", "0")
    eventually(lambda: receiver.taken("/alive"))
    assert sum(each.path == "/dead" for each in receiver.requests) < 20
    stack.api("PUT", "clock/destinations/dead", hooks["alive"])
    for run_id in range(10):
        end("flaky", str(run_id))

    eventually(lambda: len(receiver.taken("/nagging")) == 2, 180)
    link = receiver.notices("/nagging")[1]["ack_url"]
    assert httpx.post(link, data={"minutes": "1"}, trust_env=False, timeout=60).status_code == 200
    eventually(lambda: len(receiver.taken("/nagging")) == 3, 180)
    (alert,) = (each for each in stack.api("GET", "clock/alerts")["items"] if each["rule"] == "nagging")
    reasons = [moment["reason"] for moment in alert["timeline"]]
    assert reasons[reasons.index("acknowledged") :][:5] == [
        "acknowledged",
        "held_acknowledged",
        "acknowledgement_expired",
        "rechecking",
        "resumed_notice",
    ]

    assert len(stack.api("GET", "clock/rules/minute/runs")["items"]) >= 2
    assert receiver.types("/minute") == ["check.failed"]
    stack.api("DELETE", "clock/rules/minute")
    shop.mend()
    stack.api("POST", "clock/rules/nagging/runs", {"business_time": alert["business_times"][0]})
    eventually(lambda: receiver.types("/nagging")[-1] == "check.recovered")

    eventually(lambda: len(receiver.taken("/flaky")) >= 200, 360)
    assert list(Counter(each.headers["webhook-id"] for each in receiver.taken("/flaky")).values()) == [1] * 200
