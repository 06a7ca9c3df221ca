"""Stand-ins for StarRocks and Doris: mysql-mimic, made to act as their documentation says.

Queries run on a real MariaDB behind it, so values are real. What is imitated is the frontend: its variables, its lack
of transactions and of a read-only mode, `query_timeout`, KILL, and the types that it puts on the wire.
"""

import asyncio
import logging
import re
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from threading import Event, Thread
from unittest import mock

import pymysql
from mysql_mimic import ColumnType, MysqlServer, ResultColumn, Session, packets
from mysql_mimic.charset import CharacterSet
from mysql_mimic.errors import MysqlError

from tests.support.database_servers import HOST, Server

_SHARED = {
    "query_timeout": "300",
    "time_zone": "Asia/Shanghai",
    "sql_select_limit": "",
    "sql_mode": "ONLY_FULL_GROUP_BY",
}
_OWN = {
    "starrocks": {"custom_query_id": "", "group_concat_max_len": "1024", "resource_group": ""},
    "doris": {"session_context": "", "check_overflow_for_decimal": "", "enable_strict_cast": "", "workload_group": ""},
}
_SET = re.compile(r"SET (?:SESSION )?(\w+) = '?(.*?)'?")
_VERSION_QUERIES = {"starrocks": "SELECT current_version()", "doris": "SELECT @@version_comment"}
_describe_column = packets.make_column_definition_41


@dataclass
class Frontend(Server):
    unknown_variables: set = field(default_factory=set)  # add to it to play an older version
    statements: list = field(default_factory=list)
    sessions: list = field(default_factory=list)


class _Session(Session):
    def __init__(self, frontend):
        super().__init__()
        self.frontend, self.engine = frontend, frontend.source["engine"]
        self.settings = _SHARED | _OWN[self.engine]
        self.running = self.backend_id = None
        frontend.sessions.append(self)

    async def handle_query(self, sql, attrs):
        self.frontend.statements.append(sql)
        if sql.upper().startswith(("SET NAMES", "SET AUTOCOMMIT")):
            return None
        if setting := _SET.fullmatch(sql):
            if setting[1] not in self.settings.keys() - self.frontend.unknown_variables:
                raise MysqlError(f"Unknown system variable '{setting[1]}'")
            self.settings[setting[1]] = setting[2]
            return None
        if sql.upper().startswith(("SET", "START", "BEGIN")):
            raise MysqlError("Getting syntax error")
        if sql == "SELECT @@sql_mode":
            return [(self.settings["sql_mode"],)], ["sql_mode"]
        if sql == _VERSION_QUERIES[self.engine]:
            return [(f"3.5.0 imitating {self.engine}",)], ["version"]
        if sql == "SHOW PROCESSLIST":
            live = [each for each in self.frontend.sessions if each._connection]
            return [(each.connection.connection_id, each.running) for each in live], ["Id", "Info"]
        if sql.startswith("KILL QUERY "):
            return self._kill(sql.removeprefix("KILL QUERY "))
        return await asyncio.to_thread(self._run, sql)

    def _kill(self, target):
        for each in self.frontend.sessions:
            tag = each.settings.get("custom_query_id") or each.settings.get("session_context", "")
            if each.running and target in (f"'{tag.removeprefix('trace_id:')}'", str(each.connection.connection_id)):
                self.frontend.execute(f"KILL QUERY {each.backend_id}")
                return
        raise MysqlError(f"Unknown query id: {target}")

    def _run(self, sql):
        with closing(self.frontend.connect()) as backend, backend.cursor() as cursor:
            backend.decoders, backend.use_unicode = {}, False
            cursor.execute(f"SET max_statement_time = {int(self.settings['query_timeout'])}")
            self.running, self.backend_id = sql, backend.thread_id()
            try:
                cursor.execute(sql)
            except pymysql.MySQLError as error:
                raise MysqlError(error.args[1]) from None
            finally:
                self.running = None
            return cursor.fetchall(), [self._column(each) for each in cursor._result.fields]

    def _column(self, described):
        # A column whose name starts with "large" plays a LARGEINT.
        code = ColumnType.STRING if described.name.startswith("large") else ColumnType(described.type_code)
        charset = (
            CharacterSet.binary if described.charsetnr == 63 and code != ColumnType.STRING else CharacterSet.utf8mb4
        )
        name = described.name + ("\0" if described.name.startswith("large") and self.engine == "starrocks" else "")
        column = ResultColumn(name, code, text_encoder=lambda _, value: value)
        column.character_set = charset
        return column


def _describe_with_length(*, name, **fields):
    """mysql-mimic gives every column one length, and StarRocks' LARGEINT is known by its own."""
    return _describe_column(name=name.rstrip("\0"), **fields, column_length=40 if name.endswith("\0") else 255)


@contextmanager
def frontend(engine, mariadb):
    logging.getLogger("mysql_mimic").setLevel(logging.CRITICAL)
    imitation = Frontend({"engine": engine, "host": HOST, "user": "reader"}, mariadb.connect)
    listening, done = Event(), Event()

    async def serve():
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # clients hang up on purpose
        server = MysqlServer(session_factory=lambda: _Session(imitation))
        await server.start_server(host=HOST, port=0)
        imitation.source["port"] = server.sockets()[0].getsockname()[1]
        listening.set()
        await asyncio.to_thread(done.wait)
        server.close()

    thread = Thread(target=asyncio.run, args=(serve(),), daemon=True)
    with mock.patch.object(packets, "make_column_definition_41", _describe_with_length):
        thread.start()
        try:
            assert listening.wait(10)
            yield imitation
        finally:
            done.set()
            thread.join()
