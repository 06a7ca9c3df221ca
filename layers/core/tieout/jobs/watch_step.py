"""A job's own timer: its `missing` deadlines, and asking Glue what is running."""

from datetime import datetime

from botocore.exceptions import ClientError

from tieout.jobs.adapters.glue import adapt_polled
from tieout.jobs.context import JobContext
from tieout.jobs.event import JobEvent
from tieout.jobs.job_run import JobRun
from tieout.jobs.job_step import ingest
from tieout.jobs.watch import JobWatch, check_deadlines
from tieout.runtime.messages import Wake
from tieout.runtime.services import Services
from tieout.runtime.telemetry import logger

_RUNS_POLLED = 25


def on_watch_timer(services: Services, wake: Wake) -> None:
    watch, now = services.store.resume(JobWatch, wake), services.now()
    if watch is None or (due := watch.timer().at) is None or due > now:
        return
    context = JobContext.load(services, wake.project, wake.id)
    if services.store.update(watch, lambda watch: check_deadlines(context, watch, now)).poll_at:
        _poll_glue(context, now)


def _poll_glue(context: JobContext, now: datetime) -> None:
    services, name = context.services, context.job.external_names()["glue"]
    try:
        listed = services.client("glue").get_job_runs(JobName=name, MaxResults=_RUNS_POLLED)["JobRuns"]
    except ClientError as error:
        logger.warning(
            "Glue would not list the job's runs", project=context.project, code=error.response["Error"]["Code"]
        )
        return
    events = [
        JobEvent.parse({**report.fields, "job": context.name})
        for each in listed
        if (report := adapt_polled(name, each))
    ]
    ids = [JobRun.id_of(context.project, context.name, event.run_id) for event in events]
    known = services.store.get_many(JobRun, context.project, ids)
    for run_id, event in zip(ids, events, strict=True):
        attempt = known[run_id].attempt() if run_id in known else None
        # An end counts only for a run that was seen to start: it makes up for a lost event, and replays no history.
        if (attempt is None) if event.status == "started" else (attempt is not None and attempt.end is None):
            ingest(context, event, now)
