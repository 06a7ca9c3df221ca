"""Turns an audience into the recipients that it means right now, and addresses deliveries to them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from tieout.channels.delivery import AlertMark, Delivery, lane_of
from tieout.channels.destination import DESTINATION_TYPES, Destination, Email, Http
from tieout.channels.notice import Notice
from tieout.config.entries import DestinationEntry, Entry, RotaEntry, UserEntry
from tieout.config.project import Settings
from tieout.people.audience import DEFAULT_VIA, Addressee
from tieout.people.recipient import Recipient
from tieout.people.user import Via
from tieout.store.ids import derive_id
from tieout.store.reader import Reader
from tieout.store.record import Step

_AWS_CANNOT_CALL = ("+86",)


@dataclass(frozen=True)
class Contact:
    recipient: Recipient
    destination: Destination
    unverified: bool = False
    rings_through_feishu: bool = False

    @classmethod
    def lacking(cls, user: str, via: Via) -> "Contact":
        """Its delivery fails where all can see, and can be sent again once the user has that contact."""
        return cls(Recipient(name=user, via=via), DESTINATION_TYPES[via].model_construct(type=via), unverified=True)

    def delivery(
        self,
        project: str,
        occasion: str,
        notice: Notice,
        now: datetime,
        correlation_id: str,
        *,
        urgent: bool = False,
        mark: AlertMark | None = None,
        not_before: datetime | None = None,
    ) -> Step[Delivery]:
        """The same occasion and recipient give the same delivery, which is made once."""
        delivery_id = derive_id(project, occasion, self.recipient.name, self.recipient.via)
        is_webhook = isinstance(self.destination, Http) and not self.destination.is_chat
        buzz: Literal["app", "phone"] | None = "phone" if self.rings_through_feishu else "app" if urgent else None
        delivery = Delivery(
            project=project,
            id=delivery_id,
            recipient=self.recipient,
            channel=self.destination.type,
            # One alert's notices share a lane, so that its recovery cannot pass them.
            lane=lane_of(project, self.recipient, self.destination, notice.incident or delivery_id),
            notice=notice.model_copy(update={"burst": None} if is_webhook else {"payload": {}}),
            buzz=buzz,
            mark=mark,
            correlation_id=correlation_id,
            created_at=now,
            next_attempt_at=not_before or now,
        )
        return Step(delivery, wake_now=delivery.is_due(now))


@dataclass
class Addressed:
    contacts: list[Contact] = field(default_factory=list)
    users: list[str] = field(default_factory=list)
    on_call: dict[str, str] = field(default_factory=dict)  # by rota


def contact_in(entry: Entry, via: Via | None = None) -> Contact | None:
    destination = entry.spec.contact(via) if via else entry.spec
    if destination is None:
        return None
    return Contact(
        Recipient(name=entry.id, via=via), destination, isinstance(destination, Email) and entry.is_unverified
    )


def look_up(store: Reader, project: str, recipient: Recipient) -> Contact | None:
    entry = store.get(UserEntry if recipient.via else DestinationEntry, project, recipient.name)
    return contact_in(entry, recipient.via) if entry else None


class AddressBook:
    def __init__(self, store: Reader, project: str, settings: Settings) -> None:
        self._store, self._project, self._settings = store, project, settings

    def resolve(self, audience: list[Addressee], now: datetime, owner: str | None = None) -> Addressed:
        """The owner stands in when nobody can be reached, and for a user or rota that cannot."""
        addressed, found, reached = Addressed(), [], []
        destinations = self._store.get_many(
            DestinationEntry, self._project, filter(None, (a.destination for a in audience))
        )
        for addressee in audience:
            if addressee.destination:
                entry = destinations.get(addressee.destination)
                found += [contact] if entry and (contact := contact_in(entry)) else []
                continue
            user = addressee.user or self._on_call(addressee.on_call or "", now, addressed)
            contacts = self._contacts_of(
                self._store.get(UserEntry, self._project, user) if user else None, addressee.via
            )
            addressed.users += [user] if user and user not in addressed.users else []
            reached.append(any(not contact.unverified for contact in contacts))
            found += contacts or [Contact.lacking(user or addressee.on_call or "", (addressee.via or DEFAULT_VIA)[0])]
        if owner and not (all(reached) and any(not contact.unverified for contact in found)):
            found += self._contacts_of(self._user_known_as(owner), [*DEFAULT_VIA, "sms"])
        # Where a recipient comes twice, the entry that rings is the one to keep.
        ranked = sorted(found, key=lambda contact: contact.rings_through_feishu)
        addressed.contacts = list({contact.recipient: contact for contact in ranked}.values())
        return addressed

    def _on_call(self, rota: str, now: datetime, addressed: Addressed) -> str | None:
        if entry := self._store.get(RotaEntry, self._project, rota):
            addressed.on_call[rota] = next(entry.spec.shifts(now, self._settings.zone_of())).user
        return addressed.on_call.get(rota)

    def _user_known_as(self, owner: str) -> UserEntry | None:
        return self._store.get(UserEntry, self._project, owner) or next(
            (user for user in self._store.all(UserEntry, self._project) if user.spec.email == owner), None
        )

    def _contacts_of(self, user: UserEntry | None, via: list[Via]) -> list[Contact]:
        if not user:
            return []
        ways = [way for way in via or DEFAULT_VIA if way != "feishu" or self._settings.feishu_app]
        contacts = [contact for way in ways if (contact := contact_in(user, way))]
        if "voice" in ways and self._settings.feishu_app and (feishu := contact_in(user, "feishu")):
            rings = (user.spec.phone or "").startswith(_AWS_CANNOT_CALL)
            contacts = [contact for contact in contacts if not (rings and contact.recipient.via == "voice")]
            contacts.append(Contact(feishu.recipient, feishu.destination, rings_through_feishu=rings))
        return contacts
