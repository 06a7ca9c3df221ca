"""Keeps users' addresses away from the function's own network, and from Tieout itself."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address

_CARRY_IPV4_IN_LAST_BITS = (IPv6Network("64:ff9b::/96"), IPv6Network("::ffff:0:0:0/96"))
DEFAULT_PORTS = {"http": 80, "https": 443}


class RefusedAddressError(Exception):
    pass


def resolve_name(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class AddressGuard:
    allowed_ranges: Sequence[IPv4Network | IPv6Network]
    own_urls: Sequence[str]
    resolve: Callable[[str, int], list[str]] = resolve_name

    def addresses_for(self, host: str, port: int) -> list[Address]:
        """Where a request may go. Connect to these, not to the name, whose next answer may differ."""
        addresses = list(dict.fromkeys(ip_address(each) for each in self.resolve(host, port)))
        if self._is_own(host, port, addresses):
            raise RefusedAddressError("refused: that is Tieout's own address")
        if permitted := [each for each in addresses if _is_public(each) or self._is_allowed(each)]:
            return permitted
        raise RefusedAddressError(
            "refused: the host has a loopback, link-local or private address, outside the deployment's AllowedRanges"
        )

    def check_database(self, host: str, port: int) -> None:
        """Databases live on private addresses, but none lives on the function's own host or link."""
        with suppress(OSError, UnicodeError):  # the driver words a name that does not resolve
            for address in map(_reaches, map(ip_address, self.resolve(host, port))):
                is_near = address.is_loopback or address.is_link_local or address.is_unspecified
                if is_near and not self._is_allowed(address):
                    raise RefusedAddressError("refused: the host has a loopback or link-local address")

    def _is_allowed(self, address: Address) -> bool:
        return any(_reaches(address) in network for network in self.allowed_ranges)

    def _is_own(self, host: str, port: int, addresses: list[Address]) -> bool:
        for own in map(urlsplit, filter(None, self.own_urls)):
            if port != (own.port or DEFAULT_PORTS[own.scheme]):
                continue
            # API Gateway shares its addresses with other people's APIs, so there only the name tells.
            on_loopback = own.hostname == "127.0.0.1" and any(_reaches(each).is_loopback for each in addresses)
            if on_loopback or host.lower().rstrip(".") == own.hostname:
                return True
        return False


def _reaches(address: Address) -> Address:
    """The IPv4 address that an IPv6 spelling stands for."""
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _CARRY_IPV4_IN_LAST_BITS):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: Address) -> bool:
    address = _reaches(address)
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)
