"""A source's TLS settings, for drivers that take an SSLContext. Left to themselves, they verify nothing."""

import ssl

from tieout.checks.failure import CheckError
from tieout.engines.source import Source


def tls_context(source: Source) -> ssl.SSLContext | None:
    if source.effective_tls == "disable":
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if source.effective_tls == "require":
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif source.ca:
        try:
            context.load_verify_locations(cadata=source.ca.encode("ascii", "ignore").decode())
        except (ssl.SSLError, ValueError):
            raise CheckError("`ca` holds no certificate in PEM form", "unreachable") from None
    else:
        context.load_default_certs()
    return context
