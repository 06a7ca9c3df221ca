"""The pages behind acknowledge and confirmation links. Mail scanners follow links, so only a POST acts."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from aws_lambda_powertools.event_handler import Response
from jinja2 import Environment, Template

from tieout.alerts.ack_link import acknowledge_by_link, alert_behind
from tieout.alerts.alert_step import AlertOverError
from tieout.alerts.durations import PAGE_MINUTES, spell_duration
from tieout.channels.confirmation import address_of, confirm, entry_to_confirm
from tieout.config.entries import load_settings
from tieout.config.project import Settings
from tieout.secrets.links import BadLinkError, Claim, Purpose
from tieout.wording import speaker

from .app import Endpoint, Request, endpoint
from .request_body import body_bytes

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"
    ),
    "referrer-policy": "no-referrer",  # the address is the secret
    "x-content-type-options": "nosniff",
}
BAD_LINK_STATUSES = {"invalid": 403, "expired": 410, "used": 410}
_DEFAULT_MINUTES = 60

LinkPage = Callable[[Request, Claim, Settings], dict[str, Any]]


@cache
def _template() -> Template:
    return Environment(autoescape=True).from_string(
        Path(__file__).with_name("templates").joinpath("link.html").read_text("utf-8")
    )


def link_page(method: str, purpose: Purpose) -> Callable[[LinkPage], Endpoint]:
    def register(page: LinkPage) -> Endpoint:
        @endpoint(method, f"/{purpose}/{{token}}")
        def handle(request: Request) -> Response[Any]:
            settings, status = Settings(), 200
            try:
                claim = request.services.links.read(purpose, request.path["token"])
                settings = load_settings(request.services.store, claim.project)
                content = page(request, claim, settings)
            except BadLinkError as error:
                status = BAD_LINK_STATUSES[error.reason]
                content = {"title": speaker(settings.language)(f"link_{error.reason}")}
            except AlertOverError:
                status, content = 409, {"title": speaker(settings.language)("alert_over")}
            html = _template().render(language=settings.language, **content)
            return Response(status, "text/html; charset=utf-8", html, dict(_HEADERS))

        return handle

    return register


@link_page("GET", "ack")
def offer_to_acknowledge(request: Request, claim: Claim, settings: Settings) -> dict[str, Any]:
    say, state = speaker(settings.language), alert_behind(request.services, claim)
    return {
        "title": say("ack_title", rule=state.rule),
        "text": say("ack_text"),
        "choice_label": say("ack_duration"),
        "choices": [(minutes, spell_duration(minutes, say), minutes == _DEFAULT_MINUTES) for minutes in PAGE_MINUTES],
        "button": say("link_ack"),
    }


@link_page("POST", "ack")
def acknowledge(request: Request, claim: Claim, settings: Settings) -> dict[str, Any]:
    minutes = dict(parse_qsl(body_bytes(request.event, 4096).decode(errors="replace"))).get("minutes", _DEFAULT_MINUTES)
    return {"title": acknowledge_by_link(request.services, claim, settings, minutes)}


@link_page("GET", "confirm")
def offer_to_confirm(request: Request, claim: Claim, settings: Settings) -> dict[str, Any]:
    say, entry = speaker(settings.language), entry_to_confirm(request.services.store, claim)
    return {"title": say("confirm_title"), "text": address_of(entry.spec), "button": say("link_confirm")}


@link_page("POST", "confirm")
def confirm_address(request: Request, claim: Claim, settings: Settings) -> dict[str, Any]:
    confirm(request.services.store, claim)
    return {"title": speaker(settings.language)("confirm_done")}
