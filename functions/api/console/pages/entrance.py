"""What needs no session: signing in, choosing a language, and the static files."""

import re
from collections.abc import Callable
from datetime import timedelta
from urllib.parse import unquote

from aws_lambda_powertools.event_handler import Response

from tieout.channels.notice import console_path
from tieout.config.fields import EmailAddress, ProjectName, Spec
from tieout.config.problems import InvalidInput
from tieout.secrets.links import BadLinkError
from tieout.wording import speaker

from ...app import Request, endpoint
from ...link_pages import BAD_LINK_STATUSES
from ...problem import ApiError, not_found
from ..mail_link import mail_link
from ..page import show_error
from ..rendering import assets
from ..sessions import SESSION_LIFETIME, open_invitation, start_session
from ..speech import LANGUAGES
from ..visitor import Answer, Visitor, console_page

_A_YEAR = timedelta(days=365)

OpenView = Callable[[Visitor], Answer]


class MailRequest(Spec):
    email: EmailAddress
    project: ProjectName


def open_page(path: str, *methods: str) -> Callable[[OpenView], OpenView]:
    def register(view: OpenView) -> OpenView:
        def serve(request: Request) -> Answer:
            visitor = Visitor(request)
            try:
                return view(visitor)
            except BadLinkError as error:
                title = speaker(visitor.say.language)(f"link_{error.reason}")
                return visitor.render("notice.html", BAD_LINK_STATUSES[error.reason], title=title, text="")
            except Exception as error:
                return show_error(visitor, ApiError.of(error))

        for method in methods:
            endpoint(method, path)(serve)
        return view

    return register


@open_page("/", "GET")
def front_door(visitor: Visitor) -> Answer:
    return visitor.redirect(f"{visitor.root}/console")


@open_page("/sign-in", "GET", "POST")
def ask_for_link(visitor: Visitor) -> Answer:
    returns_to = console_page(visitor.query.get("next", ""))
    typed = {"email": "", "project": _project_in(returns_to) or "default"}
    if not visitor.is_posting:
        return visitor.render("sign_in.html", typed=typed, errors={}, sent=False)
    typed = {name: visitor.posted[name].strip() for name in typed}
    try:
        wanted = MailRequest.parse(typed)
    except InvalidInput as error:
        errors = {problem.field: problem.message for problem in error.problems}
        return visitor.render("sign_in.html", 422, typed=typed, errors=errors, sent=False)
    mail_link(visitor.services, wanted.project, wanted.email, returns_to)
    return visitor.render("sign_in.html", typed=typed, errors={}, sent=True)


@open_page("/sign-in/{token}", "GET", "POST")
def follow_link(visitor: Visitor) -> Answer:
    invitation, principal = open_invitation(visitor.services, visitor.request.path["token"])
    if visitor.posted.verb != "sign-in":  # mail scanners follow links
        return visitor.render("welcome.html", principal=principal)
    visitor.set_cookie("session", start_session(visitor.services, invitation), SESSION_LIFETIME)
    visitor.set_cookie("return", "", None)
    wanted = invitation.returns_to or console_page(unquote(visitor.cookie("return")))
    project = _project_in(wanted)
    return visitor.redirect(
        visitor.root
        + (wanted if wanted and project and principal.reaches(project) else console_path(invitation.project))
    )


@open_page("/console/_language", "GET")
def choose_language(visitor: Visitor) -> Answer:
    if (language := visitor.query.get("to", "")) in LANGUAGES:
        visitor.set_cookie("language", language, _A_YEAR)
    return visitor.redirect(visitor.root + (console_page(visitor.query.get("next", "")) or "/console"))


@open_page("/console/_static", "GET")
def static_file(visitor: Visitor) -> Answer:
    if (asset := assets().get(name := visitor.query.get("file", ""))) is None:
        raise not_found("file", name)
    # Its address holds its digest.
    headers = {"cache-control": "public, max-age=31536000, immutable", "x-content-type-options": "nosniff"}
    return Response(200, asset.content_type, asset.text, headers)


def _project_in(path: str | None) -> str | None:
    found = re.match(r"/console/([A-Za-z0-9][\w.-]*)", path or "")
    return found[1] if found else None
