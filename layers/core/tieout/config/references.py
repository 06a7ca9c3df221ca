"""Which other objects an object names."""

from collections.abc import Iterator
from typing import NamedTuple

from tieout.checks.rule import SIDES, Rule
from tieout.config.problems import Path
from tieout.config.project import Section, Settings
from tieout.jobs.job import Job
from tieout.people.audience import Addressee
from tieout.people.rota import Rota


class Reference(NamedTuple):
    path: Path
    section: Section
    name: str


class Announcement(NamedTuple):
    """An alert policy or a job notification: some people, and perhaps a message for them."""

    path: Path
    to: list[Addressee]
    message: str | None


def announcements_in(spec: object) -> list[Announcement]:
    match spec:
        case Rule(alert=policy) if policy:
            return [Announcement(("alert",), policy.to, policy.message)]
        case Settings(default_alert=policy) if policy:
            return [Announcement(("default_alert",), policy.to, policy.message)]
        case Job(notifications=notifications):
            return [Announcement(("notifications", n), each.to, each.message) for n, each in enumerate(notifications)]
    return []


def references_in(spec: object) -> Iterator[Reference]:
    if isinstance(spec, Rule):
        yield from (Reference((side, "use"), "sources", spec.query(side).use) for side in SIDES)
        yield from (Reference(("trigger", "jobs", n), "jobs", job) for n, job in enumerate(spec.trigger.jobs))
    if isinstance(spec, Rota):
        yield from (Reference(("users", n), "users", user) for n, user in enumerate(spec.users))
        yield from (Reference(("overrides", n, "user"), "users", each.user) for n, each in enumerate(spec.overrides))
    for announcement in announcements_in(spec):
        for position, addressee in enumerate(announcement.to):
            path = (*announcement.path, "to", position)
            if addressee.destination:
                yield Reference(path, "destinations", addressee.destination)
            if addressee.user:
                yield Reference(path, "users", addressee.user)
            if addressee.on_call:
                yield Reference(path, "on_call", addressee.on_call)
