"""A saved source, made ready to connect to."""

from tieout.checks.failure import CheckError
from tieout.config.entries import SourceEntry
from tieout.engines.source import Source
from tieout.runtime.address_guard import RefusedAddressError
from tieout.runtime.services import Services
from tieout.secrets.vault import SecretUnavailableError

NO_SQLITE = "sqlite reads files, so it is available only to `tieout check` and on the local stack"


def open_source(services: Services, entry: SourceEntry | None) -> Source:
    if entry is None:
        raise CheckError("the source has been deleted")
    source = entry.spec
    if source.engine == "sqlite" and not services.deployment.is_local:
        raise CheckError(NO_SQLITE)
    try:
        if source.host:
            services.guard.check_database(source.host, source.effective_port)
        return services.vault.open(entry.project, source)
    except (RefusedAddressError, SecretUnavailableError) as error:
        raise CheckError(str(error), "unreachable") from None
