"""Runs one side's query, and commits what it read."""

from base64 import b64encode
from tempfile import TemporaryFile

from tieout.checks import lifecycle
from tieout.checks.failure import CheckError
from tieout.checks.reading import read_side
from tieout.checks.rule import Side
from tieout.checks.run import Reading, Run
from tieout.config.entries import SourceEntry
from tieout.config.saved_source import open_source
from tieout.engines.source import Source
from tieout.runtime.messages import ReadSide
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger
from tieout.store.bucket import rows_key
from tieout.store.ids import random_id

_LARGEST_INLINE = 16 * 1024  # two sides of this, in Base64, leave a run's item under the size that goes to S3


def read_one_side(services: Services, message: ReadSide) -> None:
    run, source = services.store.get_together(
        (Run, message.project, message.run), (SourceEntry, message.project, message.use)
    )
    if run is None:
        return
    logger.set_correlation_id(run.correlation_id)
    run = services.store.update(run, lambda run: lifecycle.begin_reading(run, message, services.now()))
    if not lifecycle.awaits(run, message):
        return
    try:
        reading = _read(services, run, message.side, open_source(services, source))
    except CheckError as error:
        reading = Reading(error=error.message, cause=error.cause)
    services.store.update(run, lambda run: lifecycle.finish_reading(run, message, reading, services.now()))
    logger.info("side read", project=run.project, run=run.id, side=message.side, cause=reading.cause)


def _read(services: Services, run: Run, side: Side, source: Source) -> Reading:
    with TemporaryFile() as rows:
        manifest = read_side(run.rule, side, source, run.local_business_time, rows)
        rows.seek(0)
        if len(head := rows.read(_LARGEST_INLINE + 1)) <= _LARGEST_INLINE:
            return Reading(manifest=manifest, inline_rows=b64encode(head).decode())
        # Its own key, so that a second execution can never mix its rows with these.
        key = rows_key(run.project, run.id, side, random_id())
        services.bucket.upload(key, rows)
        return Reading(manifest=manifest, rows_key=key)
