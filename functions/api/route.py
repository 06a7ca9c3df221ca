"""A route of the API. The HTTP layer, the OpenAPI document and the console all work from this one description."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

from tieout.config.audit import AuditEntry, FieldChange
from tieout.config.fields import ProjectName, Spec
from tieout.config.problems import InvalidInput
from tieout.config.project import MAX_FILE_BYTES, parse_name
from tieout.runtime.services import Services
from tieout.store.reader import Page
from tieout.store.record import R, Record

from .access import Principal, Right
from .problem import ApiError, not_found

T = TypeVar("T")
S = TypeVar("S", bound=Spec)

IN_PROJECT = "/v1/projects/{project}"
_LONGEST_PATH_VALUE = 512


class Paging(Spec):
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(None, max_length=2000)


class Items(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


@dataclass(frozen=True)
class Reply:
    """For a route that sets its status or headers as it goes."""

    body: Any = None
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    services: Services
    principal: Principal
    path: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Any = None
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def project(self) -> str:
        return self.path["project"]

    def body_as(self, model: type[S]) -> S:
        return model.parse({} if self.body is None else self.body)

    def query_as(self, model: type[S]) -> S:
        return model.parse({name: value for name, value in self.query.items() if value != ""})

    def record(self, record_type: type[R], id: str, noun: str) -> R:
        if (found := self.services.store.get(record_type, self.project, id)) is None:
            raise not_found(noun, id)
        return found

    def newest(self, record_type: type[R], paging: Paging, group: str = "", **options: Any) -> Page[R]:
        return self.services.store.newest(
            record_type, self.project, group, limit=paging.limit, cursor=paging.cursor, **options
        )

    def audit_entry(self, project: str, action: str, section: str, name: str, **facts: object) -> Record:
        changes = {fact: FieldChange(after=value) for fact, value in facts.items()}
        return AuditEntry.new(project, self.services.now(), self.principal.name, action, section, name, **changes)

    def audit(self, action: str, section: str, name: str, **facts: object) -> None:
        self.services.store.transact(save=[self.audit_entry(self.project, action, section, name, **facts)])


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    right: Right
    summary: str
    handle: Callable[[Call], Any]
    query: Any = None  # these three are types, for the OpenAPI document
    body: Any = None
    reply: Any = None
    status: int = 200
    most_bytes: int = MAX_FILE_BYTES

    def __call__(self, call: Call) -> Reply:
        call.principal.require(self.right, call.path.get("project"))
        if "project" in call.path:
            try:
                parse_name(call.project, ProjectName)
            except InvalidInput as error:
                raise ApiError(404, str(error)) from None
        if any(len(value.encode()) > _LONGEST_PATH_VALUE for name, value in call.path.items() if name != "run_id"):
            raise ApiError(404, "no name or id is that long")
        result = self.handle(call)
        reply = result if isinstance(result, Reply) else Reply(result)
        return Reply(reply.body, reply.status or self.status, reply.headers)


ROUTES: list[Route] = []


def route(
    method: str, path: str, right: Right, summary: str, **details: Any
) -> Callable[[Callable[[Call], Any]], Route]:
    """Replaces the function with its Route, so that nothing can call it without the check of rights."""

    def register(handle: Callable[[Call], Any]) -> Route:
        ROUTES.append(Route(method, path, right, summary, handle, **details))
        return ROUTES[-1]

    return register
