"""Trying a source or a query before a rule rests on it. Each answers within 20 seconds."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from tieout.engines.columns import Kind, cell_text, clip
from tieout.engines.connection import Terms
from tieout.engines.query import RunningQuery
from tieout.engines.registry import connection_class
from tieout.engines.source import Source

PREVIEW_ROWS = 10
_QUERY_SECONDS, _CONNECT_SECONDS = 10, 2


class PreviewColumn(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str
    kind: Kind


class Preview(BaseModel):
    model_config = ConfigDict(defer_build=True)

    columns: list[PreviewColumn]
    rows: list[list[str | None]]


def check_connection(source: Source) -> str:
    """Logs in and sets up a session as a run would. Returns the server's version, or raises CheckError."""
    rows = preview(source, connection_class(source.engine).dialect.version_query).rows
    return (rows[0][0] if rows else None) or "unknown"


def preview(source: Source, sql: str) -> Preview:
    """A query's columns and first rows. `sql` has its variables filled in. Raises CheckError."""
    now = datetime.now(ZoneInfo(source.timezone) if source.timezone else UTC)
    rows: list[tuple[bytes | None, ...]] = []
    with RunningQuery(source, sql, Terms(_QUERY_SECONDS, now, _CONNECT_SECONDS)) as query:
        for batch in query:
            rows += zip(*batch, strict=True)
            if len(rows) > PREVIEW_ROWS:
                break
        columns = [PreviewColumn(name=name, kind=kind) for name, kind in query.columns]
    shown = [[None if cell is None else clip(cell_text(cell)) for cell in row] for row in rows[:PREVIEW_ROWS]]
    return Preview(columns=columns, rows=shown)
