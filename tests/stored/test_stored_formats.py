"""What an earlier version stored opens whole, and what it left in mid-flight is finished."""

import json
import zlib
from base64 import b64decode
from datetime import datetime
from pathlib import Path

import pytest

from functions.api import handler as api  # noqa: F401 (with these three come all the kinds of record)
from functions.api.console import mail_link  # noqa: F401
from functions.notify_http import handler as notifier  # noqa: F401
from tests.stored.stand_in_key import use_stand_in_key
from tests.support import aws, services
from tests.support.shop import Shop
from tieout.config.entries import DestinationEntry, SourceEntry
from tieout.secrets.secret import AS_SEALED
from tieout.store.items import FORMAT
from tieout.store.record import Record

FIXTURES = sorted(Path(__file__).parent.glob("format_*.json"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def stored(request, world):
    fixture = json.loads(request.param.read_text("utf-8"))
    aws.create_resources()
    use_stand_in_key(world)
    signing_secret = aws.client("secretsmanager").describe_secret(SecretId="SigningSecret")
    world.environment["TIEOUT_SIGNING_SECRET"] = signing_secret["ARN"]
    world.now, world.token = datetime.fromisoformat(fixture["now"]), fixture["token"]
    for item in fixture["items"]:
        binary = {name: {"B": b64decode(value["B"])} for name, value in item.items() if "B" in value}
        aws.client("dynamodb").put_item(TableName="Table", Item=item | binary)
    for key, text in fixture["objects"].items():
        aws.client("s3").put_object(Bucket="bucket", Key=key, Body=text.encode())
    return fixture


def record_types(base=Record):
    return {each.kind: each for each in base.__subclasses__() if "kind" in vars(each)} | {
        kind: found for each in base.__subclasses__() for kind, found in record_types(each).items()
    }


def holds(new, old):
    """Whether `new` has all that `old` had. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_the_current_format_has_a_fixture_with_every_kind_and_every_packing():
    items = json.loads(Path(__file__).with_name(f"format_{FORMAT}.json").read_text("utf-8"))["items"]
    assert {item["pk"]["S"].partition("#")[0] for item in items} == set(record_types())
    assert {packing for item in items for packing in item["body"]} == {"S", "B", "M"}


def test_every_record_opens_whole(world, stored):
    for item in stored["items"]:
        ((packing, body),) = item["body"].items()
        text = (
            stored["objects"][body["s3"]["S"]]
            if packing == "M"
            else zlib.decompress(b64decode(body))
            if packing == "B"
            else body
        )
        kind, _, project = item["pk"]["S"].partition("#")
        record = world.services().store.get(record_types()[kind], project, item["sk"]["S"])
        assert holds(record.model_dump(mode="json", context=AS_SEALED), json.loads(text)), item["pk"]


def test_the_api_says_what_it_said_and_secrets_and_links_still_open(world, stored):
    def by_content(answer):
        return (
            {
                **answer,
                "items": sorted(
                    answer["items"],
                    key=lambda item: [str(item.get(name)) for name in ("id", "name", "run_id", "section")],
                ),
            }
            if "items" in answer
            else answer
        )

    assert [
        path for path, answer in stored["answers"].items() if not holds(by_content(world.get(path)), by_content(answer))
    ] == []
    for function, entry_type, name, read, secret in (
        ("query", SourceEntry, "down", lambda spec: spec.password.reveal(), "database-password"),
        ("http", DestinationEntry, "chatwork", lambda spec: spec.headers[0].text, services.CHATWORK_TOKEN),
    ):
        assert (
            read(world.services(function).vault.open("shop", world.services().store.get(entry_type, "shop", name).spec))
            == secret
        )
    assert world.request("POST", stored["link"]).status == 200


def test_timers_and_debts_go_on(world, stored, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    for path in Shop(tmp_path / "data", "").paths.values():
        path.rename(tmp_path / path.name)
    answered = []
    world.stand_ins["send_task_success"] = lambda taskToken, output: answered.append(taskToken)
    world.paused |= {"http", "slack"}  # their receiver is long gone
    world.report("succeeded", run_id="waiting", time="2027-01-04T12:01:00Z")
    world.advance(minutes=35)
    assert (answered, world.gate(run_id="owing")["state"]) == (["task-token"], "open")
    assert [run["status"] for run in world.list("rules/hourly/runs")] == ["passed", "failed"]
    assert {alert["rule"]: alert["state"] for alert in world.list("alerts")}["daily"] == "recovered"
