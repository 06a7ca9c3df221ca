"""`tieout init`'s arguments and its file. tests/engines/test_init.py runs it on every engine."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from urllib.parse import quote

import pytest

from tieout_cli.config_file import ConfigFile
from tieout_cli.scaffold.databases import from_file
from tieout_cli.scaffold.table_pairs import pair_names


@pytest.fixture
def tieout(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "tieout_cli", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.fixture
def files(tmp_path):
    def create(both="", old="", new=""):
        for name, script in {"old": old, "new": new}.items():
            with closing(sqlite3.connect(tmp_path / f"{name}.db")) as database:
                database.executescript(f"CREATE TABLE same (v INT); {both}; {script}")
        return "sqlite:old.db", f"sqlite://{tmp_path}/new.db"

    return create


def statuses(tieout):
    runs = json.loads(tieout("check", "tieout.yaml", "--tag", "migration", "--json").stdout)["runs"]
    return {run["rule"].removeprefix("migration."): run["status"] for run in runs}


def test_what_is_on_one_side_only_errs_until_it_is_excluded_in_writing(tieout, files, tmp_path):
    urls = files(
        old="CREATE TABLE gone (v INT); CREATE TABLE thin (v INT, note TEXT); CREATE TABLE wide (v INT)",
        new="CREATE TABLE extra (v INT); CREATE TABLE thin (v INT); CREATE TABLE wide (v INT, w REAL)",
    )
    said = tieout("init", *urls).stderr
    assert all(name in said for name in ("gone", "extra", "note", "Columns of wide only in the target"))
    assert statuses(tieout) == {"same": "passed"} | dict.fromkeys(("gone", "thin", "wide", "extra"), "error")
    tieout("init", *urls, "--force", *(f"--exclude={each}" for each in ("gone", "ex*", "thin.note", "*.w")))
    assert statuses(tieout) == dict.fromkeys(("same", "thin", "wide"), "passed")
    assert "# Left out by --exclude (4): gone, extra, thin.note, wide.w" in (tmp_path / "tieout.yaml").read_text()


def test_views_and_numbers_that_became_text_are_named(tieout, files):
    urls = files(
        "CREATE VIEW seen AS SELECT 1 v",
        old="CREATE TABLE t (zip INT)",
        new="CREATE TABLE u (zip TEXT); CREATE VIEW t AS SELECT * FROM u",
    )
    notes = json.loads(tieout("init", *urls, "--exclude", "u", "--json").stdout)["notes"]
    assert [note.rpartition(": ")[2] for note in notes] == ["seen", "u", "t.zip"]
    assert statuses(tieout) == {"same": "passed", "t": "passed"}


def test_names_that_would_collide_and_very_wide_tables_lose_nothing(tieout, files):
    columns = ", ".join(f"{'long' * 20}{number} REAL" for number in range(120))
    tables = ["a/b", "a%b", "line\nbreak\x85", "x" * 200, " null "]
    script = ";".join(f'CREATE TABLE "{name}" (v INT)' for name in tables) + f"; CREATE TABLE w ({columns})"
    last = f"INSERT INTO w ({'long' * 20}119) VALUES"
    assert tieout("init", *files(script, f"{last} (1)", f"{last} (2)")).returncode == 0
    found = statuses(tieout)
    assert (len(found), {name: each for name, each in found.items() if each != "passed"}) == (9, {"w_3": "failed"})


def test_case_pairs_names_only_where_it_leaves_no_doubt():
    pairs = pair_names(["A", "b", "B", "Cc", "cC"], ["a", "b", "cc"])
    assert pairs == [("A", "a"), ("b", "b"), ("B", None), ("Cc", None), ("cC", None), (None, "cc")]


def test_a_password_is_used_but_never_written(tieout, files, mariadb, tmp_path):
    mariadb.execute("CREATE TABLE IF NOT EXISTS same (v INT)")
    source, secret = mariadb.source, "of-the-test-server"
    url = f"mariadb://{source['user']}:{quote(source['password'])}@127.0.0.1:{source['port']}/shop"
    (tmp_path / "given.json").write_text(
        json.dumps({"sources": {"a": source, "b": {"engine": "sqlite", "path": "new.db"}}})
    )
    for arguments, variable in (([url, files()[1]], "SOURCE"), (["a", "b", "--config", "given.json"], "A")):
        done = tieout("init", *arguments, "--table", "same", "-o", "-")
        assert f"env: {variable}_PASSWORD" in done.stdout and secret not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mysql://me:hunter/2@127.0.0.1/db", "sqlite:new.db"], "SOURCE must be like"),
        (["mysql://me:1?hunter=2@127.0.0.1/db", "sqlite:new.db"], "SOURCE must be like"),
        (["sqlite:old.db", "oracle://me:hunter2@127.0.0.1/db"], "TARGET: engine: unknown engine"),
        (["sqlite:old.db", "sqlite:missing.db"], "target: cannot open the database"),
        (["sqlite:old.db", "sqlite:./old.db"], "the same database"),
        (["sqlite:old.db", "sqlite:new.db", "--table", "sane"], "no table matches 'sane'"),
        (["sqlite:old.db", "sqlite:new.db", "--exclude", "*"], "found no table"),
        (["sqlite:old.db", "sqlite:new.db", "-o", "old.db"], "old.db exists"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tieout, files, tmp_path, arguments, cause):
    files()
    done = tieout("init", *arguments)
    assert (done.returncode, cause in done.stderr, "hunter" in done.stderr) == (2, True, False), done.stderr
    assert not (tmp_path / "tieout.yaml").exists()


def test_a_secret_among_the_session_variables_is_not_copied(tmp_path):
    session = {"fs.s3a.secret.key": "hunter2", "mapreduce.job.queuename": "checks"}
    path = tmp_path / "given.json"
    path.write_text(json.dumps({"sources": {"lake": {"engine": "hive", "host": "127.0.0.1", "session": session}}}))
    written = from_file("lake", ConfigFile(path)).written
    assert written["session"] == session | {"fs.s3a.secret.key": {"env": "LAKE_FS_S3A_SECRET_KEY"}}


def test_text_in_a_column_of_numbers_is_an_error(tieout, files):
    tieout("init", *files("INSERT INTO same VALUES ('n/a')"))
    assert "decimal_sum met a value that is no number" in tieout("check", "tieout.yaml").stdout
