"""Acknowledging with a signed link, from its page or from a Feishu card. A link's nonce is its delivery's id."""

from tieout.alerts.alert_step import AlertOverError, acknowledge, check_acknowledgeable
from tieout.alerts.durations import MOST_MINUTES
from tieout.alerts.events import Acknowledged
from tieout.alerts.state import RuleAlerts, find_alert
from tieout.channels.delivery import Delivery
from tieout.config.problems import InvalidInput
from tieout.config.project import Settings
from tieout.runtime.services import Services
from tieout.secrets.links import Claim
from tieout.wording import speaker


def alert_behind(services: Services, claim: Claim) -> RuleAlerts:
    """Raises AlertOverError, or BadLinkError for a link that has been used."""
    if (state := find_alert(services.store, claim.project, claim.subject)) is None:
        raise AlertOverError
    check_acknowledgeable(state, claim.subject, claim.nonce)
    return state


def acknowledge_by_link(
    services: Services, claim: Claim, settings: Settings, minutes: object, who: str | None = None
) -> str:
    """Returns a sentence that says who did it, and until when. Unless told, it is whoever the link was sent to."""
    if not (str(minutes).isdecimal() and 1 <= int(str(minutes)) <= MOST_MINUTES):
        raise InvalidInput.at("minutes", message=f"must be a whole number from 1 to {MOST_MINUTES}")
    if who is None:
        delivery = services.store.get(Delivery, claim.project, claim.nonce)
        who = str(delivery.recipient) if delivery else "a link"
    state = acknowledge(services, claim.project, claim.subject, Acknowledged(who, int(str(minutes)), claim.nonce))
    if state is None or state.acknowledgement is None:
        raise AlertOverError
    until = state.acknowledgement.until.astimezone(settings.zone_of())
    return speaker(settings.language)("acknowledged_by", who=who, until=f"{until:%Y-%m-%d %H:%M %Z}")
