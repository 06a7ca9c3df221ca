"""Who is calling, and the one check of what they may do."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from tieout.config.plan import Editor
from tieout.runtime.services import Services
from tieout.store.record import ALL_PROJECTS, Record

from .problem import ApiError

Role = Literal["viewer", "editor", "admin", "emitter"]
Right = Literal["read", "report", "read_gates", "edit", "administer"]

_RIGHTS: dict[Role, tuple[Right, ...]] = {
    "emitter": ("report", "read_gates"),
    "viewer": ("read", "read_gates"),
    "editor": ("read", "read_gates", "report", "edit"),
    "admin": ("read", "read_gates", "report", "edit", "administer"),
}


@dataclass(frozen=True)
class Principal:
    name: str
    scope: str  # a project, or ALL_PROJECTS
    role: Role
    token_id: str | None = None

    @property
    def editor(self) -> Editor:
        return Editor(self.name, self.role == "admin")

    def reaches(self, project: str) -> bool:
        return self.scope in (ALL_PROJECTS, project)

    def may(self, right: Right) -> bool:
        return right in _RIGHTS[self.role]

    def require(self, right: Right, project: str | None) -> None:
        if project is not None and not self.reaches(project):
            raise ApiError(403, f"this token is for the project '{self.scope}' only")
        if not self.may(right):
            roles = " or ".join(role for role, rights in _RIGHTS.items() if right in rights)
            raise ApiError(403, f"the role {self.role} may not do this; it takes {roles}")


class Token(Record):
    """Its id is a hash of the token, which is random enough to need no salt and is never stored."""

    kind = "token"
    name: str
    scope: str
    role: Role
    created_at: datetime
    created_by: str

    @property
    def principal(self) -> Principal:
        return Principal(self.name, self.scope, self.role, self.id)


def id_of_secret(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:40]


def new_token(name: str, scope: str, role: Role, created_by: str, now: datetime) -> tuple[Token, str]:
    text = f"tieout_{secrets.token_hex(32)}"
    token = Token(
        project=ALL_PROJECTS,
        id=id_of_secret(text),
        name=name,
        scope=scope,
        role=role,
        created_at=now,
        created_by=created_by,
    )
    return token, text


def authenticate(services: Services, authorization: str) -> Principal:
    scheme, _, text = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise ApiError(401, "send a token, as the header `Authorization: Bearer TOKEN`")
    if (token := services.store.get(Token, ALL_PROJECTS, id_of_secret(text.strip()))) is None:
        raise ApiError(401, "the token is not valid, or has been revoked")
    return token.principal
