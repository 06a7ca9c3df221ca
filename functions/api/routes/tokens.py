"""Tokens. One is shown once, when it is made."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from tieout.config.fields import AnyCase, Name, ProjectName, Spec
from tieout.runtime.services import Services
from tieout.store.record import ALL_PROJECTS

from ..access import Principal, Role, Token, new_token
from ..problem import not_found
from ..route import Call, Items, route


class TokenRequest(Spec):
    name: Name
    project: Literal["*"] | ProjectName | None = Field(
        None, description="`*` for all. By default, the caller's, or `default`"
    )
    role: Annotated[Role, AnyCase]


class TokenView(BaseModel):
    id: str
    name: str
    project: str
    role: Role
    created_at: datetime
    created_by: str

    @classmethod
    def of(cls, token: Token) -> "TokenView":
        return cls(**{**dict(token), "project": token.scope})


class NewToken(TokenView):
    token: str


@route("POST", "/v1/tokens", "administer", "Make a token", body=TokenRequest, reply=NewToken, status=201)
def create_token(call: Call) -> NewToken:
    request, principal = call.body_as(TokenRequest), call.principal
    scope = request.project or principal.scope.replace(ALL_PROJECTS, "default")
    principal.require("administer", scope)
    token, text = new_token(request.name, scope, request.role, principal.name, call.services.now())
    call.services.store.transact(save=[token, call.audit_entry(scope, "create", "tokens", token.name, role=token.role)])
    return NewToken(**dict(TokenView.of(token)), token=text)


@route("GET", "/v1/tokens", "administer", "The tokens of the caller's projects", reply=Items[TokenView])
def list_tokens(call: Call) -> Items[TokenView]:
    tokens = sorted(call.services.store.all(Token, ALL_PROJECTS), key=lambda token: token.created_at)
    return Items(items=[TokenView.of(token) for token in tokens if call.principal.reaches(token.scope)])


@route("DELETE", "/v1/tokens/{id}", "administer", "Revoke a token", status=204)
def revoke_token(call: Call) -> None:
    token = call.services.store.get(Token, ALL_PROJECTS, call.path["id"])
    if token is None or not call.principal.reaches(token.scope):
        raise not_found("token with the id", call.path["id"])
    call.services.store.transact(save=[call.audit_entry(token.scope, "revoke", "tokens", token.name)], delete=[token])


def make_first_token(services: Services, name: str) -> str:
    deployer = Call(
        services,
        Principal("the deployer", ALL_PROJECTS, "admin"),
        body={"name": name, "project": ALL_PROJECTS, "role": "admin"},
    )
    return str(create_token(deployer).body.token)
