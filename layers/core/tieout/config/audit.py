"""Who changed what, and when. Entries are kept for good, and hold secrets only as placeholders."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from tieout.store.ids import random_id
from tieout.store.record import Listing, Record


class FieldChange(BaseModel):
    before: Any = None
    after: Any = None


class AuditEntry(Record):
    kind = "audit"

    at: datetime
    actor: str
    action: str
    section: str
    name: str
    changes: dict[str, FieldChange] = {}

    @classmethod
    def new(
        cls, project: str, at: datetime, actor: str, action: str, section: str, name: str, /, **changes: FieldChange
    ) -> "AuditEntry":
        return cls(
            project=project,
            id=random_id(),
            at=at,
            actor=actor,
            action=action,
            section=section,
            name=name,
            changes=changes,
        )

    def listing(self) -> Listing:
        return Listing("", self.at)
