"""A Thrift client for HiveServer2, put together from impyla's parts.

impyla's own `connect` takes no CA as text and no time-out over HTTP, and its cursor takes a cancelled query for a
finished one.
"""

from base64 import b64encode
from typing import Any

from impala._thrift_api import ImpalaHttpClient, get_transport
from impala._thrift_gen.TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport.TSocket import TSocket
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TBufferedTransport

from tieout.engines.source import Source
from tieout.engines.tls import tls_context

_SUCCESSES = (ttypes.TStatusCode.SUCCESS_STATUS, ttypes.TStatusCode.SUCCESS_WITH_INFO_STATUS)
_BUFFER_BYTES = 64 * 1024


class HiveRefusal(Exception):
    pass


class HiveClient:
    def __init__(self, source: Source, read_seconds: int) -> None:
        self.user = source.user or "anonymous"
        password = source.password_text() or "anonymous"  # PLAIN needs one, even where the server ignores it
        host, port, context = source.host or "", source.effective_port, tls_context(source)
        if source.transport == "http":
            address = f"{f'[{host}]' if ':' in host else host}:{port}/{source.effective_http_path}"
            line = ImpalaHttpClient(
                f"{'https' if context else 'http'}://{address}", ssl_context=context, http_cookie_names="*"
            )
            login = b64encode(f"{self.user}:{password}".encode()).decode()
            headers = {} if source.auth == "nosasl" else {"Authorization": f"Basic {login}"}
            line.setGetCustomHeadersFunc(lambda cookies, _: headers | ({"Cookie": cookies} if cookies else {}))
            self._transport = TBufferedTransport(line, _BUFFER_BYTES)
        else:
            # The context has checked the host's name already, or has been told not to.
            line = (
                TSSLSocket(host, port, ssl_context=context, validate_callback=lambda *_: None)
                if context
                else TSocket(host, port)
            )
            self._transport = get_transport(line, host, "hive", (source.auth or "plain").upper(), self.user, password)
        line.setTimeout(read_seconds * 1000)
        self._transport.open()
        self._client = TCLIService.Client(TBinaryProtocolAccelerated(self._transport))

    def call(self, method: str, **fields: object) -> Any:
        response = getattr(self._client, method)(getattr(ttypes, f"T{method}Req")(**fields))
        if response.status.statusCode not in _SUCCESSES:
            raise HiveRefusal(response.status.errorMessage or f"the server refused {method}")
        return response

    def close(self) -> None:
        self._transport.close()
