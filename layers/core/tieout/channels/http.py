"""HTTP destinations: the author's body, Tieout's own JSON, or a ready format."""

import hmac
from base64 import b64encode
from urllib.parse import urlencode, urlsplit

from tieout.channels import web
from tieout.channels.channel import Channel, Result
from tieout.channels.custom_body import render_body
from tieout.channels.destination import Http, signing_key
from tieout.channels.formats.format import Format, Request, load_format
from tieout.channels.outgoing import Outgoing
from tieout.channels.template import BadTemplateError
from tieout.runtime.services import Services


def _render_webhook(destination: Http, outgoing: Outgoing) -> Request:
    document = outgoing.own_json()
    if outgoing.notice.message:
        try:
            body = render_body(outgoing.notice.message, outgoing.variables, destination.content_type)
            return Request(body.content, {"content-type": body.content_type})
        except BadTemplateError as error:
            # Saving tried the template, but the destination may have changed since. Some notice beats none.
            document["message_error"] = f"the message {error}"
    return Request(web.json_bytes(document), {"content-type": "application/json"})


def _format_of(destination: Http) -> Format:
    return load_format(destination.format) if destination.format else Format(_render_webhook)


def _signature(secret: str, outgoing: Outgoing, body: bytes) -> dict[str, str]:
    timestamp = str(int(outgoing.now.timestamp()))
    digest = hmac.digest(signing_key(secret), f"{outgoing.id}.{timestamp}.".encode() + body, "sha256")
    return {"webhook-timestamp": timestamp, "webhook-signature": f"v1,{b64encode(digest).decode()}"}


def send(services: Services, destination: Http, outgoing: Outgoing) -> Result:
    body_format = _format_of(destination)
    request = body_format.render(destination, outgoing)
    headers = {**{each.name: each.text for each in destination.headers}, **request.headers, "webhook-id": outgoing.id}
    if outgoing.notice.test:
        headers["x-tieout-test"] = "true"
    if destination.signing_secret and not body_format.signs_itself:
        try:
            headers |= _signature(destination.signing_secret.reveal(), outgoing, request.body)
        except ValueError as error:
            return Result("failed", f"signing_secret: {error}")
    # The URL's own query is kept as typed: it may be signed.
    url = urlsplit(destination.url.reveal().strip())
    added = urlencode({**{each.name: each.text for each in destination.params}, **request.params})
    target = url._replace(query="&".join(filter(None, [url.query, added]))).geturl()
    return body_format.judge(web.request(services.guard, target, request.body, headers), outgoing.now)


CHANNEL = Channel("http", send, lambda destination: _format_of(destination).seconds_between)
