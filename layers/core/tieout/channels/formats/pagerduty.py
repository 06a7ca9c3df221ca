"""PagerDuty Events v2. An alert's notices share one incident, which its recovery resolves."""

from tieout.channels.destination import Http
from tieout.channels.formats.format import Format, Request
from tieout.channels.outgoing import Outgoing, cut, utf8_size
from tieout.channels.web import json_bytes

_SUMMARY_BYTES = 1024
_SEVERITIES = {"bad": "error", "warning": "warning", "good": "info"}


def render(destination: Http, outgoing: Outgoing) -> Request:
    assert destination.routing_key
    notice = outgoing.notice
    keys = {"routing_key": destination.routing_key.reveal(), "dedup_key": notice.incident or outgoing.id}
    if notice.type == "check.recovered":
        return Request(json_bytes({**keys, "event_action": "resolve"}))
    payload = {
        "summary": cut(notice.title, _SUMMARY_BYTES, utf8_size),
        "source": f"tieout/{outgoing.project}",
        "severity": "info" if notice.test else _SEVERITIES[notice.tone],
        "custom_details": {"details": outgoing.body(16_000), "message": cut(outgoing.message(), 16_000)},
    }
    links = [{"href": url, "text": label} for label, url in outgoing.links]
    return Request(json_bytes({**keys, "event_action": "trigger", "payload": payload, "links": links}))


FORMAT = Format(render)
