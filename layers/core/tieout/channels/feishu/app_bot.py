"""The project's app bot, which writes to users and groups and can buzz a user."""

from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from tieout.channels import web
from tieout.channels.channel import Result
from tieout.channels.destination import Feishu, FeishuApp
from tieout.channels.feishu.card import render_card
from tieout.channels.outgoing import Outgoing
from tieout.runtime.address_guard import AddressGuard
from tieout.secrets.scrub import scrub

_TOKEN_REFUSED = (99991661, 99991663, 99991664)
_WAITS = {99991400: None, 230020: 1, 230049: 1, 11232: 5, **dict.fromkeys(_TOKEN_REFUSED, 1)}
_TOKEN_MARGIN = timedelta(minutes=5)

_tokens: dict[tuple[str, str, str], tuple[str, datetime]] = {}


def judge(answer: web.Answer, now: datetime) -> Result:
    result = answer.result_by_code(now, "code", _WAITS)
    return result._replace(
        retry_after=web.seconds_in(answer.headers.get("x-ogw-ratelimit-reset")) or result.retry_after
    )


class AppBot:
    def __init__(self, guard: AddressGuard, app: FeishuApp, now: datetime) -> None:
        self._guard, self._app, self._now = guard, app, now
        self._login = (app.base_url, app.app_id, app.app_secret.reveal())

    def send(self, destination: Feishu, outgoing: Outgoing) -> Result:
        card = render_card(outgoing, takes_presses=self._app.verification_token is not None)
        message = {
            "receive_id": destination.open_id or destination.chat_id,
            "msg_type": "interactive",
            "content": web.json_bytes(card).decode(),
            "uuid": outgoing.id,  # Feishu drops a repeat of it, so a retry for the buzz does not write twice
        }
        id_type = "open_id" if destination.open_id else "chat_id"
        result, data = self._call("POST", f"/im/v1/messages?receive_id_type={id_type}", message)
        if result.status != "delivered":
            return result
        message_id = str(data.get("message_id"))
        if not (outgoing.buzz and destination.open_id):
            return Result("delivered", f"sent as {message_id}")
        path = f"/im/v1/messages/{quote(message_id, safe='')}/urgent_{outgoing.buzz}?user_id_type=open_id"
        buzzed, data = self._call("PATCH", path, {"user_id_list": [destination.open_id]})
        if buzzed.status == "retry":
            return buzzed
        if buzzed.status == "failed" or data.get("invalid_user_id_list"):
            return Result("delivered", f"sent as {message_id}, but the urgent buzz was refused: {buzzed.detail}")
        return Result("delivered", f"sent as {message_id}, with an urgent buzz")

    def _call(self, method: str, path: str, document: object) -> tuple[Result, dict[str, Any]]:
        for _ in range(2):
            token = self._token()
            headers = {"authorization": f"Bearer {token}"}
            answer = web.request(self._guard, self._app.base_url + path, web.json_bytes(document), headers, method)
            if answer.json().get("code") not in _TOKEN_REFUSED:
                break
            del _tokens[self._login]
        result, data = judge(answer, self._now), answer.json().get("data")
        return self._scrubbed(result, token), data if isinstance(data, dict) else {}

    def _token(self) -> str:
        token, expires = _tokens.get(self._login, ("", self._now))
        if expires - _TOKEN_MARGIN > self._now:
            return token
        login = web.json_bytes({"app_id": self._app.app_id, "app_secret": self._app.app_secret.reveal()})
        answer = web.request(self._guard, f"{self._app.base_url}/auth/v3/tenant_access_token/internal", login)
        result, token = judge(answer, self._now), str(answer.json().get("tenant_access_token") or "")
        if result.status != "delivered" or not token:
            refusal = result._replace(status="retry") if result.status == "delivered" else result
            raise web.NoAnswerError(self._scrubbed(refusal._replace(detail=f"the app's login: {result.detail}"), token))
        lifetime = timedelta(seconds=min(web.seconds_in(answer.json().get("expire")) or 0, 7200))
        _tokens[self._login] = (token, self._now + lifetime)
        return token

    def _scrubbed(self, result: Result, token: str) -> Result:
        return result._replace(detail=scrub(result.detail, self._app, also=[token]))
