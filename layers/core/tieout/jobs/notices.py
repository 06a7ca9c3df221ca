"""Which of a job's notifications an attempt calls for, and their words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tieout.channels.notice import Notice, Tone, Value, console_path, spell_time
from tieout.config.fields import Language
from tieout.jobs.attempt import Attempt
from tieout.jobs.event import SchemaChange
from tieout.jobs.job import Job, Notification
from tieout.store.ids import derive_id
from tieout.wording import Say, speaker

_NAMES_SHOWN = 5
_CHANGES_SHOWN = 50
_TONES: dict[str, Tone] = {"succeeded": "good", "failed": "bad", "timed_out": "bad"}


def key_of(notification: Notification) -> str:
    """Stays the same when other notifications are added or moved."""
    return derive_id(notification.model_dump_json(exclude_defaults=True))[:12]


def record_count(attempt: Attempt, which: str) -> int | None:
    """The job's own count, or else the sum of its tasks'. A missing count is not 0."""
    if (own := getattr(attempt.records, which)) is not None:
        return int(own)
    counts = [count for task in attempt.tasks if task.records and (count := getattr(task.records, which)) is not None]
    return sum(counts) if counts else None


@dataclass(frozen=True)
class JobNotices:
    project: str
    language: Language
    name: str
    job: Job
    run_id: str
    attempt: Attempt

    @property
    def _say(self) -> Say:
        return speaker(self.language)

    def called_for(self, *, will_retry: bool = False) -> Iterator[tuple[Notification, Notice]]:
        """Those that follow from how the attempt ended."""
        attempt = self.attempt
        if attempt.end is None:
            return
        failed_rules = [
            check.rule for check in attempt.checks or [] if not check.strong and check.state in ("failed", "error")
        ]
        for each in self.job.notifications:
            is_failure = each.when == "failed" and attempt.end.status in ("failed", "timed_out") and not will_retry
            if each.when == "finished" or is_failure:
                yield each, self.ended(each)
            elif each.when == "records" and self._is_past_limit(each):
                yield each, self.records(each)
            elif each.when == "quality_errors" and attempt.succeeded and (attempt.quality_errors or failed_rules):
                yield each, self.quality_errors(each, failed_rules)

    def ended(self, notification: Notification) -> Notice:
        status = self.attempt.end.status if self.attempt.end else "succeeded"
        return self._notice(notification, _TONES.get(status, "warning"), self._say(f"job_{status}", job=self.name))

    def records(self, notification: Notification) -> Notice:
        which = notification.count or "transferred"
        count = record_count(self.attempt, which) or 0
        above = notification.below is None or (notification.above is not None and count > notification.above)
        side, limit = ("above", notification.above) if above else ("below", notification.below)
        title = self._say(
            f"job_records_{side}", job=self.name, label=self._say(f"label_{which}"), count=count, limit=limit
        )
        return self._notice(notification, "warning", title)

    def elapsed(self, notification: Notification) -> Notice:
        return self._notice(
            notification, "warning", self._say("job_elapsed", job=self.name, minutes=notification.minutes)
        )

    def quality_errors(self, notification: Notification, failed_rules: list[str]) -> Notice:
        notice = self._notice(notification, "warning", self._say("job_quality_errors", job=self.name))
        found = {
            "label_quality_errors": str(self.attempt.quality_errors or ""),
            "label_failed_rules": ", ".join(failed_rules[:20]),
        }
        notice.facts[1:1] = [(self._say(label), text) for label, text in found.items() if text]
        notice.payload |= {"quality_errors": self.attempt.quality_errors, "failed_rules": failed_rules}
        return notice

    def schema_changed(self, notification: Notification, changes: list[SchemaChange]) -> Notice:
        notice = self._notice(notification, "warning", self._say("job_schema_changed", job=self.name))
        notice.details = [f"{each.column}: {each.change}" for each in changes[:_CHANGES_SHOWN]]
        notice.omitted = len(changes[_CHANGES_SHOWN:])
        notice.payload["schema_changes"] = [each.model_dump() for each in changes]
        return notice

    def missing(self, notification: Notification, deadline: datetime) -> Notice:
        notice = self._notice(
            notification, "bad", self._say("job_missing", job=self.name, deadline=f"{deadline:%Y-%m-%d %H:%M %Z}")
        )
        notice.variables["JOB_STATUS"] = notice.payload["status"] = "missing"
        notice.payload["deadline"] = deadline.isoformat()
        return notice

    def _is_past_limit(self, notification: Notification) -> bool:
        count = record_count(self.attempt, notification.count or "transferred")
        above, below = notification.above, notification.below
        return count is not None and ((above is not None and count > above) or (below is not None and count < below))

    def _notice(self, notification: Notification, tone: Tone, title: str) -> Notice:
        attempt, variables = self.attempt, self._variables()
        counts = {which: record_count(attempt, which) for which in ("transferred", "skipped")}
        facts = {
            "label_run": self.run_id + (f" (#{attempt.number})" if attempt.number > 1 else ""),
            "label_error": attempt.error,
            "label_business_time": attempt.business_time and spell_time(attempt.business_time),
            "label_failed_tasks": variables["ERROR_TASK_COUNT"] and variables["ERROR_TASK_NAMES"],
            **{f"label_{which}": f"{count:,}" for which, count in counts.items() if count is not None},
            "label_project": self.project,
        }
        payload: dict[str, Any] = {
            "job": self.name,
            "kind": self.job.kind,
            "run_id": self.run_id,
            "attempt": attempt.number,
            "status": attempt.end.status if attempt.end else "running",
            "business_time": variables["BUSINESS_TIME"] or None,
            "error": attempt.error,
            "records": counts,
        }
        page = ("runs", self.run_id) if self.run_id else ()
        return Notice(
            type=f"job.{notification.when}",
            language=self.language,
            tone=tone,
            title=title,
            facts=[(self._say(label), str(value)) for label, value in facts.items() if value],
            url=attempt.url or console_path(self.project, "jobs", self.name, *page),
            message=notification.message,
            variables=variables,
            payload=payload,
            burst=derive_id(self.name, key_of(notification), tone),  # a failure is never buried among successes
        )

    def _variables(self) -> dict[str, Value]:
        attempt = self.attempt
        status = attempt.end.status.replace("timed_out", "failed") if attempt.end else "running"
        variables: dict[str, Value] = {
            "JOB_ID": self.run_id,
            "JOB_NAME": self.name,
            "JOB_STATUS": "error" if status == "failed" and self.job.kind == "workflow" else status,
            "JOB_URL": None,  # filled in when the notice is sent
            "JOB_ERROR": attempt.error or "",
            "TRANSFERRED_RECORD_COUNT": record_count(attempt, "transferred"),
            "SKIPPED_RECORD_COUNT": record_count(attempt, "skipped"),
            "BUSINESS_TIME": attempt.business_time.isoformat() if attempt.business_time else "",
            "ALL_TASK_COUNT": len(attempt.tasks),
        }
        for prefix, statuses in (
            ("ALREADY_COMPLETED", ("succeeded", "failed", "timed_out", "canceled", "skipped")),
            ("SUCCEEDED", ("succeeded",)),
            ("ERROR", ("failed", "timed_out")),
            ("CANCELED", ("canceled",)),
        ):
            names = [task.name for task in attempt.tasks if task.status in statuses]
            variables[f"{prefix}_TASK_COUNT"] = len(names)
            variables[f"{prefix}_TASK_NAMES"] = ", ".join(names[:_NAMES_SHOWN]) or self._say("none")
        return variables
