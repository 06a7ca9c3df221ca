"""Confirming an email address. Until that is done, the address gets nothing else."""

from datetime import datetime

from tieout.channels.delivery import Delivery
from tieout.channels.destination import Email
from tieout.channels.notice import Action, Notice
from tieout.config.entries import Confirmation, DestinationEntry, Entry, UserEntry
from tieout.config.fields import Language
from tieout.people.address_book import contact_in
from tieout.people.user import User
from tieout.secrets.links import BadLinkError, Claim
from tieout.store.ids import random_id
from tieout.store.reader import Reader
from tieout.store.record import Step
from tieout.store.store import Store
from tieout.wording import speaker


def address_of(spec: object) -> str | None:
    return spec.address if isinstance(spec, Email) else spec.email if isinstance(spec, User) else None


def ask_to_confirm(entry: Entry, language: Language, now: datetime) -> Delivery:
    """Makes the entry unverified and voids its earlier links. Save the delivery together with it."""
    say, nonce = speaker(language), random_id()
    entry.confirmation = Confirmation(nonce=nonce)
    notice = Notice(
        type="address.confirm",
        language=language,
        tone="good",
        title=say("confirm_title"),
        facts=[("", say("confirm_text", name=entry.id)), (say("label_project"), entry.project)],
        action=Action(purpose="confirm", subject=f"{entry.kind}/{entry.id}", nonce=nonce),
    )
    contact = contact_in(entry, "email" if isinstance(entry, UserEntry) else None)
    assert contact
    return contact.delivery(entry.project, nonce, notice, now, nonce).record


def entry_to_confirm(store: Reader, claim: Claim) -> Entry:
    kind, _, name = claim.subject.partition("/")
    entry: Entry | None = store.get(UserEntry if kind == UserEntry.kind else DestinationEntry, claim.project, name)
    if entry is None or entry.confirmation != Confirmation(nonce=claim.nonce):
        raise BadLinkError("used")
    return entry


def confirm(store: Store, claim: Claim) -> None:
    def verify(entry: Entry) -> Step[Entry]:
        if entry.confirmation != Confirmation(nonce=claim.nonce):
            raise BadLinkError("used")
        entry.confirmation.verified = True
        return Step(entry)

    store.update(entry_to_confirm(store, claim), verify)
