"""`tieout run`, against the deployed template."""

import os
import pty
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import httpx
import pytest

from tieout_cli import client
from tieout_cli.stack_runs import StackRun, wait_for_runs


@pytest.fixture(scope="module")
def project(stack, sqlite, mariadb):
    def rule(source_sql, target_sql="SELECT 1 v", use="db", **fields):
        sides = {"source": {"use": use, "sql": source_sql}, "target": {"use": use, "sql": target_sql}}
        return {**sides, "metrics": "all", **fields}

    rules = {
        "each": rule("SELECT ${n} v", for_each={"n": ["1", "2"]}, tags="all"),
        "each_other": rule("SELECT v FROM nowhere", tags="all"),
        "off": rule("SELECT 1 v", enabled=False, tags="all"),
        "dated": rule("SELECT '${DATE}' <> '2026-12-31' v"),
        "slow": rule("SELECT COUNT(*) v FROM held", use="server"),
    }
    sources = {"db": sqlite.source, "server": mariadb.source}
    stack.api("POST", "many/apply", {"timezone": "Asia/Tokyo", "sources": sources, "rules": rules})
    return "many"


@pytest.fixture
def run(stack, project):
    return partial(stack.json, "run", project=project)


def verdicts(answer):
    return [(each["rule"], each["status"]) for each in answer["runs"]]


def test_a_tag_runs_its_enabled_rules_and_writes_the_reports(run, tmp_path):
    answer = run("each.1", "--tag", "all", "--html", tmp_path / "r.html", "--junit", tmp_path / "r.xml", code=2)
    assert verdicts(answer) == [("each.1", "passed"), ("each.2", "failed"), ("each_other", "error")]
    assert (answer["runs"][0]["origin"], answer["runs"][0]["business_time_assumed"]) == ("manual", True)
    page = (tmp_path / "r.html").read_text()
    assert "1 of 3 agree, 1 failed, 1 could not be checked" in page and "so not checked</dt><dd>off<" in page
    assert ElementTree.parse(tmp_path / "r.xml").getroot().attrib == {"tests": "3", "failures": "1", "errors": "1"}


def test_a_written_name_stands_for_its_rules_and_a_refusal_stops_no_other(run):
    answer = run("off", "each", "gone", "--wait", code=2)
    assert verdicts(answer) == [("off", "error"), ("each.1", "passed"), ("each.2", "failed"), ("gone", "error")]
    assert "is disabled" in answer["runs"][0]["error"]
    assert [bool(each["id"]) for each in run("off", "each.1", code=2)["runs"]] == [False, True]


def test_a_range_is_in_the_projects_zone(run):
    runs = run("dated", "--from", "2026-12-30", "--to", "2027-01-01", "--trial", "--wait", code=1)["runs"]
    assert [(each["business_time"], each["status"], each["trial"]) for each in runs] == [
        ("2026-12-30T00:00:00+09:00", "passed", True),
        ("2026-12-31T00:00:00+09:00", "failed", True),
        ("2027-01-01T00:00:00+09:00", "passed", True),
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"), [([], "name a rule"), (["gone"], "gone"), (["--tag=x"], "the tag 'x'")]
)
def test_nothing_to_run_is_an_error(run, arguments, cause):
    assert cause in run(*arguments, code=2)["error"]


def test_a_terminal_shows_progress(stack, project, mariadb):
    mariadb.execute("CREATE TABLE held (v INT)")
    (screen, terminal), shown = pty.openpty(), b""
    command = [sys.executable, "-m", "tieout_cli", "run", "slow", "each.1", "--wait", "--project", project]
    with mariadb.connect() as holder:
        holder.query("LOCK TABLES held WRITE")  # so that `slow` cannot end until the other has been counted
        process = subprocess.Popen(
            command, env=os.environ | stack.environment, stdout=subprocess.DEVNULL, stderr=terminal
        )
        os.close(terminal)
        while b"Checking: 1 of 2 done" not in shown and len(shown) < 20_000:
            shown += os.read(screen, 4096)
    assert (b"Checking: 1 of 2 done" in shown, process.wait(120)) == (True, 1)
    os.close(screen)


def test_each_recheck_is_told_once_while_waiting(capsys):
    run = {"id": "1", "rule": "r", "business_time": "2027-01-01T00:00Z", "status": "running"}
    answers = iter([run, run | {"rechecks": 1}, run | {"rechecks": 1}, run | {"rechecks": 1, "status": "passed"}])
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=next(answers)))
    stack = client.Client(httpx.Client(base_url="http://127.0.0.1", transport=transport), "p")
    assert [each.status for each in wait_for_runs(stack, [StackRun(**run)])] == ["passed"]
    assert capsys.readouterr().err == "r differs at 2027-01-01 00:00+00:00; waiting to recheck.\n"


def test_an_outage_while_waiting_is_an_error_for_the_unfinished_runs_alone(monkeypatch):
    monkeypatch.setattr(client, "_RETRY_WAITS", ())
    down = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(lambda _: httpx.Response(503)))
    runs = [StackRun(id="1", rule="r", business_time="2027-01-01T00:00Z", status=each) for each in ("passed", "queued")]
    assert [run.status for run in wait_for_runs(client.Client(down, "p"), runs)] == ["passed", "error"]
