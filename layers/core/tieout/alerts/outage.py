"""A source's outage. Its rules' alerts derive their deliveries from one episode, so each recipient gets one."""

from datetime import datetime, timedelta

from tieout.runtime.services import Services
from tieout.store.ids import derive_id
from tieout.store.record import Record, Step

_EPISODE = timedelta(hours=1)


class Outage(Record):
    """Its id is the source's name."""

    kind = "outage"
    since: datetime
    ended: bool = False
    acknowledged_until: datetime | None = None

    @property
    def episode(self) -> str:
        return derive_id(self.project, self.id, self.since.timestamp())

    def retained_from(self) -> datetime:
        return self.since


def current_outage(services: Services, project: str, source: str, now: datetime) -> Outage:
    def begin_episode_if_due(outage: Outage) -> Step[Outage] | None:
        if not outage.ended and now < outage.since + _EPISODE:
            return None
        outage.since, outage.ended = now, False
        return Step(outage)

    blank = Outage(project=project, id=source, since=now, ended=True)
    return services.store.update(services.store.current(blank), begin_episode_if_due)


def end_outage(services: Services, project: str, source: str, episode: str) -> None:
    """Once people hear that the source is back, its next failure is news again."""
    if (outage := services.store.get(Outage, project, source)) and outage.episode == episode and not outage.ended:
        ended = {"ended": True, "acknowledged_until": None}
        services.store.update(
            outage, lambda each: Step(each.model_copy(update=ended)) if each.episode == episode else None
        )


def acknowledge_outage(services: Services, project: str, source: str, until: datetime) -> None:
    if outage := services.store.get(Outage, project, source):
        services.store.update(outage, lambda each: Step(each.model_copy(update={"acknowledged_until": until})))
