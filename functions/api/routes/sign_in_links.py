"""One-time links to the console."""

from pydantic import BaseModel, Field

from tieout.config.fields import ProjectName, Spec
from tieout.secrets.links import Claim
from tieout.store.ids import random_id

from ..console.sessions import Holder, Invitation
from ..route import Call, route


class LinkRequest(Spec):
    project: ProjectName = Field("default", description="Where the console opens, if the token is for all projects")


class SignInLink(BaseModel):
    url: str


@route(
    "POST", "/v1/sign-in-links", "read", "Make a link to the console", body=LinkRequest, reply=SignInLink, status=201
)
def make_link(call: Call) -> SignInLink:
    services, principal, wanted = call.services, call.principal, call.body_as(LinkRequest).project
    assert principal.token_id, "no page of the console calls this, so a session cannot prolong itself"
    invitation = Invitation(
        project=wanted if principal.reaches(wanted) else principal.scope,
        id=random_id(),
        holder=Holder(id=principal.token_id),
        created_at=services.now(),
    )
    services.store.transact(save=[invitation])
    claim = Claim(purpose="sign-in", project=invitation.project, subject="", nonce=invitation.id)
    return SignInLink(url=services.links.url(claim))
