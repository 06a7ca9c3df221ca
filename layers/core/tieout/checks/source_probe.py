"""A connection test or a preview, which the API asks of the query function: only that one is in the VPC."""

from pydantic import BaseModel

from tieout.checks.failure import CheckError
from tieout.config.entries import SourceEntry
from tieout.config.saved_source import open_source
from tieout.engines.probe import Preview, check_connection, preview
from tieout.runtime.services import Services


class Probe(BaseModel):
    project: str
    source: str
    sql: str | None = None


class ProbeAnswer(BaseModel):
    ok: bool
    error: str | None = None
    version: str | None = None
    preview: Preview | None = None


def answer_probe(services: Services, probe: Probe) -> ProbeAnswer:
    try:
        source = open_source(services, services.store.get(SourceEntry, probe.project, probe.source))
        if probe.sql is None:
            return ProbeAnswer(ok=True, version=check_connection(source))
        return ProbeAnswer(ok=True, preview=preview(source, probe.sql))
    except CheckError as error:
        return ProbeAnswer(ok=False, error=error.message)
