"""AWS Batch."""

from typing import Any

from tieout.jobs.adapters.report import Report

_STATUSES = {"RUNNING": "started", "SUCCEEDED": "succeeded", "FAILED": "failed"}


def adapt(envelope: dict[str, Any]) -> Report | None:
    detail = envelope["detail"]
    is_child = "index" in (detail.get("arrayProperties") or {}) or "#" in detail["jobId"]
    if (status := _STATUSES.get(detail["status"])) is None or is_child:
        return None
    reason = detail.get("statusReason") or ""
    # Batch reports all three of these as FAILED.
    if status == "failed" and (detail.get("isCancelled") or detail.get("isTerminated")):
        status = "canceled"
    elif status == "failed" and "duration exceeded timeout" in reason:
        status = "timed_out"
    fields = {
        "run_id": detail["jobId"],
        "attempt": 1,  # its own retries end in one SUCCEEDED or FAILED
        "status": status,
        "time": detail.get("startedAt" if status == "started" else "stoppedAt"),
        "business_time": (detail.get("parameters") or {}).get("business_time"),
        "error": reason if status in ("failed", "timed_out") else None,
    }
    return Report("batch", [detail["jobName"]], fields)
