"""The OpenAPI document, made from the routes and their models."""

import re
from functools import cache
from typing import Any

from aws_lambda_powertools.event_handler import Response
from pydantic import TypeAdapter

from . import routes  # noqa: F401 (importing it registers the routes)
from .app import Request, endpoint, json_response
from .editing import Saved
from .problem import ProblemDocument
from .route import IN_PROJECT, ROUTES, Route
from .shapes import ListOf, SavedObject, SentObject

Schema = dict[str, Any]


class _Schemas:
    def __init__(self) -> None:
        self.components: dict[str, Schema] = {}

    def of(self, shape: Any) -> Schema:
        match shape:
            case ListOf(item):
                fields = {"items": {"type": "array", "items": self.of(item)}, "next": {"type": ["string", "null"]}}
                return {"type": "object", "properties": fields, "required": list(fields)}
            case SentObject(spec):
                return self._extended(
                    self.of(spec), {name: self.of(Saved)["properties"][name] for name in ("name", "version")}
                )
            case SavedObject(spec):
                return self._extended(self.of(spec), self.of(Saved)["properties"])
        schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}")
        self.components |= schema.pop("$defs", {})
        return schema

    def _extended(self, schema: Schema, fields: Schema) -> Schema:
        if "oneOf" in schema:
            return {
                "oneOf": [
                    self._extended(self.components[each["$ref"].rpartition("/")[2]], fields) for each in schema["oneOf"]
                ]
            }
        return {**schema, "properties": {**fields, **schema["properties"]}, "additionalProperties": True}


def _operation(route: Route, schemas: _Schemas) -> Schema:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    query_fields = schemas.of(route.query)["properties"] if route.query else {}
    answer = {"content": {"application/json": {"schema": schemas.of(route.reply)}}} if route.reply else {}
    problem = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}
    words = f"{route.method} {route.path.removeprefix(f'{IN_PROJECT}/')}".lower()
    operation = {
        "operationId": re.sub(r"\W+", "_", words).strip("_"),
        "summary": route.summary,
        "description": f"Takes the right `{route.right}`.",
        "parameters": [
            *in_path,
            *({"name": name, "in": "query", "schema": schema} for name, schema in query_fields.items()),
        ],
        "responses": {
            str(route.status): {"description": "Done", **answer},
            "4XX": {"description": "Refused", "content": problem},
        },
    }
    if route.body:
        operation["requestBody"] = {"content": {"application/json": {"schema": schemas.of(route.body)}}}
    return operation


@cache
def _document(url: str) -> Schema:
    schemas, paths = _Schemas(), dict[str, Schema]()
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    problem = schemas.of(ProblemDocument)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tieout", "version": "1"},
        "servers": [{"url": url}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {**schemas.components, "Problem": problem},
        },
    }


@endpoint("GET", "/v1/openapi.json")
def openapi_document(request: Request) -> Response[Any]:
    return json_response(200, _document(request.services.deployment.url))
