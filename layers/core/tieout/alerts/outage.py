"""A source's outage. Its rules' alerts derive their deliveries from one episode, so each recipient gets one."""

from datetime import datetime, timedelta

from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Record, Step

_EPISODE = timedelta(hours=1)
_LEAST_APART = timedelta(minutes=10)  # a source that flaps is told of this often at most
_AFTER_ITS_NOTICE = timedelta(minutes=2)


class Outage(Record):
    """Its id is the source's name. An episode may start in the future, and its notices then wait for that."""

    kind = "outage"
    since: datetime
    until: datetime
    acknowledged_until: datetime | None = None

    @property
    def episode(self) -> str:
        return derive_id(self.project, self.id, self.since.timestamp())

    def retained_from(self) -> datetime:
        return self.since


def current_outage(services: Services, project: str, source: str, now: datetime) -> Outage:
    def begin_episode_if_due(outage: Outage) -> Step[Outage] | None:
        if now < outage.until:
            return None
        outage.since = max(now, outage.since + _LEAST_APART)
        outage.until = outage.since + _EPISODE
        return Step(outage)

    blank = Outage(project=project, id=source, since=now - _LEAST_APART, until=now)
    return services.store.update(services.store.current(blank), begin_episode_if_due)


def end_outage(services: Services, project: str, source: str, episode: str, now: datetime) -> datetime:
    """The source has been read again, so its next failure is news. Returns when it may be called over."""
    outage = services.store.get(Outage, project, source)
    if outage is None or outage.episode != episode:
        return now
    over_at = now if outage.since <= now else outage.since + _AFTER_ITS_NOTICE

    def end(outage: Outage) -> Step[Outage] | None:
        if outage.episode != episode or outage.until <= over_at:
            return None
        outage.until, outage.acknowledged_until = over_at, None
        return Step(outage)

    services.store.update(outage, end)
    return over_at


def acknowledge_outage(services: Services, project: str, source: str, until: datetime) -> None:
    if outage := services.store.get(Outage, project, source):
        services.store.update(outage, lambda each: Step(each.model_copy(update={"acknowledged_until": until})))
