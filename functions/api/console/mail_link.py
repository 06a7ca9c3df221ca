"""Sign-in links by mail. Anyone can ask for one, so few are sent, and the asker learns nothing."""

from datetime import datetime, timedelta
from typing import get_args

from tieout.channels.notice import Action, Notice
from tieout.config.entries import UserEntry, load_settings
from tieout.people.address_book import contact_in
from tieout.runtime.services import Services
from tieout.store.ids import derive_id, random_id
from tieout.store.record import Record
from tieout.store.store import ConflictError

from ..access import Role
from .sessions import Holder, Invitation
from .speech import Speech

_MOST_WITHIN = {timedelta(minutes=1): 1, timedelta(hours=1): 4, timedelta(days=1): 12}
_ANSWER_AFTER = timedelta(seconds=1)  # or the time taken would tell who exists


class MailedLinks(Record):
    """When an address was last sent sign-in links."""

    kind = "mailed_links"
    times: list[datetime] = []

    def retained_from(self) -> datetime:
        return self.times[-1]

    def allows(self, now: datetime) -> bool:
        return all(sum(now - at < span for at in self.times) < most for span, most in _MOST_WITHIN.items())


def mail_link(services: Services, project: str, address: str, returns_to: str | None) -> None:
    answer_at = services.now() + _ANSWER_AFTER
    users = [
        user
        for user in services.store.all(UserEntry, project)
        if user.spec.role and not user.is_unverified and (user.spec.email or "").lower() == address.lower()
    ]
    if users:
        _invite(services, max(users, key=lambda user: get_args(Role).index(user.spec.role)), returns_to)
    services.sleep(max(0, (answer_at - services.now()).total_seconds()))


def _invite(services: Services, user: UserEntry, returns_to: str | None) -> None:
    now, project, nonce, contact = services.now(), user.project, random_id(), contact_in(user, "email")
    assert contact and user.confirmation and user.spec.email
    mailed = services.store.current(MailedLinks(project=project, id=derive_id(user.spec.email.lower())))
    if not mailed.allows(now):
        return
    mailed.times = [*mailed.times, now][-max(_MOST_WITHIN.values()) :]
    holder = Holder(id=user.id, project=project, address_nonce=user.confirmation.nonce)
    invitation = Invitation(project=project, id=nonce, holder=holder, created_at=now, returns_to=returns_to)
    language = load_settings(services.store, project).language
    say = Speech(language)
    notice = Notice(
        type="console.sign_in",
        language=language,
        tone="good",
        title=say("sign_in_title"),
        facts=[("", say("sign_in_mail")), (say("field_project"), project)],
        action=Action(purpose="sign-in", subject="", nonce=nonce),
    )
    try:
        services.store.transact(save=[mailed, invitation, contact.delivery(project, nonce, notice, now, nonce).record])
    except ConflictError:
        return  # a request at the same moment has sent one
