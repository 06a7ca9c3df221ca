"""Asks a source for its tables and their columns. Each function raises CheckError."""

from datetime import UTC, datetime
from itertools import takewhile

from tieout.engines.catalog import Catalog, Role
from tieout.engines.columns import cell_text
from tieout.engines.connection import Terms
from tieout.engines.query import RunningQuery
from tieout.engines.registry import connection_class
from tieout.engines.source import Source

_QUERY_SECONDS = 120


def catalog_of(source: Source) -> Catalog:
    return connection_class(source.engine).catalog


def tables_of(source: Source) -> dict[str, Role]:
    catalog = catalog_of(source)
    return dict(map(catalog.read_table, _ask(source, catalog.tables_query)))


def columns_of(source: Source, table: str) -> dict[str, str]:
    """Each column's type, in the engine's words."""
    rows = _ask(source, catalog_of(source).describe(table))
    # After the columns, Hive repeats those that partition the table, under a heading.
    columns = takewhile(lambda row: row[1] or (row[0] and not row[0].startswith("# Partition")), rows)
    return {name: type_name for name, type_name, *_ in columns}


def _ask(source: Source, sql: str) -> list[list[str]]:
    with RunningQuery(source, sql, Terms(_QUERY_SECONDS, datetime.now(UTC)), is_own=True) as query:
        return [[cell_text(cell or b"") for cell in row] for batch in query for row in zip(*batch, strict=True)]
