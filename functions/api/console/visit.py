"""A request of someone who is signed in. Pages reach Tieout's data only by calling routes through it."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from tieout.channels.notice import console_path
from tieout.store.record import ALL_PROJECTS, Step

from ..access import Principal, Right, id_of_secret
from ..app import Request
from ..problem import ApiError
from ..route import Call, Reply, Route
from ..routes.projects import get_project, list_projects
from .sessions import Note, Session
from .visitor import Answer, Visitor, query_string


class Visit(Visitor):
    def __init__(self, request: Request, session: Session, principal: Principal) -> None:
        super().__init__(request)
        self.session, self.principal = session, principal
        self.project, self.name = request.path.get("project", ""), request.path.get("name", "")
        self.refusal: ApiError | None = None  # of what was posted

    # ---- The API

    def reply(
        self,
        route: Route,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        **path: str,
    ) -> Reply:
        """What the route's path needs is taken from the page's own, unless it is given."""
        path = {name: value for name, value in (self.request.path | path).items() if f"{{{name}}}" in route.path}
        return route(Call(self.services, self.principal, path, query or {}, body, headers or {}))

    def call(self, route: Route, body: Any = None, **details: Any) -> Any:
        return self.reply(route, body, **details).body

    def listing(self, route: Route, *filters: str, **fixed: Any) -> Any:
        """The part of a list that the page's address asks for."""
        return self.call(route, query={name: self.query.get(name, "") for name in ("cursor", *filters)} | fixed)

    def every(self, route: Route) -> Iterator[dict[str, Any]]:
        cursor = ""
        while cursor is not None:
            found = self.call(route, query={"limit": 200, "cursor": cursor})
            yield from found["items"]
            cursor = found["next"]

    def may(self, right: Right) -> bool:
        """Only for hiding what would be refused."""
        return self.principal.may(right)

    # ---- The project

    @property
    def reaches_all(self) -> bool:
        return self.principal.scope == ALL_PROJECTS

    def enter_project(self) -> None:
        """One's own project, and the default one, exist from their first save. Any other name is likely a slip."""
        is_implied = self.project in (self.principal.scope, "default") and self.principal.reaches(self.project)
        if self.project and self.project not in self.projects and not is_implied:
            self.call(get_project)

    @cached_property
    def projects(self) -> dict[str, dict[str, Any]]:
        return {each["name"]: each for each in self.call(list_projects)["items"]}

    @property
    def settings(self) -> dict[str, Any]:
        return self.projects.get(self.project, {})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.get("timezone", "UTC"))

    def usual_language(self) -> str:
        return self.settings.get("language") or super().usual_language()

    def clock(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%Y-%m-%d %H:%M:%S}"

    def url(self, *segments: str, project: str = "", **query: Any) -> str:
        return self.root + console_path(project or self.project, *segments) + query_string(query)

    # ---- Answers

    @property
    def csrf(self) -> str:
        return id_of_secret(f"csrf/{self.cookie('session')}")

    def render(self, template: str, status: int = 200, /, **content: Any) -> Answer:
        # The script's polls show only a part of the page, so they leave the notes for a page that is read.
        if notes := [] if "x-in-place" in self.request.headers else self.session.notes:
            self._keep_notes([])
        return super().render(template, self.refusal.status if self.refusal else status, notes=notes, **content)

    def done(self, *notes: Note, then: str = "") -> Answer:
        """Ends an action. The next page, by default this one again, shows the notes."""
        self._keep_notes(list(notes))
        return self.redirect(then or self.root + self.here)

    def good(self, phrase: str, **values: object) -> Note:
        return Note("good", self.say(phrase, **values))

    def _keep_notes(self, notes: list[Note]) -> None:
        self.services.store.update(self.session, lambda session: Step(session.model_copy(update={"notes": notes})))
