"""Owns a run's timer: compares once both sides are in, and is the watchdog until then."""

from base64 import b64decode
from contextlib import ExitStack
from io import BytesIO, TextIOWrapper
from tempfile import TemporaryFile
from typing import BinaryIO

from tieout.checks import lifecycle
from tieout.checks.compare import compare
from tieout.checks.reading import failed_to_read
from tieout.checks.report import Findings
from tieout.checks.rows import Manifest
from tieout.checks.rule import SIDES
from tieout.checks.run import Reading, Run
from tieout.runtime.messages import Wake
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger, measure
from tieout.store.bucket import differences_key


def advance_run(services: Services, wake: Wake) -> None:
    store = services.store
    if (run := store.resume(Run, wake)) is None:
        return
    logger.set_correlation_id(run.correlation_id)
    run = store.update(run, lambda run: lifecycle.watch(run, services.now()))
    if run.findings or not run.is_read:
        return
    # Rows in the item itself compare in a moment, so a first try at them saves the write that counts and leases it.
    is_first_try = run.comparing_since is None and services.now() < (run.timer().at or services.now())
    if not is_first_try or any(reading.rows_key for reading in run.readings.values()):
        began = services.now()
        run = store.update(run, lambda run: lifecycle.begin_comparing(run, began))
        if run.findings or run.comparing_since != began:
            return
    round, findings = run.round, _compare(services, run)
    store.update(run, lambda run: lifecycle.conclude(run, round, findings, services.now()))
    logger.info("run compared", project=run.project, run=run.id, status=findings.status)
    measure(f"Runs{findings.status.capitalize()}")


def _compare(services: Services, run: Run) -> Findings:
    if errors := {side: reading.error for side, reading in run.readings.items() if reading.error}:
        return failed_to_read(errors, run.rule)
    with ExitStack() as files:
        source, target = (_open_rows(services, run.readings[side], files) for side in SIDES)
        csv = TextIOWrapper(files.enter_context(TemporaryFile()), encoding="utf-8-sig", newline="", write_through=True)
        findings = compare(run.rule, source, target, run.zone, csv)
        if findings.status == "failed":
            services.bucket.upload(differences_key(run.project, run.id, run.round), csv.buffer)
        return findings


def _open_rows(services: Services, reading: Reading, files: ExitStack) -> tuple[Manifest, BinaryIO]:
    assert reading.manifest
    if reading.rows_key is None:
        return reading.manifest, BytesIO(b64decode(reading.inline_rows or ""))
    rows = files.enter_context(TemporaryFile())  # noqa: SIM115
    services.bucket.download(reading.rows_key, rows)
    return reading.manifest, rows
