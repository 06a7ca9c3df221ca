import pytest

from tests.support.checking import check, read, rule_of
from tieout.checks.failure import CheckError
from tieout.engines import query


def test_a_missing_file_is_an_error_and_is_not_created(tmp_path):
    with pytest.raises(CheckError, match="there is no file") as raised:
        read({"engine": "sqlite", "path": str(tmp_path / "typo.db")}, rule_of())
    assert (raised.value.cause, list(tmp_path.iterdir())) == ("unreachable", [])


def test_the_file_cannot_be_written_even_past_the_guard(sqlite, monkeypatch):
    monkeypatch.setattr(query, "check_read_only", lambda sql, _: sql)
    with pytest.raises(CheckError, match="readonly"):
        read(sqlite.source, rule_of("CREATE TABLE made (a)"))


@pytest.mark.parametrize(
    ("source", "target", "status"),
    [
        (["1", "0.1 + 0.2"], ["1.0", "0.3"], "passed"),
        (["9007199254740993", "0.5"], ["9007199254740992", "0.5"], "failed"),
        (["5", "'a'"], ["'5'", "'a'"], "passed"),
        (["'01'", "1"], ["'1'", "1"], "failed"),
    ],
)
def test_a_column_may_mix_types(sqlite, source, target, status):
    left, right = (f"SELECT 1 k, {first} v UNION ALL SELECT 2, {second}" for first, second in (source, target))
    assert check(sqlite.source, left, sqlite.source, right, dimensions="k").status == status


def test_a_misspelt_column_in_double_quotes_is_an_error_and_not_a_string(sqlite):
    def count(column):
        sql = f"""SELECT COUNT("{column}") v FROM (SELECT '"' AS "e""m`ail")"""
        return check(sqlite.source, sql, sqlite.source, sql)

    assert (count('e""m`ail').status, "no such column" in count("emial").error) == ("passed", True)
