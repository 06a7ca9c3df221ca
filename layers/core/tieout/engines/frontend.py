"""What StarRocks and Doris share, having one ancestor: a frontend that speaks MySQL's protocol and little of its SQL.

Neither has a read-only mode, and both run a second statement unasked, so here the SQL guard and the account's
privileges are all that stands between a rule and a write.
"""

from abc import abstractmethod
from typing import Any
from uuid import uuid4

import pymysql

from tieout.engines.catalog import Catalog, Number
from tieout.engines.columns import MAX_ROW_BYTES
from tieout.engines.dialect import Dialect
from tieout.engines.mysql_protocol import GUARDED_VARIABLES, NAMES, NO_ROW_LIMIT, STRINGS, MySqlProtocolConnection


def frontend_dialect(version_query: str, guarded_variables: str) -> Dialect:
    return Dialect(
        version_query=version_query,
        strings=STRINGS,
        names=NAMES,
        line_comment=r"""--[^\n]*|#[^\n'"`;*]*+(?=\n|\Z)""",
        doubtful="#[^\n]*",
        nests_comments=True,
        refused_functions="load_file|query|native_query|http_request",  # the middle two pass SQL on to a catalog
        guarded_variables=f"{GUARDED_VARIABLES}|query_timeout|max_execution_time|sql_mode|sql_dialect"
        f"|group_concat_max_len|{guarded_variables}",
    )


class FrontendConnection(MySqlProtocolConnection):
    catalog = Catalog(
        tables_query="SHOW FULL TABLES",
        columns_query="SHOW COLUMNS FROM {name}",
        quote_mark="`",
        numbers={
            "(tiny|small|big)?int|boolean": Number("exact", "CAST({} AS DECIMAL(38, 0))"),  # a BIGINT sum may wrap
            "largeint|decimal": Number("exact"),
            "float": Number("single"),
            "double": Number("double"),
        },
    )

    def prepare(self) -> None:
        self.set_source_variables()
        self.set_variable("query_timeout", self.terms.timeout_seconds)
        self.set_variable("time_zone", str(self.terms.local_time.tzinfo))
        self.set_if_known("sql_select_limit", NO_ROW_LIMIT)
        self.set_if_known("group_concat_max_len", MAX_ROW_BYTES)  # it cuts with no warning
        self.make_strict()
        self._tag = str(uuid4())
        self._is_tagged = self.tag_next_query(self._tag)

    @abstractmethod
    def make_strict(self) -> None:
        """Left alone, an overflow or a bad cast gives NULL, and two NULLs agree."""

    @abstractmethod
    def tag_next_query(self, tag: str) -> bool:
        """A tag, unlike a connection's id, names the query on every frontend."""

    def kill(self, other: Any) -> None:
        if self._is_tagged:
            try:
                other.query(f"KILL QUERY '{self._tag}'")
                return
            except pymysql.MySQLError:
                pass  # some versions take the tag, but cannot kill by it
        super().kill(other)
