"""Takes in what arrives on the buses, finds the job that it is about, and sets aside what cannot be used."""

import json
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from tieout.config.problems import InvalidInput
from tieout.jobs.adapters import BY_EVENT_SOURCE
from tieout.jobs.adapters.report import Report
from tieout.jobs.context import JobContext
from tieout.jobs.event import MAX_EVENT_BYTES, JobEvent
from tieout.jobs.job_step import ingest
from tieout.jobs.links import SeenJob, matches
from tieout.jobs.task_tokens import answer_waiters, refuse
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger, measure
from tieout.store.ids import derive_id
from tieout.store.record import ALL_PROJECTS, Listing, Record, Step

JOB_DETAIL_TYPE = "Job State Change"
_NOTE_AGAIN_AFTER = timedelta(hours=1)


class RejectedEvent(Record):
    """Kept under ALL_PROJECTS, since the project may be what is wrong. Its body is not kept: it may hold a token."""

    kind = "rejected_event"
    at: datetime
    source: str
    reason: str
    claimed: dict[str, str]  # its project, job and run id, as far as it gave them

    def listing(self) -> Listing:
        return Listing("", self.at)

    def retained_from(self) -> datetime:
        return self.at


def envelope_in(body: str) -> dict[str, Any] | None:
    """The EventBridge envelope, if the message is one. What is inside one is never taken for Tieout's own message."""
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(body), dict) and "detail-type" in document:
            return document
    return None


def on_bus_event(services: Services, envelope: dict[str, Any], queued_at: datetime) -> None:
    detail = envelope["detail"] if isinstance(envelope.get("detail"), dict) else {}
    received_at = queued_at
    # The envelope's time is in whole seconds. The queue's tells a rerun from an end in the same second.
    with suppress(KeyError, TypeError, ValueError):
        received_at = min(queued_at, datetime.fromisoformat(envelope["time"]) + timedelta(milliseconds=999))
    try:
        if envelope["detail-type"] == JOB_DETAIL_TYPE:
            _take_own_event(services, detail, received_at, str(envelope.get("id") or "")[:64])
        elif report := _adapt(envelope):
            take_report(services, report, received_at)
    except InvalidInput as error:
        refuse(services, detail.get("task_token"), str(error))
        claimed = {name: str(detail[name])[:200] for name in ("project", "job", "run_id") if name in detail}
        rejected = RejectedEvent(
            project=ALL_PROJECTS,
            id=derive_id(envelope),
            at=services.now(),
            source=str(envelope.get("source"))[:200],
            reason=str(error)[:2000],
            claimed=claimed,
        )
        services.store.create(Step(rejected))
        logger.warning("event set aside", event=rejected.id)
        measure("RejectedEvents")


def take_report(services: Services, report: Report, received_at: datetime, only_project: str | None = None) -> None:
    found = [match for name in report.names for match in matches(services.store, report.system, name)]
    jobs = dict.fromkeys((match.owner, match.job) for match in found if only_project in (None, match.owner))
    if not jobs and not report.adds_only:
        note_unknown_job(services, only_project or ALL_PROJECTS, report.system, report.names[0])
    flaws = None
    for project, job in jobs:
        event, flaws = _read({**report.fields, "job": job})
        ingest(JobContext.load(services, project, job), event, received_at, adds_only=report.adds_only)
    if flaws:
        raise flaws


def note_unknown_job(services: Services, project: str, system: str, name: str) -> None:
    now = services.now()
    seen = SeenJob(project=project, id=derive_id(system, name), system=system, name=name[:1024], seen_at=now)
    stored = services.store.get(SeenJob, project, seen.id)
    if stored is None or now - stored.seen_at >= _NOTE_AGAIN_AFTER:
        services.store.update(stored or seen, lambda _: Step(seen))


def _take_own_event(services: Services, detail: dict[str, Any], received_at: datetime, delivery: str) -> None:
    if len(json.dumps(detail, ensure_ascii=False).encode(errors="replace")) > MAX_EVENT_BYTES:
        raise InvalidInput.at(message="the event is larger than the limit of 256 KB")
    event, flaws = _read(detail)
    context = JobContext.load(services, event.project or "default", event.job)
    if context.exists:
        answer_waiters(services, ingest(context, event, received_at, delivery=delivery)[0])
    else:
        refuse(services, event.task_token, f"project {context.project} has no job named '{event.job}'")
        note_unknown_job(services, context.project, "event", event.job)
    if event.task_token:
        del detail["task_token"]  # it has been seen to, and must not be refused along with any flaw
    if flaws:
        raise flaws


def _read(fields: dict[str, Any]) -> tuple[JobEvent, InvalidInput | None]:
    """A flaw in a detail is reported, but must not cost the news that a job has failed."""
    try:
        return JobEvent.parse(fields), None
    except InvalidInput as flaws:
        return JobEvent.salvage(fields, flaws), flaws


def _adapt(envelope: dict[str, Any]) -> Report | None:
    if (adapter := BY_EVENT_SOURCE.get(str(envelope.get("source")))) is None:
        raise InvalidInput.at("source", message="is not a job system that Tieout knows")
    try:
        return adapter(envelope)
    except KeyError as error:
        raise InvalidInput.at("detail", str(error.args[0]), message="is required") from None
    except (TypeError, AttributeError):
        raise InvalidInput.at("detail", message="does not have the shape that this service documents") from None
