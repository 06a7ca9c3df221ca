"""The real handlers on moto, single-threaded, on a clock that the test moves."""

import json
import threading
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib import import_module
from io import BytesIO, StringIO
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support import aws
from tests.support.queues import Queues
from tests.support.template import CONSUMERS, FUNCTIONS
from tieout.runtime.services import Services
from tieout.runtime.settings import Deployment
from tieout.runtime.telemetry import logger

START = datetime(2027, 1, 4, 12, 0, 30, tzinfo=UTC)  # a Monday
PROJECT = "/v1/projects/shop"


class Killed(BaseException):
    """The function's process has gone: nothing in it can catch this."""


@dataclass
class Response:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


@contextmanager
def logged_lines():
    """Yields a list that holds the functions' log lines once the block has ended."""
    lines, stream = [], StringIO()
    before = logger.registered_handler.setStream(stream)
    try:
        yield lines
    finally:
        logger.registered_handler.stream = before
        lines += map(json.loads, stream.getvalue().splitlines())


def _on_a_roomy_stack(function, *arguments):
    """CPython maps and unmaps memory each time that calls cross the end of a 16 KB piece of its stack, and moto's
    parsers recurse across one all the time. One huge frame gets a piece with room for them, which halves their time."""
    return function(*arguments)


_on_a_roomy_stack.__code__ = _on_a_roomy_stack.__code__.replace(co_stacksize=70_000)


class World:
    def __init__(self):
        self.now = START
        self.environment = aws.create_resources()
        self.queues = Queues(lambda: self.now)
        self.calls, self.violations, self.bus, self.voice_calls, self.slept = [], [], [], [], []
        self.paused = set()  # queues whose function is not running
        self.around_call = lambda function, operation, call: call()
        self.choose = lambda messages: messages[0]
        self.stand_ins = {
            "send_message_batch": self.queues.send_message_batch,
            "change_message_visibility": self.queues.change_message_visibility,
            "put_events": self._put_events,
            "invoke": self._invoke,
            "send_voice_message": self._send_voice_message,
        }
        self._services, self._next_tick, self._one_at_a_time = {}, self.now, threading.RLock()
        self.token = self.invoke("api", {"admin_token_named": "admin"})["token"]

    # ---- Functions

    def services(self, function="api"):
        if function not in self._services:
            services = self._services[function] = Services(
                Deployment(self.environment), lambda: self.now, self.slept.append
            )
            services.client = lambda service: aws.WatchedClient(self, function, service)
        return self._services[function]

    def invoke(self, function, event):
        module = FUNCTIONS[function]["Handler"].rpartition(".")[0]
        with self._one_at_a_time if function != "api" else threading.RLock():
            return _on_a_roomy_stack(import_module(f"functions.{module}").handler, event, None, self.services(function))

    def call_aws(self, function, service, operation, request):
        self.calls.append((function, operation))
        target = self.stand_ins.get(operation) or getattr(aws.client(service), operation)
        return self.around_call(function, operation, lambda: target(**request))

    def _invoke(self, FunctionName, Payload):
        return {"Payload": BytesIO(json.dumps(self.invoke(FunctionName, json.loads(Payload))).encode())}

    def _put_events(self, Entries):
        assert len(Entries) <= 10 and len(json.dumps(Entries)) < 256 * 1024
        self.bus += [
            {"type": entry["DetailType"], "source": entry["Source"], **json.loads(entry["Detail"])} for entry in Entries
        ]
        return {"FailedEntryCount": 0}

    def _send_voice_message(self, **request):
        aws.validate_request("pinpoint-sms-voice-v2", "send_voice_message", request)
        self.voice_calls.append(request)
        return {"MessageId": str(len(self.voice_calls))}

    # ---- Time

    def settle(self):
        """Works every message that is available, and those that follow from them, while no time passes."""
        while messages := self.queues.available(self.paused):
            self.work(self.choose(messages))

    def work(self, message):
        if self.queues.receive(message):
            try:
                answer = self.invoke(CONSUMERS[message.queue], {"Records": [message.as_record()]})
            except Killed:
                return
            if not answer["batchItemFailures"]:
                self.queues.waiting.remove(message)

    def tick(self):
        return self.invoke("scheduler", {"source": "aws.events"})

    def advance(self, **span):
        """Lets time pass, with the scheduler ticking whenever a tick would find something."""
        end = self.now + timedelta(**span)
        while True:
            self.settle()
            hidden = [
                each.visible_at
                for each in self.queues.waiting
                if each.visible_at > self.now and each.queue not in self.paused
            ]
            due = self._earliest_due()
            tick_at = max(self._next_tick, self.now, due - timedelta(seconds=30)) if due else end + timedelta(1)
            self.now = min([end, tick_at, *hidden])
            if self.now == tick_at:
                self._next_tick = self.now + timedelta(minutes=1)
                self.tick()
            elif self.now == end:
                return self.settle()

    def jump(self, **span):
        """An outage: time passes, and nothing runs."""
        self.now += timedelta(**span)

    def _earliest_due(self):
        dues = [int(item.attrs["due"].value) for item in self._table().all_items() if "due" in item.attrs]
        return datetime.fromtimestamp(min(dues), UTC) if dues else None

    def _table(self):
        from moto.dynamodb.models import dynamodb_backends

        return dynamodb_backends["123456789012"]["us-east-1"].get_table("Table")

    def items(self):
        """The table as JSON, with compressed bodies shown as text."""

        def shown(value):
            return {"S": zlib.decompress(value["B"]).decode()} if "B" in value else value

        return [
            {name: shown(value) for name, value in item.to_json()["Attributes"].items()}
            for item in self._table().all_items()
        ]

    # ---- The API

    def request(self, method, path, body=None, *, token=None, headers=None, raw=None):
        """A path that does not start with "/" is inside the project `shop`; a URL is one of the stack's links."""
        url = urlsplit(path.removeprefix(self.services().deployment.url))
        full_path = url.path if url.path.startswith("/") else f"{PROJECT}/{url.path}"
        event = {
            "version": "2.0",
            "rawPath": unquote(full_path),
            "queryStringParameters": dict(parse_qsl(url.query)),
            "headers": {"authorization": f"Bearer {token or self.token}", **(headers or {})},
            "requestContext": {"http": {"method": method}, "stage": "$default"},
            **(raw or {"body": None if body is None else json.dumps(body)}),
        }
        answer = self.invoke("api", event)
        return Response(
            answer["statusCode"], {name.lower(): value for name, value in answer["headers"].items()}, answer["body"]
        )

    def api(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.status < 300, response.text
        return response.json if response.text else None

    def get(self, path):
        return self.api("GET", path)

    def list(self, path):
        return self.get(path)["items"]

    def apply(self, query="", **document):
        return self.api("POST", f"apply?{query}", document)

    def run(self, rule, **request):
        started = self.api("POST", f"rules/{rule}/runs", request)
        self.settle()
        return self.get(f"runs/{started['id']}")

    def report(self, status, job="load", run_id="42", **fields):
        attempt = self.api("POST", "job-events", {"job": job, "run_id": run_id, "status": status, **fields})["attempt"]
        self.settle()
        return attempt

    def put_on_bus(self, detail, source="scheduler", detail_type="Job State Change"):
        envelope = {
            "source": source,
            "detail-type": detail_type,
            "time": f"{self.now:%Y-%m-%dT%H:%M:%SZ}",
            "detail": detail,
        }
        self.queues.put("jobs", json.dumps(envelope))
        self.settle()

    def gate(self, job="load", run_id="42", attempt=""):
        return self.get(f"jobs/{job}/runs/{run_id}/gate?attempt={attempt}")

    # ---- What AWS was asked to send

    def mail(self):
        from moto.ses.models import ses_backends

        return ses_backends["123456789012"]["us-east-1"].sent_messages

    def texts(self):
        from moto.sns.models import sns_backends

        return list(sns_backends["123456789012"]["us-east-1"].sms_messages.values())
