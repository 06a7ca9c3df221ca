"""Has the product write a record of every kind, some in mid-flight, and saves the table with what the API said of it.

Run it from the project's root, once for each new format: python -m tests.stored.write_fixture
"""

import contextlib
import json
import random
import re
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import tests.conftest  # noqa: F401 (it sets the dummy AWS keys)
from functions.api.console.mail_link import mail_link
from functions.api.console.sessions import open_invitation, start_session
from tests.stored.stand_in_key import use_stand_in_key
from tests.support import aws, services
from tests.support.receiver import Receiver, serving
from tests.support.shop import Shop
from tests.support.world import Killed, World
from tieout.store.items import FORMAT

PATHS = [
    "export",
    "rules",
    "audit",
    "alerts",
    "deliveries",
    "jobs/load/runs/1",
    "blocked-gates",
    "rules/daily/runs",
    "rules/daily/results",
    "seen-jobs",
    "rejected-events",
    "/v1/tokens",
]


def play(world, shop, receiver):
    notifications = [
        {"when": "finished", "to": "slack"},
        {"when": "elapsed", "minutes": 90, "to": "hook"},
        {"when": "missing", "by": "0 6 * * *", "to": "hook"},
    ]
    project = shop.project(
        timezone="Asia/Tokyo",
        language="ja",
        feishu_app=services.feishu_app_settings(receiver.url),
        sources={"down": {"engine": "mysql", "host": "127.0.0.1", "port": 9, "password": "database-password"}},
        destinations={name: services.destinations(receiver.url)[name] for name in ("slack", "chatwork")},
        users={"primary": {"email": "primary@example.com", "phone": "+15555550100", "role": "viewer"}},
        on_call={"data": {"users": ["primary"], "starts": "2027-01-04 09:00"}},
        jobs={"load": {"match": {"glue": "load"}, "notifications": notifications}},
        rules={
            "daily": shop.rule(
                trigger={"jobs": "load", "strength": "strong"},
                alert={"to": ["hook", {"on_call": "data", "via": "sms"}], "times": "until_ack"},
            ),
            "hourly": shop.rule(trigger={"hourly_at": 30}),
            "down": shop.rule(source={"use": "down", "sql": "SELECT 1"}),
        },
    )
    world.apply(**project)
    shop.spoil()
    for run_id in "1234":
        world.report("succeeded", run_id=run_id, business_time="2026-12-31", schemas={"orders": {"id": "int"}})
    world.api("POST", f"alerts/{world.list('alerts')[0]['id']}/ack", {"minutes": 30})
    world.run("down")
    world.report("started", run_id="waiting", task_token="task-token")
    world.report(
        "started",
        run_id="large",
        tasks=[{"name": random.Random(n).randbytes(250).hex(), "status": "running"} for n in range(260)],
    )
    world.put_on_bus({"project": "shop", "job": "unknown", "run_id": "1", "status": "started"})
    world.put_on_bus({"project": "shop", "job": "load"})
    world.request("POST", re.search(r'href="([^"]+)"', world.mail()[0].body)[1])
    mail_link(world.services(), "shop", "primary@example.com", None)
    link = world.api("POST", "/v1/sign-in-links", {"project": "shop"})["url"]
    start_session(world.services(), open_invitation(world.services(), link.rpartition("/")[2])[0])

    def die_before_paying(_function, operation, call):
        if operation == "update_item" and died_after.pop():
            raise Killed
        return call()

    world.paused.add("compare")
    world.run("hourly")  # read, but not compared
    died_after, world.around_call = [True, False], die_before_paying
    world.put_on_bus({"project": "shop", "job": "load", "run_id": "owing", "status": "succeeded"})
    world.around_call = lambda _function, _operation, call: call()


def main():
    file = Path(__file__).with_name(f"format_{FORMAT}.json").resolve()
    with (
        TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        aws.mocked_aws(),
        serving(Receiver(answer=services.answer)) as receiver,
    ):
        world = World()
        use_stand_in_key(world)
        play(world, Shop(Path(), receiver.url), receiver)
        objects = aws.client("s3").list_objects_v2(Bucket="bucket", Prefix="items/")["Contents"]
        fixture = {
            "now": world.now.isoformat(),
            "token": world.token,
            "link": re.search(r"/ack/[\w-]+", receiver.notices("/hook")[-1]["ack_url"])[0],
            "items": aws.client("dynamodb").scan(TableName="Table")["Items"],
            "objects": {
                each["Key"]: aws.client("s3").get_object(Bucket="bucket", Key=each["Key"])["Body"].read().decode()
                for each in objects
            },
            "answers": {path: world.get(path) for path in PATHS},
        }
    with file.open("x", encoding="utf-8") as out:
        json.dump(fixture, out, ensure_ascii=False, indent=1, default=lambda data: b64encode(data).decode())


main()
