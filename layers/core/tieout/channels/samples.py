"""Notices with the documented test values, for test sends and for trying a template when it is saved."""

from dataclasses import dataclass
from datetime import datetime

from tieout.alerts.notices import RuleNotices
from tieout.channels.notice import Notice
from tieout.checks.period import DAY
from tieout.checks.report import Difference, Groups, RunReport
from tieout.config.project import Settings
from tieout.jobs.attempt import Attempt, End
from tieout.jobs.event import Records, Task
from tieout.jobs.job import Job, Notification
from tieout.jobs.notices import JobNotices
from tieout.people.address_book import Addressed
from tieout.wording import speaker

SAMPLE_ID = "00000"  # of the run that a test send's links lead to


@dataclass(frozen=True)
class Samples:
    project: str
    settings: Settings
    now: datetime

    def of_rule(self, name: str, message: str | None, owner: str | None = None) -> Notice:
        report = RunReport(
            id=SAMPLE_ID,
            rule=name,
            status="failed",
            business_time=self._yesterday,
            groups=Groups(total=3, matched=2, different=1),
            differences=[
                Difference(
                    kind="different",
                    key={"region": "east"},
                    metric="total",
                    source="10.00",
                    target="10.02",
                    diff="0.02",
                )
            ],
        )
        notices = RuleNotices(self.project, self.settings.language, report, owner, message, Addressed())
        return notices.failure(SAMPLE_ID).as_test()

    def of_job(self, name: str, job: Job, notification: Notification) -> Notice:
        say = speaker(self.settings.language)
        attempt = Attempt(
            number=1,
            end=End(status="succeeded", at=self.now),
            business_time=self._yesterday,
            records=Records(transferred=1000, skipped=0),
            tasks=[Task(name=task, status="succeeded") for task in say("sample_tasks").split(", ")],
        )
        notices = JobNotices(self.project, self.settings.language, name, job, SAMPLE_ID, attempt)
        notice = notices.ended(notification)
        notice.title = self._title(notices, notification) or notice.title
        notice.variables["JOB_ERROR"] = say("sample_error")
        return notice.as_test()

    def _title(self, notices: JobNotices, notification: Notification) -> str | None:
        """That of the real notice, where it would not contradict the test values."""
        match notification.when:
            case "elapsed":
                return notices.elapsed(notification).title
            case "quality_errors":
                return notices.quality_errors(notification, []).title
            case "schema_changed":
                return notices.schema_changed(notification, []).title
            case "missing":
                return notices.missing(notification, self.now.astimezone(self.settings.zone_of(notices.job))).title
        return None

    @property
    def _yesterday(self) -> datetime:
        return DAY.last_whole_before(self.now.astimezone(self.settings.zone_of()))
