"""schemathesis makes requests from the OpenAPI document. None may get a 5xx, or an answer that the document denies."""

import json

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode

NAMES = {
    "sources": "orders",
    "destinations": "hook",
    "rules": "r",
    "jobs": "load",
    "users": "primary",
    "on-call": "data",
}


def test_no_request_gets_a_server_error(world, shop):
    people = {
        "users": {"primary": {"email": "p@example.com"}},
        "on_call": {"data": {"users": "primary", "starts": "2027-01-01"}},
    }
    project = shop.project(
        jobs={"load": {}}, rules={"r": shop.rule(trigger={"jobs": "load", "strength": "strong"})}, **people
    )
    world.apply(**project)
    shop.spoil()
    world.report("succeeded")
    known = {
        "run_id": "42",
        "runs": world.list("rules/r/runs")[0]["id"],
        **{name: world.list(name)[0]["id"] for name in ("alerts", "deliveries")},
    }
    # Nothing may be sent or connected to: the addresses are made up.
    world.stand_ins["invoke"] = lambda **_: {"FunctionError": "Unhandled"}
    schema = schemathesis.openapi.from_dict(world.get("/v1/openapi.json"))
    operations = sorted(
        (result.ok() for result in schema.get_all_operations()), key=lambda each: each.method.upper() == "DELETE"
    )
    assert len(operations) > 60

    for operation in operations:
        subject = [*operation.path.split("/"), "", "", ""][4]
        place = {"project": "shop", "name": NAMES.get(subject, "x"), "run_id": "42", "id": known.get(subject, "x")}
        path = operation.path.format(**place)

        @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy() | operation.as_strategy(generation_mode=GenerationMode.NEGATIVE))
        def ask(operation, path, case):
            body = json.dumps(case.body) if isinstance(case.body, dict | list | str | int | float) else None
            query = {name: str(value) for name, value in (case.query or {}).items()}
            answer = world.request(operation.method.upper(), path, raw={"body": body, "queryStringParameters": query})
            assert answer.status < 500, (operation.label, body, query)
            if answer.text:
                response = schemathesis.Response(
                    answer.status,
                    {"content-type": [answer.headers["content-type"]]},
                    answer.text.encode(),
                    None,
                    0,
                    False,
                )
                operation.validate_response(response, case=case)

        ask(operation, path)
