import pytest

from tieout.engines.registry import ENGINES
from tieout.engines.sql_guard import check_read_only

MYSQL_LIKE = ("mysql", "mariadb", "starrocks", "doris")
FRONTENDS = ("starrocks", "doris")


def cases(table):
    return [(engine, *case) for engines, listed in table.items() for engine in engines for case in listed]


ORDINARY = {
    tuple(ENGINES): [
        "select 1",
        "-- it's a note; DROP TABLE t\nSELECT 1 /* INTO; 'x */ ; -- done",
        "SELECT 1 -- a note\r\nFROM t;;\r\n",
        "((SELECT 1) UNION ALL (SELECT 2))",
        "WITH RECURSIVE a (x, y) AS (SELECT 1, 2), b AS (SELECT REPLACE(x, 'a', 'b') FROM a) SELECT * FROM b",
        "WITH merge (replace, delete) AS (SELECT 1, 2), replace AS (SELECT 1) SELECT merge, t.delete FROM t",
        "SELECT 'INSERT INTO t; DROP TABLE ''t''', '/*! x */', '%Y%%s', 7 % 2",
        "SELECT t.into, t.update, 1 AS insert, updated_at, into_date, set_config, comment FROM t",
        "SELECT a, REPLACE(b, 'x', 'y') FROM t JOIN u USING (a) GROUP BY a WITH ROLLUP",
        "SELECT CAST(a AS TIMESTAMP WITH TIME ZONE), (REPLACE(b, 'x', 'y')) 合計 FROM t",
        "SELECT /*+ BROADCAST(u) */ 1 FROM t",
        "SELECT 1 /* query_timeout = 9, it's only a note */",
    ],
    MYSQL_LIKE: [r"SELECT 'it\'s; into', `into`, `a;``b`, " + '"; into"', "SELECT 1 # a note", "SELECT @n := 1"],
    ("mysql",): ["SELECT 1 # it's; INTO", "SELECT 2--1", "SELECT CONVERT(a USING 'utf8mb4')"],
    FRONTENDS: [
        "SELECT 1 FROM a JOIN [shuffle] b ON a.x = b.x MINUS SELECT 1 FROM t TEMPORARY PARTITION (p)",
        "SELECT /*+ SET_VAR(exec_mem_limit = 8589934592) */ 1 FROM t FOR TIME AS OF '2026-12-31'",
    ],
    ("postgres",): [
        r"""SELECT 'C:\', E'it\'s; into', $$; into '$$, $a$ $$ ; $A$ $a$, "into", a #> '{b}', a[1], 1::int""",
        "WITH a AS NOT MATERIALIZED (VALUES (1)) TABLE a",
    ],
    ("hive",): ["FROM t SELECT transform(a, x -> x + 1), r'\\d' LATERAL VIEW explode(b) e AS c"],
    ("sqlite",): [r"SELECT [into; it's], 'C:\'"],
}
REFUSED = {
    tuple(ENGINES): [
        ("-- nothing\n;", "found nothing"),
        *((f"/* SELECT */ {word} t", word) for word in ("DELETE", "DROP", "SET", "CALL", "EXPLAIN", "PRAGMA")),
        ("SELECT 1; SELECT 2", "single statement"),
        ("SELECT 1 -- x\n; DROP TABLE t", "single statement"),
        ("SELECT 1 -- x\r; DROP TABLE t", "carriage return"),
        ("SELECT 1 -- x\\\n'\n; DROP TABLE t -- '", "backslash"),
        ("SELECT 1\0; DROP TABLE t", "NUL"),
        ("SELECT 'a", "never closed"),
        ("SELECT 1 /* a", "never closed"),
        *((f"SELECT {value}into OUTFILE 'x'", "INTO") for value in ("1 ", "1.", "1. ", "1e0", ".1", "\\N", "t.as ")),
        ("SELECT 1 /*!50000 INTO OUTFILE 'x' */", "executable comment"),
        ("SELECT 1 /*M! INTO OUTFILE 'x' */", "executable comment"),
        ("WITH a AS (SELECT 1) DELETE FROM t", "DELETE after WITH"),
        ("WITH a AS (SELECT 1), b (x) AS (SELECT 2) update t SET x = 1", "UPDATE after WITH"),
        ("WITH a AS (DELETE FROM t RETURNING 1) SELECT 1", "DELETE after WITH"),
        ("SELECT * FROM (WITH a AS MATERIALIZED (UPDATE t SET x = 1 RETURNING x) SELECT 1) b", "UPDATE after WITH"),
        ("FROM t INSERT OVERWRITE TABLE u SELECT 1", "INSERT OVERWRITE"),
        ("SELECT 1 FROM t FOR /**/ UPDATE", "locks"),
        ("SELECT NEXT VALUE FOR s", "sequence"),
        ("SELECT /*+ a('*/ ') */ 1; DROP TABLE t -- '", "hint"),
    ],
    MYSQL_LIKE: [
        (r"SELECT '\''; DROP TABLE t -- '", "single statement"),
        (r"SELECT `\`; DROP TABLE t -- `", "single statement"),
        ("SELECT 1 $a$ INTO OUTFILE 'x' -- $a$", "INTO"),
        ("SELECT 1 FROM t ORDER BY 1as INTO OUTFILE 'x'", "INTO"),
        ("SELECT a\u3000INTO\u3000OUTFILE 'x'", "INTO"),
        ("SELECT @a. INTO OUTFILE 'x'", "INTO"),
        ("SELECT /*+ MAX_EXECUTION_TIME(0) */ 1", "MAX_EXECUTION_TIME"),
        ("SELECT /*+ SET_VAR(`sql_select_limit`=1) */ 1", "sql_select_limit"),
        ("SELECT LOAD_FILE('x')", "LOAD_FILE"),
    ],
    ("mysql",): [
        ("SELECT 1--1 INTO @a", "INTO"),
        ("SELECT 1 # '\nINTO @a # '", "INTO"),
        ("SELECT GET_LOCK ('a', 1)", "GET_LOCK"),
    ],
    FRONTENDS: [
        ("SELECT /*+ SET_VAR(exec_mem_limit = 1, 'query_timeout' = 99999) */ 1", "query_timeout"),
        ("SELECT 1 # '\n; DROP TABLE t -- '", "different ways"),
        ("SELECT 1 --'\n; DROP TABLE t -- '", "single statement"),
    ],
    ("postgres", "hive", *FRONTENDS): [("SELECT /* /* */ ' */ 1; DROP TABLE t -- '", "inside a comment")],
    ("postgres",): [
        (r"SELECT '\'; DROP TABLE t -- '", "single statement"),
        ("SELECT $$'$$; DROP TABLE t -- '", "single statement"),
        ("SELECT 1 a$$; DROP TABLE t -- $$", "single statement"),
        ("SELECT E'a'\n'\\''; DROP TABLE t -- '", "different ways"),
        ("SELECT pg_catalog.\"set_config\"('statement_timeout', '0', false)", "set_config"),
        ("SELECT U&\"set\\005fconfig\"('statement_timeout', '0', false)", "different ways"),
        ("SELECT pg_terminate_backend(1)", "pg_terminate_backend"),
        ("SELECT dblink_exec('DROP TABLE t')", "dblink_exec"),
    ],
    ("hive",): [
        ("SELECT `reflect`('java.lang.Math', 'abs', -1)", "reflect"),
        ("SELECT TRANSFORM (a) USING 'cat' FROM t", "script"),
        ("SELECT r'\\'; DROP TABLE t -- '", "different ways"),
    ],
    ("sqlite",): [("SELECT 1 [']; DROP TABLE t -- '", "single statement")],
}


@pytest.mark.parametrize("engine", ENGINES)
def test_ordinary_sql_is_accepted(engine):
    for sql in (sql for engines, listed in ORDINARY.items() if engine in engines for sql in listed):
        assert sql.startswith(check_read_only(sql, engine))


@pytest.mark.parametrize(("engine", "sql", "cause"), cases(REFUSED))
def test_whatever_could_do_more_than_read_is_refused_with_its_cause(engine, sql, cause):
    with pytest.raises(ValueError, match=cause):
        check_read_only(sql, engine)


@pytest.mark.parametrize(
    "sql", ["SELECT (1).pg_terminate_backend", "SELECT f.\"pg_read_file\" FROM unnest(ARRAY['x']) f"]
)
def test_postgres_calls_a_function_that_is_written_after_a_dot(sql):
    with pytest.raises(ValueError, match="reaches beyond"):
        check_read_only(sql, "postgres")


def test_names_that_only_resemble_what_is_refused_are_accepted():
    for sql in (
        "WITH lo_hi(a) AS (VALUES (1)) SELECT t.lo_revenue FROM lo_hi t",
        "WITH a AS (SELECT 'x' s) (SELECT s FROM a) ORDER BY REPLACE(s, 'a', 'b')",
    ):
        assert sql.startswith(check_read_only(sql, "postgres"))


@pytest.mark.parametrize("end", ["", ";", " ; -- done\n", " /* done */ ;;"])
def test_the_server_gets_the_text_as_written_up_to_its_last_token(end):
    assert check_read_only(f"/* why */ SELECT ';'  v{end}", "mysql") == "/* why */ SELECT ';'  v"
