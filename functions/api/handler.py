"""The HTTP API and the pages. Invoked directly, which takes AWS credentials, it makes an admin token."""

from typing import Any

from tieout.runtime.services import Services, lambda_handler

from . import feishu_callback, link_pages, openapi  # noqa: F401 (importing them registers their endpoints)
from .app import respond, serve
from .route import ROUTES
from .routes.tokens import make_first_token

for each in ROUTES:
    serve(each)


@lambda_handler
def handler(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    if "requestContext" in event:
        if not event["rawPath"].startswith(("/v1/", "/api/", "/ack/", "/confirm/", "/feishu/")):
            from .console import pages  # noqa: F401 (only now, so that the API does not wait for it to load)
        return respond(services, event)
    return {"token": make_first_token(services, event["admin_token_named"])}
