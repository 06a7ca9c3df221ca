"""`tieout check`, run as a user runs it."""

import csv
import json
import os
import pty
import re
import signal
import subprocess
import sys
from datetime import UTC
from functools import partial

import pytest

from tests.support.engine_sql import EngineUnderTest, eventually
from tieout.checks.rule import SAMPLE_TIME, Rule
from tieout.engines.source import Source
from tieout_cli.check_runner import run_checks
from tieout_cli.check_worker import Check

CHECK = [sys.executable, "-m", "tieout_cli", "check"]


def rule(source_sql, target_sql=None, use="db", **fields):
    sides = {"source": {"use": use, "sql": source_sql}, "target": {"use": use, "sql": target_sql or source_sql}}
    return {**sides, "metrics": "all", **fields}


@pytest.fixture
def config(tmp_path, sqlite):
    def write(rules, **sources):
        path = tmp_path / "tieout.json"
        path.write_text(
            json.dumps({"timezone": "Asia/Tokyo", "sources": {"db": sqlite.source, **sources}, "rules": rules})
        )
        return path

    return write


def check(*arguments):
    return subprocess.run([*CHECK, *arguments], capture_output=True, text=True, timeout=60)


RULES = {
    "same": rule("SELECT 1 v", tags="daily"),
    "differs": rule("SELECT '=a' k, 10 v", "SELECT '=a' k, 12 v", dimensions="k", tags="daily"),
    "lost": rule("SELECT 7 id, 1 v", "SELECT 7 id, 1 v WHERE 0", dimensions="id"),
    "broken": rule("SELECT 1 v", "SELECT v FROM nowhere"),
}


@pytest.mark.parametrize(
    ("arguments", "code", "ran"),
    [(["--rule", "same"], 0, ["same"]), (["--tag", "daily"], 1, ["same", "differs"]), ([], 2, list(RULES))],
)
def test_the_exit_code_is_the_worst_verdict_and_an_error_stops_no_other_rule(config, arguments, code, ran):
    result = check(config(RULES), "--json", *arguments)
    statuses = {"same": "passed", "differs": "failed", "lost": "failed", "broken": "error"}
    assert (result.returncode, result.stderr) == (code, "")
    assert [(run["rule"], run["status"]) for run in json.loads(result.stdout)["runs"]] == [
        (n, statuses[n]) for n in ran
    ]


def test_the_table_says_what_differs_and_which_side_erred(config):
    assert check(config(RULES), "--at", "2026-12-31").stdout.splitlines() == [
        "PASSED  same  2026-12-31 00:00+09:00  v = 1",
        "FAILED  differs  2026-12-31 00:00+09:00  0 of 1 groups match, 1 different",
        "  k   metric  source  target  diff",
        "  --  ------  ------  ------  ----",
        "  =a  v           10      12     2",
        "FAILED  lost  2026-12-31 00:00+09:00  0 of 1 groups match, 1 only in source",
        "  id  metric  source    target  diff",
        "  --  ------  ------  --------  ----",
        "  7   v            1  (no row)",
        "ERROR   broken  2026-12-31 00:00+09:00",
        "  target (db): the query failed: no such table: nowhere",
        "",
        "1 of 4 agree, 2 failed, 1 could not be checked",
    ]


def test_at_is_the_business_time_in_the_rules_zone(config):
    file = config({"dated": rule("SELECT '${DATE} ${hour}' v", "SELECT '2027-01-01 05' v")})
    given, assumed = (
        json.loads(check(file, "--json", *at).stdout)["runs"][0] for at in (["--at", "2026-12-31T20:00Z"], [])
    )
    assert (given["status"], given["business_time"]) == ("passed", "2027-01-01T05:00:00+09:00")
    assert (given["business_time_assumed"], assumed["business_time_assumed"]) == (False, True)


def test_the_csv_has_the_differences_of_one_rule_or_of_several(config, tmp_path):
    out = tmp_path / "differences.csv"
    check(config(RULES), "--rule", "differs", "--csv", out)
    assert out.read_text("utf-8-sig").splitlines() == ["kind,k,metric,source,target,diff", "different,'=a,v,10,12,2"]
    check(config(RULES), "--csv", out)
    assert list(csv.reader(out.read_text("utf-8-sig").splitlines())) == [
        ["rule", "kind", "k", "id", "metric", "source", "target", "diff"],
        ["differs", "different", "'=a", "", "v", "10", "12", "2"],
        ["lost", "only_in_source", "", "7", "v", "1", "", ""],
    ]


@pytest.mark.parametrize(("option", "cause"), [(["--at", "soon"], "--at: 'soon'"), (["--csv", "."], "--csv: cannot")])
def test_a_bad_option_is_named(config, option, cause):
    result = check(config(RULES), *option)
    assert (result.returncode, result.stderr.startswith(f"tieout: {cause}")) == (2, True)


def test_a_password_in_secrets_manager_is_a_clear_error(config):
    password = {"secret": "arn:aws:secretsmanager:us-east-1:123456789012:secret:tieout/default/db"}
    result = check(
        config({"one": rule("SELECT 1 v")}, db={"engine": "mysql", "host": "127.0.0.1", "password": password})
    )
    assert (result.returncode, "give the password as {env: NAME}" in result.stdout) == (2, True)


def test_it_imports_nothing_of_aws_and_no_driver_that_it_does_not_use(config):
    command = [sys.executable, "-X", "importtime", *CHECK[1:], config(RULES)]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "sqlite3" in imported
    assert not imported & {"boto3", "botocore", "httpx", "jinja2", "pymysql", "psycopg", "impala"}


def test_queries_run_side_by_side_within_the_sources_limit(config, mariadb):
    sql = "SELECT /* counted */ UNIX_TIMESTAMP(NOW(6)) + SLEEP(0.4) k, 1 v"
    rules = {f"r{number}": rule(sql, dimensions="k") for number in range(3)} | {"other": rule("SELECT 1 v", use="free")}
    limited = mariadb.source | {"max_concurrent_queries": 2}
    runs = json.loads(check(config(rules, db=limited, free=mariadb.source), "--json").stdout)["runs"]
    starts = sorted(float(each["key"]["k"]) for run in runs for each in run["differences"])
    assert len(starts) == 6
    assert max(sum(start <= other < start + 0.4 for other in starts) for start in starts) == 2


@pytest.mark.parametrize("others", [{}, {"same": rule("SELECT 1 v")}], ids=["threads", "processes"])
@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interruption_stops_the_queries_on_the_server(config, mariadb, send, number, others):
    engine = EngineUnderTest("mariadb", mariadb)
    rules = {"slow": rule(engine.endless("ctrl_c"), timeout_seconds=40), **others}
    command = [*CHECK, config(rules, db=mariadb.source)]
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, start_new_session=True, preexec_fn=as_in_a_terminal
    ) as process:
        eventually(lambda: engine.is_running("ctrl_c"))
        send(process.pid, number)
        assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 130)
    eventually(lambda: not engine.is_running("ctrl_c"))


def test_a_slow_check_shows_progress_on_a_terminal_and_nowhere_else(config, mariadb):
    file = config({"slow": rule("SELECT SLEEP(1.3) v")}, db=mariadb.source)
    screen, terminal = pty.openpty()
    with subprocess.Popen([*CHECK, file], stdout=subprocess.DEVNULL, stderr=terminal):
        assert check(file).stderr == ""
    os.close(terminal)
    assert b"rows read" in os.read(screen, 4096)
    os.close(screen)


def test_a_range_checks_each_period_and_every_report_says_which(config, tmp_path):
    file = config({"dated": rule("SELECT '${DATE}' <> '2026-12-31' v", "SELECT 1 v")})
    reports = [f"--{kind}={tmp_path / kind}" for kind in ("csv", "html", "junit")]
    result = check(file, "--from", "2026-12-30", "--to", "2027-01-01", *reports)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (1, "2 of 3 agree, 1 failed")
    assert (tmp_path / "csv").read_text().splitlines()[1:] == ["dated,2026-12-31T00:00:00+09:00,different,v,0,1,1"]
    assert "<h3>dated  <small>2026-12-31 00:00+09:00" in (tmp_path / "html").read_text()
    assert re.search(r'"dated \[2026-12-31 00:00\+09:00\]">\s*<failure', (tmp_path / "junit").read_text())


def test_only_a_failure_is_checked_again_and_only_as_often_as_its_rule_says(config):
    file = config({name: each | {"recheck": {"times": 2, "after_minutes": 0}} for name, each in RULES.items()})
    result = check(file, "--rule=same", "--rule=differs", "--rule=broken", "--at=2026-12-31")
    waiting = "differs differs at 2026-12-31 00:00+09:00; waiting 0 min to check again ({} of 2)."
    assert result.stderr.splitlines() == [waiting.format(1), waiting.format(2)]
    assert result.stdout.splitlines()[-1] == "1 of 3 agree, 1 failed, 1 could not be checked"
    assert check(file, "--no-recheck").stderr == ""


def test_a_recheck_waits_its_minutes_and_sees_what_arrived_meanwhile(sqlite, tmp_path):
    sqlite.execute("CREATE TABLE late (v INT)")
    readings = iter(range(0, 3600, 100))

    def clock():
        if (now := next(readings)) == 300:
            sqlite.execute("INSERT INTO late VALUES (1)")
        return now

    late = Rule.parse(rule("SELECT 1 v", "SELECT COUNT(*) v FROM late", recheck={"after_minutes": 5}))
    planned = Check("late", late, {"db": Source.parse(sqlite.source)}, SAMPLE_TIME, UTC, tmp_path / "0", False)
    assert [each.status for each in run_checks([planned], clock)] == ["passed"]


def test_many_queries_share_few_logins_and_none_is_lost_behind_a_slow_one(config, mariadb):
    sql = "SELECT CONNECTION_ID() v, ${n} + SLEEP(IF(${n} = 0, 2.1, 0)) n"
    many = rule(sql, for_each={"n": list(map(str, range(60)))}, target={"use": "file", "sql": "SELECT 0 v, ${n} n"})
    file = config({"many": many}, db=mariadb.source, file={"engine": "sqlite", "path": "empty.db"})
    file.with_name("empty.db").touch()
    figures = [[each["source"] for each in run["metrics"]] for run in json.loads(check(file, "--json").stdout)["runs"]]
    assert [n for _, n in figures] == list(map(str, range(60)))
    assert len({login for login, _ in figures}) < 30


def test_a_problem_that_many_rules_share_is_not_repeated_for_each(config):
    lines = check(config({f"r{number}": rule("SELECT 1 v", use="none") for number in range(20)})).stderr.splitlines()
    assert (len(lines), lines[-1].endswith("(and 35 more like it)")) == (5, True)


@pytest.mark.parametrize(
    ("arguments", "left_out"),
    [([], "off, off_weekly"), (["--tag", "daily"], "off"), (["--tag", "daily", "--rule", "off"], None)],
)
def test_a_sign_off_names_the_disabled_rules_that_it_leaves_out(config, tmp_path, arguments, left_out):
    off = {name: rule("SELECT 1 v", enabled=False, tags=tag) for name, tag in (("off", "daily"), ("off_weekly", "w"))}
    result = check(config({"same": RULES["same"], **off}), "--html", tmp_path / "page.html", *arguments)
    in_page = re.findall(r"so not checked</dt><dd>(.*?)<", (tmp_path / "page.html").read_text())
    assert in_page == re.findall(r"so not checked: (.*)", result.stderr) == ([left_out] if left_out else [])


def test_large_sides_that_two_workers_share_give_the_same_verdicts(config, tmp_path):
    numbers = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n WHERE k < 30000) SELECT {} FROM n".format
    targets = {
        "same": "k, k v",
        "differs": "k + (k = 30000) k, k + (k = 7) v",
        "lacking": "k, k w",
        "twice": "1 k, k v",
    }
    rules = {name: rule(numbers("k, k v"), numbers(columns), dimensions="k") for name, columns in targets.items()}
    same, differs, lacking, twice = json.loads(check(config(rules), "--json").stdout)["runs"]
    assert (same["status"], same["groups"]["matched"]) == ("passed", 30_000)
    found = [(each["kind"], each["key"]["k"]) for each in differs["differences"]]
    assert found == [("only_in_source", "30000"), ("only_in_target", "30001"), ("different", "7")]
    assert "only in the source: v" in lacking["error"] and "occurs 30000 times" in twice["error"]
