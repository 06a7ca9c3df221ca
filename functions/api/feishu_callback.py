"""The address that a project's Feishu app calls when a card's acknowledge button is pressed."""

from typing import Any

from aws_lambda_powertools.event_handler import Response

from tieout.alerts.ack_link import acknowledge_by_link
from tieout.alerts.alert_step import AlertOverError
from tieout.channels.delivery import Delivery
from tieout.config.entries import UserEntry, load_settings
from tieout.config.project import Settings
from tieout.runtime.services import Services
from tieout.secrets.links import BadLinkError
from tieout.wording import speaker

from .app import Request, endpoint, json_response
from .problem import ApiError
from .request_body import body_bytes

_MOST_BYTES = 256 * 1024


@endpoint("POST", "/feishu/{project}")
def on_callback(request: Request) -> Response[Any]:
    # Imported here, so that other requests do not wait for the cipher library to load.
    from tieout.channels.feishu.callback import ForgedCallbackError, read_callback

    services, project = request.services, request.path["project"][:64]
    settings = load_settings(services.store, project)
    try:
        if (app := services.vault.open(project, settings).feishu_app) is None:
            raise ForgedCallbackError
        callback = read_callback(app, request.headers, body_bytes(request.event, _MOST_BYTES))
    except ForgedCallbackError:
        raise ApiError(403, "this is not a callback from the project's Feishu app") from None
    match callback:
        case {"type": "url_verification", "challenge": challenge}:
            return json_response(200, {"challenge": challenge})
        case {
            "event": {
                "operator": {"open_id": str(open_id)},
                "action": {"value": {"token": str(token), "minutes": minutes}},
            }
        }:
            return json_response(200, _acknowledge(services, project, settings, token, minutes, open_id))
    return json_response(200, {})


def _acknowledge(
    services: Services, project: str, settings: Settings, token: str, minutes: object, open_id: str
) -> dict[str, Any]:
    from tieout.channels.feishu.card import render_card
    from tieout.channels.notifier import prepare

    say = speaker(settings.language)
    try:
        if (claim := services.links.read("ack", token)).project != project:
            raise BadLinkError("invalid")
        who = next((user.id for user in services.store.all(UserEntry, project) if user.spec.feishu == open_id), open_id)
        done = acknowledge_by_link(services, claim, settings, minutes, who)
    except BadLinkError as error:
        return {"toast": {"type": "error", "content": say(f"link_{error.reason}")}}
    except AlertOverError:
        return {"toast": {"type": "info", "content": say("alert_over")}}
    answer: dict[str, Any] = {"toast": {"type": "success", "content": done}}
    if delivery := services.store.get(Delivery, project, claim.nonce):
        answer["card"] = {"type": "raw", "data": render_card(prepare(services, delivery, sign=False), footer=done)}
    return answer
