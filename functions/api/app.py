"""The HTTP layer: routing, authentication, and turning results and errors into responses."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from pydantic_core import to_json

from tieout.runtime.services import Services

from .access import authenticate
from .problem import ApiError
from .request_body import body_bytes, parse_json
from .route import Call, Route

_SAFE_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
# The gateway decodes %2F, and a job's run id may hold a slash.
_RUN_ID_IN_PATH = re.compile(r"(/jobs/[^/]+/runs/)(.+?)((?:/gate(?:/release)?|/release)?)$")

resolver = APIGatewayHttpResolver()
_methods_by_path: dict[str, list[str]] = {}


@dataclass(frozen=True)
class Request:
    services: Services
    event: dict[str, Any]
    path: dict[str, str]

    @property
    def headers(self) -> dict[str, str]:
        return dict(self.event.get("headers") or {})

    @property
    def query(self) -> dict[str, str]:
        return dict(self.event.get("queryStringParameters") or {})


Endpoint = Callable[[Request], Response[Any]]


def endpoint(method: str, path: str) -> Callable[[Endpoint], Endpoint]:
    """For what a bearer token does not guard: each of these checks its own link, signature or session."""

    def register(handle: Endpoint) -> Endpoint:
        def resolve(**segments: str) -> Response[Any]:
            path = {name: unquote(value) for name, value in segments.items()}
            try:
                return handle(Request(resolver.context["services"], resolver.current_event.raw_event, path))
            except Exception as error:
                return problem_response(ApiError.of(error))

        resolver.route(path.replace("{", "<").replace("}", ">"), method)(resolve)
        _methods_by_path.setdefault(re.sub(r"\{\w+\}", "[^/]+", path), []).append(method)
        return handle

    return register


def serve(route: Route) -> None:
    @endpoint(route.method, route.path)
    def handle(request: Request) -> Response[Any]:
        principal = authenticate(request.services, request.headers.get("authorization", ""))
        principal.require(
            route.right, request.path.get("project")
        )  # before the body, which a stranger may not make us parse
        body = parse_json(body_bytes(request.event, route.most_bytes))
        reply = route(Call(request.services, principal, request.path, request.query, body, request.headers))
        return json_response(reply.status or route.status, reply.body, **reply.headers)


def json_response(
    status: int, document: object, content_type: str = "application/json", **headers: str
) -> Response[Any]:
    body = "" if document is None else to_json(document).decode()
    return Response(status, content_type if body else None, body, {**_SAFE_HEADERS, **headers})


def problem_response(error: ApiError, **headers: str) -> Response[Any]:
    challenge = {"www-authenticate": "Bearer"} if error.status == 401 else {}
    return json_response(error.status, error.document(), "application/problem+json", **challenge, **headers)


@resolver.not_found
def _no_such_route(_error: Exception) -> Response[Any]:
    path = resolver.current_event.path
    if allowed := [
        method for pattern, methods in _methods_by_path.items() if re.fullmatch(pattern, path) for method in methods
    ]:
        return problem_response(ApiError(405, f"this path takes {', '.join(allowed)}"), allow=", ".join(allowed))
    return problem_response(ApiError(404, "there is no such path; /v1/openapi.json lists them"))


def respond(services: Services, event: dict[str, Any]) -> dict[str, Any]:
    # Encoded again, because the router's patterns do not take every character that a name may hold.
    path = quote(unquote(event["rawPath"]), errors="replace").rstrip("/") or "/"
    path = _RUN_ID_IN_PATH.sub(lambda found: found[1] + found[2].replace("/", "%2F") + found[3], path)
    resolver.context["services"] = services
    return resolver.resolve({**event, "rawPath": path}, None)  # type: ignore[arg-type]
