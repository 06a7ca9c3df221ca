"""Email, through SES, as text and HTML."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template

from tieout.channels.aws_call import call_aws
from tieout.channels.channel import Channel, Result
from tieout.channels.destination import Email
from tieout.channels.outgoing import Outgoing, cut
from tieout.runtime.services import Services

_SUBJECT, _TEXT = 200, 100_000
_COLOURS = {"bad": "#b42318", "warning": "#b54708", "good": "#067647"}


@cache
def _page() -> Template:
    return Environment(autoescape=True).from_string(files(__package__).joinpath("email.html").read_text("utf-8"))


def send(services: Services, destination: Email, outgoing: Outgoing) -> Result:
    if not (sender := services.deployment["SENDER"]):
        return Result("failed", "the deployment has no SenderAddress parameter, so it cannot send mail")
    notice = outgoing.notice
    subject = cut(" ".join(notice.title.split()), _SUBJECT)
    page = _page().render(outgoing=outgoing, notice=notice, colour=_COLOURS[notice.tone])
    body = {"Text": _utf8(outgoing.text(_TEXT)), "Html": _utf8(page)}
    return call_aws(
        services,
        "sesv2",
        "send_email",
        FromEmailAddress=sender,
        Destination={"ToAddresses": [destination.address]},
        Content={"Simple": {"Subject": _utf8(subject), "Body": body}},
    )


def _utf8(text: str) -> dict[str, str]:
    return {"Data": text, "Charset": "UTF-8"}


CHANNEL = Channel("email", send, lambda _destination: 1)
