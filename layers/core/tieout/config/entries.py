"""Saved objects: a spec under its name, with the bookkeeping that goes with it."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from tieout.channels.destination import Destination
from tieout.checks.rule import Rule
from tieout.config.project import Section, Settings
from tieout.engines.source import Source
from tieout.jobs.job import Job
from tieout.people.rota import Rota
from tieout.people.user import User
from tieout.store.record import ALL_PROJECTS, Record

if TYPE_CHECKING:
    from tieout.store.reader import Key, Reader


class Confirmation(BaseModel):
    """Of an email address. A new nonce voids the links that were sent before."""

    nonce: str
    verified: bool = False


class Entry(Record):
    """Its `id` is its name."""

    spec: Any
    version: int = 1
    created_at: datetime
    updated_at: datetime
    updated_by: str
    confirmation: Confirmation | None = None

    @property
    def is_unverified(self) -> bool:
        return self.confirmation is not None and not self.confirmation.verified


class SourceEntry(Entry):
    kind = "source"
    spec: Source


class DestinationEntry(Entry):
    kind = "destination"
    spec: Destination


class UserEntry(Entry):
    kind = "user"
    spec: User


class RotaEntry(Entry):
    kind = "rota"
    spec: Rota


class JobEntry(Entry):
    kind = "job"
    spec: Job


class RuleEntry(Entry):
    kind = "rule"
    spec: Rule


class ProjectEntry(Entry):
    """Kept under ALL_PROJECTS, so that projects can be listed."""

    kind = "project"
    spec: Settings


ENTRY_TYPES: dict[Section, type[Entry]] = {
    "sources": SourceEntry,
    "destinations": DestinationEntry,
    "users": UserEntry,
    "on_call": RotaEntry,
    "jobs": JobEntry,
    "rules": RuleEntry,
}


def project_key(project: str) -> "Key":
    return ProjectEntry, ALL_PROJECTS, project


def settings_in(entry: ProjectEntry | None) -> Settings:
    return entry.spec if entry else Settings()


def load_settings(store: "Reader", project: str) -> Settings:
    return settings_in(store.get(ProjectEntry, ALL_PROJECTS, project))
