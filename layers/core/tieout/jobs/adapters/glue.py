"""AWS Glue. It reports no start, so a job with an `elapsed` notification is also polled."""

from typing import Any

from tieout.jobs.adapters.report import Report

_STATUSES = {
    "STARTING": "started",
    "RUNNING": "started",
    "SUCCEEDED": "succeeded",
    "FAILED": "failed",
    "ERROR": "failed",
    "TIMEOUT": "timed_out",
    "EXPIRED": "timed_out",
    "STOPPED": "canceled",
}


def adapt(envelope: dict[str, Any]) -> Report | None:
    detail = envelope["detail"]
    if (status := _STATUSES.get(detail["state"])) is None:
        return None
    fields = {
        "run_id": detail["jobRunId"],
        "attempt": 1,  # a retry has a run id of its own
        "status": status,
        "time": detail.get("startedOn") if status == "started" else None,
        "error": detail.get("message") if status in ("failed", "timed_out") else None,
    }
    return Report("glue", [detail["jobName"]], fields)


def adapt_polled(job_name: str, job_run: dict[str, Any]) -> Report | None:
    """From one entry of GetJobRuns."""
    detail = {
        "jobName": job_name,
        "jobRunId": job_run["Id"],
        "state": job_run["JobRunState"],
        "startedOn": job_run.get("StartedOn"),
        "message": job_run.get("ErrorMessage"),
    }
    report = adapt({"detail": detail})
    if report and report.fields["status"] != "started":
        report.fields["time"] = job_run.get("CompletedOn")
    return report
