"""A real HTTP server on loopback that records requests and answers as told."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Received:
    method: str
    target: str
    headers: dict
    body: bytes
    at: object = None
    status: int = 0

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Receiver:
    url: str = ""
    requests: list = field(default_factory=list)
    answer: object = lambda request: (200, "ok")  # or (status, body, headers); a body that is not text is sent as JSON
    now: object = lambda: None

    def taken(self, path=None):
        return [each for each in self.requests if 200 <= each.status < 300 and path in (None, each.path)]

    def notices(self, path=None):
        return [each.json for each in self.taken(path)]

    def types(self, path=None):
        return [notice["type"] for notice in self.notices(path)]


@contextmanager
def serving(receiver, tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            request = Received(
                self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body, receiver.now()
            )
            receiver.requests.append(request)
            request.status, text, *headers = receiver.answer(request)
            content = (text if isinstance(text, str) else json.dumps(text)).encode()
            with suppress(OSError):  # the sender may have given up
                self.send_response(request.status)
                for name, value in {**(headers[0] if headers else {}), "content-length": len(content)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

        do_PATCH = do_GET = do_POST

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        receiver.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        yield receiver
        server.shutdown()
