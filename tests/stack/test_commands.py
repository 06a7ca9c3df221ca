import json
import re
import subprocess
import sys

import httpx
import pytest

from tests.support import services
from tests.support.stack import eventually


def test_the_demo_plays_out(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tieout_cli", "demo", "--json"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    story = [
        (each["run"]["status"], each["gate"]["state"], each["notice"]["type"])
        for each in json.loads(done.stdout)["attempts"]
    ]
    assert story == [("failed", "blocked", "check.failed"), ("passed", "open", "check.recovered")]
    assert list(tmp_path.iterdir()) == []


def test_every_channel_takes_a_test_send_and_the_inbox_shows_mail_sms_and_calls(stack, shop, receiver):
    def inbox(to):
        return [each for each in stack.json("local", "inbox")["items"] if each["to"] == to]

    receiver.answer = services.answer
    phones = {"text": {"type": "sms", "phone": "+15555550111"}, "call": {"type": "voice", "phone": "+15555550112"}}
    chat = {name: services.destinations(receiver.url)[name] for name in ("slack", "feishu_bot", "feishu_app")}
    others = {"mail": {"type": "email", "address": "inbox@example.com"}, "refusing": {"type": "http", "url": stack.url}}
    stack.api(
        "POST",
        "sends/apply",
        shop.project(feishu_app=services.feishu_app_settings(receiver.url), destinations=phones | chat | others),
    )
    assert stack.json("test-send", "mail", project="sends", code=1)["status"] == "skipped"
    stack.json("destinations", "confirm", "mail", project="sends")
    link = re.search(r"http\S+/confirm/\S+", eventually(lambda: inbox("inbox@example.com")[1:])[0]["text"])[0]
    assert httpx.post(link, trust_env=False, timeout=60).status_code == 200
    for name in ("hook", "mail", *phones, *chat):
        assert stack.json("test-send", name, "--message", "run $JOB_ID$", project="sends")["status"] == "delivered"
    assert all("run 00000" in inbox(to)[-1]["text"] for to in ("inbox@example.com", "+15555550111", "+15555550112"))
    assert "Tieout's own address" in stack.cli("test-send", "refusing", project="sends").stdout


def test_a_project_is_managed_from_the_command_line(stack, shop, receiver, tmp_path):
    def cli(*arguments, code=0):
        done = stack.cli(*arguments, project="managed")
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    file, people = (
        tmp_path / "tieout.json",
        {
            "users": {"primary": {"phone": "+15555550100"}},
            "on_call": {"data": {"users": "primary", "starts": "2027-01-01"}},
        },
    )
    file.write_text(
        json.dumps(shop.project(jobs={"load": {}}, rules={"r": shop.rule(alert={"to": "hok"})}, **people), indent=1)
    )
    assert re.search(
        r"tieout.json:\d\d: rules.r.alert.to\[0\]: no destination is named 'hok'; did you mean 'hook'",
        cli("apply", file, code=2),
    )
    file.write_text(file.read_text().replace('"hok"', '"hook"'))
    assert "+ rule r" in cli("apply", file, "--dry-run") and "none" in cli("rules", "list")
    assert "8 created" in cli("apply", file)
    (tmp_path / "export.yaml").write_text(cli("export"))
    assert "no changes" in cli("apply", tmp_path / "export.yaml", "--prune")
    shop.spoil()
    assert re.search(r"east +total +10 +11 +1", cli("run", "r", "--wait", code=1))
    alert = eventually(receiver.notices)[0]["alert_id"]
    assert "silent until" in cli("ack", alert, "--for", "1h30m") and "for 90 minutes" in cli("alerts", "show", alert)
    assert "is in use by rule r" in cli("destinations", "delete", "hook", code=2)
    assert "there is no rule 'gone'" in cli("rules", "link", "r", "gone", "--job", "load", code=2)
    expected = {
        "rules list --job load --last-result failed": "jobs=load",
        "rules runs r": "manual",
        "rules results r": "failed",
        "sources preview orders SELECT\t7\tn": "n (",
        "on-call now": "primary",
        "alerts list --open": "acknowledged",
        "deliveries list": "Data differs: r",
        "projects audit": "trigger",
        "jobs list oa": "load",
    }
    assert [command for command, text in expected.items() if text not in cli(*command.split(" "))] == []
    assert "raise --limit" in cli("projects", "audit", "--limit", "2") and "--limit" not in cli("projects", "audit")
    assert "no project" not in cli("jobs", "blocked")
    assert "there is no project 'manged'" in cli("alerts", "list", "--open", "--project", "manged")


@pytest.mark.parametrize(
    ("environment", "says"),
    [
        ({"TIEOUT_URL": ""}, "set TIEOUT_URL"),
        ({"TIEOUT_TOKEN": "wrong"}, "not valid"),
        ({"TIEOUT_URL": "http://127.0.0.1:9"}, "cannot reach Tieout"),
    ],
)
def test_a_command_that_cannot_ask_says_why_and_exits_2(stack, environment, says):
    assert says in stack.json("test-send", "hook", env=environment, code=2)["error"]
