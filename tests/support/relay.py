"""Loopback listeners that stand in front of a test's own server, to break its connections or change their transport."""

import base64
import select
import socket
import ssl
import struct
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from thrift.transport.TSocket import TSocket

from tests.support.database_servers import HOST


def server_context(directory):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(directory / "server.crt", directory / "server.key")
    return context


@contextmanager
def _serving(server, source, tls):
    server.daemon_threads = True
    server.handle_error = lambda *_: None
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield source | {"port": server.server_address[1]}
    finally:
        server.shutdown()
        server.server_close()


def relay(source, *, cut_after=None, stall_after=None, drop_first=0, tls=None):
    """Gives a source that goes through it. It can cut or stall after so many of the server's bytes, or add TLS."""
    connections = count()

    class Handler(BaseRequestHandler):
        def handle(self):
            if next(connections) < drop_first:
                return
            with socket.create_connection((HOST, source["port"])) as server, suppress(OSError):
                self.pass_bytes(server)

        def pass_bytes(self, server):
            passed, client = 0, self.request
            while True:
                stalled = stall_after is not None and passed >= stall_after
                ready = select.select([client] if stalled else [client, server], [], [])[0]
                if not (data := ready[0].recv(65536)):
                    return
                if ready[0] is client:
                    server.sendall(data)
                    continue
                limit = next((each for each in (cut_after, stall_after) if each is not None), None)
                client.sendall(data if limit is None else data[: limit - passed])
                passed += len(data)
                if cut_after is not None and passed >= cut_after:
                    return

    return _serving(ThreadingTCPServer((HOST, 0), Handler), source, tls)


def hive_over_http(source, *, tls=None):
    """HiveServer2's HTTP transport, in front of a binary one, since Spark's own HTTP listener binds every address."""
    from impala._thrift_api import get_transport

    login = "Basic " + base64.b64encode(f"{source['user']}:{source['password']}".encode()).decode()
    lines = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path != "/cliservice" or self.headers["Authorization"] != login:
                self.send_error(404 if self.path != "/cliservice" else 401)
                return
            line = TSocket(HOST, source["port"])
            get_transport(line, HOST, "hive", "PLAIN", "gateway", "unchecked").open()
            lines.append(line)  # Spark ends a session with the connection that opened it
            line.write(struct.pack(">I", len(request)) + request)
            answer = line.readAll(struct.unpack(">I", line.readAll(4))[0])
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    return _serving(ThreadingHTTPServer((HOST, 0), Handler), source | {"transport": "http"}, tls)
