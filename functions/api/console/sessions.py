"""Who is signed in. An invitation is behind each sign-in link, and is traded once for a session."""

import secrets
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from tieout.config.entries import Confirmation, UserEntry
from tieout.runtime.services import Services
from tieout.secrets.links import BadLinkError
from tieout.store.reader import Reader
from tieout.store.record import ALL_PROJECTS, Record
from tieout.store.store import ConflictError

from ..access import Principal, Token, id_of_secret

SESSION_LIFETIME = timedelta(days=7)


class Holder(BaseModel):
    """A token or a user. It is looked up at every request, so a session never outlasts the right behind it."""

    model_config = ConfigDict(defer_build=True)

    id: str
    project: str | None = None  # of a user
    address_nonce: str = ""  # it changes with the address or the role, and for a new user of the same name

    def principal(self, store: Reader) -> Principal | None:
        if self.project is None:
            token = store.get(Token, ALL_PROJECTS, self.id)
            return token.principal if token else None
        user = store.get(UserEntry, self.project, self.id)
        if user and user.spec.role and user.confirmation == Confirmation(nonce=self.address_nonce, verified=True):
            return Principal(user.id, self.project, user.spec.role)
        return None


class Invitation(Record):
    """Its id is its link's nonce."""

    kind = "invitation"
    holder: Holder
    created_at: datetime
    returns_to: str | None = None

    def retained_from(self) -> datetime:
        return self.created_at


class Note(NamedTuple):
    tone: Literal["good", "warning", "bad"]
    text: str


class Session(Record):
    """Its id is a hash of the cookie."""

    kind = "session"
    holder: Holder
    created_at: datetime
    notes: list[Note] = []  # for the next page

    def retained_from(self) -> datetime:
        return self.created_at + SESSION_LIFETIME


def open_invitation(services: Services, token: str) -> tuple[Invitation, Principal]:
    claim = services.links.read("sign-in", token)
    if (invitation := services.store.get(Invitation, claim.project, claim.nonce)) is None:
        raise BadLinkError("used")
    if (principal := invitation.holder.principal(services.store)) is None:
        raise BadLinkError("invalid")
    return invitation, principal


def start_session(services: Services, invitation: Invitation) -> str:
    """Uses the invitation up, and returns the cookie."""
    cookie = secrets.token_hex(32)
    session = Session(
        project=ALL_PROJECTS, id=id_of_secret(cookie), holder=invitation.holder, created_at=services.now()
    )
    try:
        services.store.transact(save=[session], delete=[invitation])
    except ConflictError:
        raise BadLinkError("used") from None
    return cookie


def find_session(services: Services, cookie: str) -> tuple[Session, Principal] | None:
    session = services.store.get(Session, ALL_PROJECTS, id_of_secret(cookie)) if cookie else None
    if session is None or services.now() - session.created_at >= SESSION_LIFETIME:
        return None
    principal = session.holder.principal(services.store)
    return (session, principal) if principal else None


def end_session(services: Services, session: Session) -> None:
    # By its key alone, so that another tab's note cannot make it fail.
    services.store.transact(delete=[Session(**dict(session))])
