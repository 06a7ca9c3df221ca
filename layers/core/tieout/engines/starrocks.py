"""StarRocks."""

from typing import Any

from pymysql.constants import FIELD_TYPE

from tieout.engines.columns import Kind, Respell
from tieout.engines.frontend import FrontendConnection, frontend_dialect

_LARGEINT_LENGTH = 40  # no text column has this length: theirs count three bytes a character


class StarRocksConnection(FrontendConnection):
    dialect = frontend_dialect("SELECT current_version()", "custom_query_id")

    def make_strict(self) -> None:
        modes = [mode for mode in str(self.ask("SELECT @@sql_mode")[0][0] or "").split(",") if mode]
        for mode in ("ERROR_IF_OVERFLOW", "ALLOW_THROW_EXCEPTION"):
            if self.set_if_known("sql_mode", ",".join([*modes, mode])):
                modes.append(mode)

    def tag_next_query(self, tag: str) -> bool:
        return self.set_if_known("custom_query_id", tag)

    def kind_of(self, field: Any) -> tuple[Kind, Respell | None]:
        if field.type_code == FIELD_TYPE.STRING and field.length == _LARGEINT_LENGTH:
            return "integer", None
        return super().kind_of(field)
