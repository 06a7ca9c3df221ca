"""Turns what an alert has decided to tell into a delivery for each recipient."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from tieout.alerts.decide import Telling
from tieout.alerts.events import name_recipients
from tieout.alerts.notices import RuleNotices
from tieout.alerts.outage import current_outage, end_outage
from tieout.alerts.policy import AlertPolicy
from tieout.alerts.state import Alert, Told
from tieout.channels.delivery import AlertMark, Delivery
from tieout.checks.run import Run
from tieout.config.project import Settings
from tieout.people.address_book import AddressBook, Addressed, look_up
from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Step


@dataclass(frozen=True)
class Announcer:
    services: Services
    settings: Settings
    policy: AlertPolicy
    owner: str | None
    now: datetime

    def announce_failure(self, alert: Alert, telling: Telling, run: Run) -> Iterator[Step[Delivery]]:
        """Also notes on the alert who was told, since they are the ones to hear of its recovery."""
        addressed = self._audience(run)
        failures, repeat = telling.failures, telling.kind == "repeat"
        sources = {failure.source_down for failure in failures.listed}
        source = sources.pop() if len(sources) == 1 else None
        occasion, incident, episode, audible = f"{alert.id}/{telling.number}", alert.of_rule, None, self.now
        if source:
            outage = current_outage(self.services, run.project, source, self.now)
            if repeat and outage.acknowledged_until and self.now < outage.acknowledged_until:
                return
            audible = max(self.now, outage.since)
            turn = (audible - outage.since) // timedelta(minutes=self.policy.every_minutes) if repeat else 0
            occasion, incident, episode = f"{outage.episode}/{turn}", derive_id(run.project, source), outage.episode
        notice = self._notices(run, addressed).failure(
            alert.id,
            [failure.business_time for failure in (*failures.listed, *alert.failing.listed)],
            max(failures.unlisted, alert.failing.unlisted),
            repeat=repeat,
            recovered_since=not alert.failing,
            source_down=source,
        )
        notice.incident = incident
        name_recipients(alert, [str(contact.recipient) for contact in addressed.contacts])
        mark = AlertMark(alerts=alert.of_rule, epoch=telling.epoch)
        for contact in addressed.contacts:
            others = [told for told in alert.told if (told.recipient, told.source) != (contact.recipient, source)]
            alert.told = [*others, Told(recipient=contact.recipient, source=source, outage=episode)]
            yield contact.delivery(
                run.project,
                occasion,
                notice,
                self.now,
                run.correlation_id,
                urgent=self.policy.urgent,
                mark=mark,
                not_before=audible,
            )

    def announce_recovery(self, alert: Alert, telling: Telling, run: Run) -> Iterator[Step[Delivery]]:
        notices = self._notices(run, self._audience(run))
        everyone_told, alert.told = alert.told, []
        for told in everyone_told:
            # Nobody wants a phone call to say that all is well.
            by_text = (
                told.recipient.model_copy(update={"via": "sms"}) if told.recipient.via == "voice" else told.recipient
            )
            if (contact := look_up(self.services.store, run.project, by_text)) is None:
                continue
            notice = notices.recovery(alert.id, source_back=told.source)
            if told.source and told.outage:
                notice.incident, occasion, mark = derive_id(run.project, told.source), f"{told.outage}/recovered", None
                audible = end_outage(self.services, run.project, told.source, told.outage, self.now)
            else:
                notice.incident, occasion, audible = alert.of_rule, f"{alert.id}/{telling.number}", self.now
                mark = AlertMark(alerts=alert.of_rule, epoch=telling.epoch)
            yield contact.delivery(
                run.project, occasion, notice, self.now, run.correlation_id, mark=mark, not_before=audible
            )

    def _audience(self, run: Run) -> Addressed:
        return AddressBook(self.services.store, run.project, self.settings).resolve(
            self.policy.to, self.now, self.owner
        )

    def _notices(self, run: Run, addressed: Addressed) -> RuleNotices:
        return RuleNotices(
            run.project, self.settings.language, run.report(), self.owner, self.policy.message, addressed
        )
