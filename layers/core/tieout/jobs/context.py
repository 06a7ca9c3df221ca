"""A saved job with its project's settings: what every job step starts from."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from tieout.channels.delivery import Delivery
from tieout.channels.notice import Notice
from tieout.config.entries import JobEntry, project_key, settings_in
from tieout.config.project import Settings
from tieout.jobs.attempt import Attempt
from tieout.jobs.job import Job, Notification
from tieout.jobs.notices import JobNotices, key_of
from tieout.people.address_book import AddressBook
from tieout.runtime.services import Services
from tieout.store.record import Step


@dataclass(frozen=True)
class JobContext:
    services: Services
    project: str
    name: str
    job: Job
    settings: Settings
    exists: bool

    @classmethod
    def load(cls, services: Services, project: str, name: str) -> "JobContext":
        """A job that has been deleted has no notifications, but its gates still get their answers."""
        entry, project_entry = services.store.get_together((JobEntry, project, name), project_key(project))
        return cls(
            services, project, name, entry.spec if entry else Job(), settings_in(project_entry), entry is not None
        )

    @property
    def zone(self) -> ZoneInfo:
        return self.settings.zone_of(self.job)

    @property
    def address_book(self) -> AddressBook:
        return AddressBook(self.services.store, self.project, self.settings)

    def notices(self, run_id: str, attempt: Attempt) -> JobNotices:
        local = attempt.business_time and attempt.business_time.astimezone(self.zone)
        shown = attempt.model_copy(update={"business_time": local})
        return JobNotices(self.project, self.settings.language, self.name, self.job, run_id, shown)

    def deliveries(
        self, notification: Notification, notice: Notice, occasion: str, correlation_id: str, now: datetime
    ) -> list[Step[Delivery]]:
        addressed = self.address_book.resolve(notification.to, now)
        notice.payload |= {"users": addressed.users, "on_call": addressed.on_call}
        occasion = f"{self.name}/{occasion}/{key_of(notification)}"
        return [contact.delivery(self.project, occasion, notice, now, correlation_id) for contact in addressed.contacts]
