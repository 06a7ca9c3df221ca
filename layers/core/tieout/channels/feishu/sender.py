"""Sends to a Feishu destination: its own custom bot, or else through the project's app."""

import hmac
from base64 import b64encode
from typing import Any

from tieout.channels import web
from tieout.channels.channel import Channel, Result
from tieout.channels.destination import Feishu
from tieout.channels.feishu.app_bot import AppBot, judge
from tieout.channels.feishu.card import render_card
from tieout.channels.outgoing import Outgoing
from tieout.config.entries import load_settings
from tieout.runtime.services import Services


def sign(timestamp: str, secret: str) -> str:
    # The timestamp and the secret are the key, and the message is empty.
    return b64encode(hmac.digest(f"{timestamp}\n{secret}".encode(), b"", "sha256")).decode()


def send(services: Services, destination: Feishu, outgoing: Outgoing) -> Result:
    if destination.url is None:
        app = services.vault.open(outgoing.project, load_settings(services.store, outgoing.project)).feishu_app
        if app is None:
            return Result("failed", "the project has no `feishu_app`, which writing to a user or group needs")
        return AppBot(services.guard, app, outgoing.now).send(destination, outgoing)
    body: dict[str, Any] = {"msg_type": "interactive", "card": render_card(outgoing)}
    if destination.signing_secret:
        timestamp = str(int(outgoing.now.timestamp()))
        body |= {"timestamp": timestamp, "sign": sign(timestamp, destination.signing_secret.reveal())}
    return judge(web.request(services.guard, destination.url.reveal(), web.json_bytes(body)), outgoing.now)


CHANNEL = Channel("feishu", send, lambda destination: 0.6 if destination.url else 0.2)
