import pytest

from tests.support.checking import check
from tieout.checks.failure import CheckError
from tieout.engines import query
from tieout.engines.probe import preview
from tieout.engines.source import Source


def rows(source, sql, **fields):
    return preview(Source.parse(source | fields), sql).rows


def test_values_do_not_depend_on_the_accounts_settings(postgres):
    odd = {"extra_float_digits": -10, "datestyle": "German", "bytea_output": "escape", "timezone": "Asia/Tokyo"}
    odd |= {"intervalstyle": "iso_8601", "standard_conforming_strings": "off"}
    postgres.execute(
        "CREATE ROLE odd LOGIN PASSWORD 'odd-one'", *(f"ALTER ROLE odd SET {n} = '{v}'" for n, v in odd.items())
    )
    expected = {
        "0.1::float8 + 0.2": "0.30000000000000004",
        "date '2026-12-31'": "2026-12-31",
        "timestamptz '2026-12-31 09:00+09'": "2026-12-31 00:00:00+00",
        "interval '90 minutes'": "01:30:00",
        r"'\xff00'::bytea": "0xff00",
        "'a'::char(4)": "a",
        "'a '::varchar": "a ",
        "(-1234.5)::money": "-1234.50",
        "B'101'": "5",
        "true": "1",
        "'NaN'::numeric": "NaN",
        "current_setting('statement_timeout') <> '0'": "1",
    }
    found = rows(postgres.source, f"SELECT {', '.join(expected)}", user="odd", password="odd-one")
    assert found == [list(expected.values())]


def test_a_function_cannot_write(postgres):
    postgres.execute(
        "CREATE TABLE guarded (a int)",
        "CREATE FUNCTION writes() RETURNS int LANGUAGE sql AS 'INSERT INTO guarded VALUES (1) RETURNING a'",
    )
    with pytest.raises(CheckError, match="read-only transaction"):
        rows(postgres.source, "SELECT writes()")


def test_a_second_statement_is_refused_even_past_the_guard(postgres, monkeypatch):
    monkeypatch.setattr(query, "check_read_only", lambda sql, _: sql)
    with pytest.raises(CheckError, match="multiple commands"):
        rows(postgres.source, "COMMIT; SELECT 1")


def test_a_warning_is_an_error(postgres):
    postgres.execute(
        "CREATE FUNCTION warns() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'cut'; RETURN 1; END$$"
    )
    with pytest.raises(CheckError, match="in doubt: cut"):
        rows(postgres.source, "SELECT warns()")


def test_session_variables_are_set(postgres):
    assert rows(postgres.source, "SELECT current_setting('work_mem')", session={"work_mem": "9MB"}) == [["9MB"]]


@pytest.mark.parametrize(("hour", "status"), [("00", "passed"), ("05", "failed")])
def test_instants_in_the_last_year_keep_their_offsets(postgres, hour, status):
    sql, elsewhere = "SELECT timestamptz '9999-12-31 {}:00+00' v", postgres.source | {"timezone": "America/New_York"}
    assert check(postgres.source, sql.format("00"), elsewhere, sql.format(hour)).status == status
