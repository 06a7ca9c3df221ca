"""MySQL and MariaDB. Which of the two a server is, it says itself."""

import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache, partial
from struct import Struct
from typing import Any, Self

from pymysql.constants import FIELD_TYPE

from tieout.checks.failure import CheckError
from tieout.engines.catalog import Catalog, Number
from tieout.engines.columns import Batch, Kind, Respell, strip_padding
from tieout.engines.dialect import Dialect
from tieout.engines.mysql_protocol import GUARDED_VARIABLES, NAMES, NO_ROW_LIMIT, STRINGS, MySqlProtocolConnection

_SINGLE = Struct("f")
_NOT_FIXED_DECIMALS = 31
_DECIMAL_DIGITS = 65
_GROUPED_SUM = re.compile(r"\bSUM\s*\(.*\bGROUP\s+BY\b", re.IGNORECASE | re.DOTALL)
_OUTERMOST_OPTIONS = re.compile(
    r"^(\s*SELECT\s+)(SQL_(NO_CACHE|CACHE|BUFFER_RESULT|CALC_FOUND_ROWS)\s+)+", re.IGNORECASE
)


class MySqlConnection(MySqlProtocolConnection):
    dialect = Dialect(
        version_query="SELECT VERSION()",
        strings=STRINGS,
        names=NAMES,
        line_comment=r"(?:#|--(?=[\x00-\x20\x7f]|\Z))[^\n]*",
        refused_functions="load_file|get_lock|release_lock|release_all_locks|nextval|setval|sys_exec|sys_eval",
        guarded_variables=f"{GUARDED_VARIABLES}|max_(execution|statement)_time|(tx|transaction)_read_only"
        "|max_error_count|sql_notes",
    )
    catalog = Catalog(
        tables_query="SHOW FULL TABLES",
        columns_query="SHOW COLUMNS FROM {name}",
        quote_mark="`",
        numbers={
            "(tiny|small|medium|big)?int|decimal": Number("exact"),
            "bit": Number("exact", "({} + 0)"),
            "float": Number("single"),
            "double": Number("double"),
        },
        as_double="({} + 0e0)",  # older servers cannot cast to DOUBLE
    )
    _fixed_offset: bytes | None = None

    def take_over(self, previous: Self) -> None:
        self._db = previous._db
        self.ask("DO 0")

    def prepare(self) -> None:
        self.set_source_variables()
        seconds = self.terms.timeout_seconds
        is_mariadb = "mariadb" in self._db.get_server_info().lower()
        limit = f"max_statement_time = {seconds}" if is_mariadb else f"max_execution_time = {seconds * 1000}"
        self.ask(f"SET SESSION {limit}, sql_select_limit = {NO_ROW_LIMIT}, sql_notes = 0")
        self.ask("SET SESSION TRANSACTION READ ONLY")  # unlike START TRANSACTION READ ONLY, this stops DDL too
        self._set_zone()

    def _set_zone(self) -> None:
        now = self.terms.local_time
        offset = f"{now:%z}"[:3] + ":" + f"{now:%z}"[3:5]
        if str(now.tzinfo) == "UTC":
            self.set_variable("time_zone", offset)
        elif not self.set_if_known("time_zone", str(now.tzinfo)):  # many servers have no table of zones
            self.set_variable("time_zone", offset)
            self._fixed_offset = offset.encode()

    def run(self, sql: str) -> Iterator[Batch]:
        self.can_be_taken_over = "@" not in sql  # a user variable lasts as long as the session
        self._check_escapes(sql)
        self._check_zone_names(sql)
        fields = self.send(sql)
        if any(map(_conversion, fields)):
            self._send_again_converted(sql, fields)
        return self.read(fields)

    def _send_again_converted(self, sql: str, fields: list[Any]) -> None:
        self.stop()
        self.close()
        self.open()
        self.prepare()
        selected = ", ".join(f"`{field.name.replace('`', '``')}`{_conversion(field)}" for field in fields)
        inner = _OUTERMOST_OPTIONS.sub(r"\1", sql)
        resent = self.send(f"SELECT {selected} FROM (\n{inner}\n) AS original")
        for position, field in enumerate(fields):
            if field.type_code != FIELD_TYPE.FLOAT:
                resent[position].name = field.name
                fields[position] = resent[position]

    def _check_escapes(self, sql: str) -> None:
        """Under these modes the server may end a string where the guard did not."""
        if re.search(r"""\\['"]""", sql):
            modes = self.ask("SELECT @@SESSION.sql_mode")[0][0].split(",")
            if "NO_BACKSLASH_ESCAPES" in modes or ("ANSI_QUOTES" in modes and '\\"' in sql):
                raise CheckError("under this server's sql_mode, the SQL cannot have a backslash before a quote")

    def _check_zone_names(self, sql: str) -> None:
        """CONVERT_TZ gives NULL, and no warning, for a zone that the server does not know."""
        for call in re.findall(r"CONVERT_TZ\s*\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)", sql, re.IGNORECASE):
            for zone in re.findall(r""",\s*['"]([A-Za-z][\w/+-]*)['"]\s*(?=,[^()]*$|$)""", call):
                if self.ask("SELECT CONVERT_TZ('2020-01-01', '+00:00', %s)", zone)[0][0] is None:
                    raise CheckError(f"the server does not know the time zone {zone}, so CONVERT_TZ would give NULL")

    def kind_of(self, field: Any) -> tuple[Kind, Respell | None]:
        if field.type_code == FIELD_TYPE.FLOAT:
            return "float", _shortest_single
        if field.type_code == FIELD_TYPE.BIT and field.length == 1:  # as a byte, or as a digit
            return "boolean", lambda cell: b"%d" % (cell[-1] & 1)
        if field.type_code == FIELD_TYPE.BIT:
            return "integer", lambda cell: b"%d" % int.from_bytes(cell)
        if field.type_code == FIELD_TYPE.TIMESTAMP and (offset := self._fixed_offset):
            return "instant", lambda cell: cell if cell.startswith(b"0000") else cell + offset
        if field.type_code == FIELD_TYPE.TIMESTAMP and str(zone := self.terms.local_time.tzinfo) != "UTC":
            return "datetime", partial(_refuse_if_ambiguous, field.name, zone)
        is_widest = field.type_code == FIELD_TYPE.NEWDECIMAL and field.length >= _DECIMAL_DIGITS
        if is_widest and _GROUPED_SUM.search(self._statement):
            return "decimal", partial(_refuse_if_clamped, field.name)
        kind, spelling = super().kind_of(field)
        return kind, strip_padding if kind == "text" and field.type_code == FIELD_TYPE.STRING else spelling


def _conversion(field: Any) -> str:
    """What to add to a column whose values the server would not send faithfully."""
    if field.type_code == FIELD_TYPE.FLOAT:
        return " + 0e0"  # a FLOAT is cut to six digits, so 1234567 and 1234568 would agree
    if field.org_table and field.db:  # MariaDB gives a derived table's name too, but no database for it
        return ""
    if field.type_code == FIELD_TYPE.DOUBLE and field.scale < _NOT_FIXED_DECIMALS:
        return " + 0e0"  # what is computed from a DOUBLE(M, D) is printed to D places, so 0.101 and 0.104 would agree
    if field.type_code == FIELD_TYPE.BIT and field.length > 1:
        return " + 0"  # a computed BIT comes as bytes or as digits, and nothing says which
    return ""


def _refuse_if_clamped(column: str, cell: bytes) -> bytes:
    """A grouped SUM that overflows is given as the largest DECIMAL, with no warning."""
    if cell.count(b"9") == _DECIMAL_DIGITS:
        raise CheckError(
            f"the column '{column}' is the largest DECIMAL, so its sum has overflowed; cast to fewer places"
        )
    return cell


def _refuse_if_ambiguous(column: str, zone: tzinfo | None, cell: bytes) -> bytes:
    """In a named zone a TIMESTAMP is printed with no offset, so two that are an hour apart would agree."""
    if _occurs_twice(cell[:16], zone):
        raise CheckError(
            f"the TIMESTAMP column '{column}' holds {cell.decode()}, which occurs twice in {zone}; "
            "give the source `timezone: UTC`, or select UNIX_TIMESTAMP() of it"
        )
    return cell


@lru_cache(maxsize=4096)
def _occurs_twice(minute: bytes, zone: tzinfo | None) -> bool:
    if minute.startswith(b"0000"):
        return False
    first = datetime.fromisoformat(minute.decode()).replace(tzinfo=zone)
    return first.utcoffset() != first.replace(fold=1).utcoffset()


def _shortest_single(cell: bytes) -> bytes:
    """The fewest digits that name the same 32-bit float."""
    value = float(cell)
    bits = _SINGLE.pack(value)
    spellings = (b"%.*g" % (digits, value) for digits in range(6, 10))
    return next(spelling for spelling in spellings if _SINGLE.pack(float(spelling)) == bits)
