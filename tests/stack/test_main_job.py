"""The deployed template, with IAM enforced, real database servers and real receivers."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.stack import eventually, local_stack


def write(folder, **document):
    (folder / "tieout.json").write_text(json.dumps(document))
    return folder / "tieout.json"


def test_check_and_the_stack_give_the_same_run_for_two_mariadb_servers(
    stack, mariadb, second_mariadb, receiver, tmp_path
):
    for server in (mariadb, second_mariadb):
        server.execute(
            "CREATE OR REPLACE TABLE main_job AS SELECT seq k, seq % 7 n, seq / 100 total FROM seq_1_to_100000"
        )
    second_mariadb.execute("DELETE FROM main_job WHERE k IN (11, 90011)")
    second_mariadb.execute("UPDATE main_job SET total = total + 0.01 WHERE k % 10000 = 3")

    def rule(sql, **fields):
        return {
            "source": {"use": "a", "sql": sql},
            "target": {"use": "b", "sql": sql},
            "alert": {"to": ["hook", "slack"]},
            **fields,
        }

    file = write(
        tmp_path,
        project="main",
        sources={"a": mariadb.source, "b": second_mariadb.source},
        destinations={
            name: {"type": kind, "url": f"{receiver.url}/{name}"}
            for name, kind in (("hook", "http"), ("slack", "slack"))
        },
        rules={
            "groups": rule("SELECT k, n, total FROM main_job", dimensions=["k"], metrics=["n", "total"]),
            "totals": rule("SELECT COUNT(*) n, SUM(total) total FROM main_job WHERE k < 3", metrics="all"),
        },
    )
    assert len(stack.json("apply", file)["changes"]) == 7
    for name, code in (("totals", 0), ("groups", 1)):
        (here,) = stack.json("check", file, "--rule", name, "--at", "2026-12-31", code=code)["runs"]
        (there,) = stack.json("run", name, "--wait", "--at", "2026-12-31", code=code, project="main")["runs"]
        assert {**here, "id": there["id"]}.items() <= there.items()
    assert (there["groups"]["different"], there["groups"]["only_in_source"]) == (10, 2)
    eventually(lambda: len(receiver.taken()) == 2)
    assert receiver.notices("/hook")[0]["run"]["id"] == there["id"]
    stack.json("runs", "csv", there["id"], tmp_path / "there.csv", project="main")
    stack.cli("check", file, "--rule", "groups", "--csv", tmp_path / "here.csv")
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
    assert "MariaDB" in stack.json("sources", "test", "a", project="main")["version"]


def test_racing_callers_make_one_run_and_one_attempt(stack, shop, receiver):
    """moto is not atomic, so races are run here."""
    job = {"notifications": [{"when": "finished", "to": "hook"}]}
    rules = {f"r{n}": shop.rule(trigger={"jobs": "load", "strength": "strong"}) for n in range(6)}
    stack.api("POST", "race/apply", shop.project(jobs={"load": job}, rules=rules))
    event = {"job": "load", "run_id": "1", "status": "succeeded", "time": "2027-01-01T00:00:00Z"}
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: stack.api("POST", "race/job-events", event), range(8))) == [{"attempt": 1}] * 8
    assert stack.json("gate", "load", "1", project="race")["state"] == "open"
    assert [len(stack.api("GET", f"race/rules/{name}/runs")["items"]) for name in rules] == [1] * 6
    eventually(receiver.taken)
    assert len(stack.api("GET", "race/deliveries")["items"]) == 1


def test_a_poison_message_is_a_dead_letter_that_doctor_sees_and_sends_back(stack):
    def findings(*options):
        return {each["check"]: each for each in json.loads(stack.cli("doctor", "--json", *options).stdout)["items"]}

    sqs = stack.aws("sqs")
    urls = {
        name: next(url for url in sqs.list_queues()["QueueUrls"] if f"-{name}-" in url)
        for name in ("AlertsQueue", "QueriesQueue", "DeadLetters", "FifoDeadLetters")
    }
    sqs.send_message(QueueUrl=urls["AlertsQueue"], MessageBody="{not json")
    sqs.send_message(QueueUrl=urls["QueriesQueue"], MessageBody="[]", MessageGroupId="lane", MessageDeduplicationId="1")
    eventually(lambda: findings()["dead letters"]["detail"].startswith("2;"))
    assert [name for name in ("triggers", "timers", "dead letters") if not findings()[name]["ok"]] == ["dead letters"]
    assert findings("--redrive")["dead letters"]["detail"] == "2 sent back"
    eventually(lambda: findings()["dead letters"]["detail"].startswith("2;"))
    for name in ("DeadLetters", "FifoDeadLetters"):
        sqs.purge_queue(QueueUrl=urls[name])


def test_the_first_token_takes_aws_credentials_alone(stack):
    made = stack.json("tokens", "bootstrap", "--name", "deployer", env={"TIEOUT_TOKEN": ""})
    assert "deployer" in [
        each["name"] for each in stack.json("tokens", "list", env={"TIEOUT_TOKEN": made["token"]})["items"]
    ]


def processes_using(state):
    """Every process of the emulator has its working directory or its TMPDIR under the state folder."""

    def environment(process):
        try:
            return (process / "environ").read_bytes()
        except OSError:
            return b""

    return [process.name for process in Path("/proc").glob("[0-9]*") if os.fsencode(state) in environment(process)]


def test_a_restart_keeps_rules_secrets_and_history_and_leaves_no_process(tmp_path, shop, receiver):
    state = tmp_path / "state"
    with local_stack(state) as first:
        first.api("POST", "kept/apply", shop.project(rules={"r": shop.rule()}))
        (before,) = first.json("run", "r", "--wait", project="kept")["runs"]
        assert "another `tieout local`" in first.cli("local", "--port", "0", "--state", state).stderr
        assert processes_using(state) and (state / "env").stat().st_mode & 0o077 == 0
        first.process.send_signal(signal.SIGINT)
        assert first.process.wait(60) == 0
    assert processes_using(state) == [] and not (state / "env").exists()
    shop.spoil()
    with local_stack(state) as second:
        assert second.environment["TIEOUT_TOKEN"] == first.environment["TIEOUT_TOKEN"]
        assert second.api("GET", "kept/rules/r/runs")["items"] == [before]
        second.json("run", "r", "--wait", project="kept", code=1)
        eventually(receiver.taken)
        second.process.kill()
    eventually(lambda: not processes_using(state))
