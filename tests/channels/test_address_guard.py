"""The resolver and the socket are stand-ins here, so nothing leaves the machine."""

import socket
import ssl
from functools import cache
from ipaddress import ip_network

import pytest

from tests.support import certificates
from tests.support.receiver import Receiver, serving
from tieout.channels import web
from tieout.runtime.address_guard import AddressGuard, RefusedAddressError

PUBLIC = "93.184.216.34"
OWN = ["https://abc.execute-api.us-east-1.amazonaws.com", "http://127.0.0.1:4566/_aws/execute-api/abc/$default"]


def numeric_only(host, port):
    """The system's own reading of numeric spellings, with no look-up."""
    return [
        found[4][0] for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    ]


@pytest.fixture
def dialled(monkeypatch):
    addresses = []

    def refuse(address, *_, **__):
        addresses.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    return addresses


def outcome(guard, url):
    with pytest.raises(web.NoAnswerError) as raised:
        web.request(guard, url, b"{}")
    return raised.value.result


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "0.0.0.0", "0"),
        *("169.254.169.254", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1", "224.0.0.1", "255.255.255.255"),
        *("[::1]", "[::]", "[fe80::1]", "[fd00:ec2::254]", "[fec0::1]", "[ff02::1]", "[::127.0.0.1]"),
        *("[::ffff:127.0.0.1]", "[::ffff:a9fe:a9fe]", "[64:ff9b::a00:1]", "[2002:a9fe:a9fe::]"),
    ],
)
def test_private_addresses_are_refused_in_any_spelling(dialled, host):
    assert outcome(AddressGuard([], OWN, numeric_only), f"http://{host}/").status == "failed"
    assert dialled == []


def test_the_address_that_was_checked_is_the_one_connected_to(dialled):
    answers = iter([["10.0.0.1", PUBLIC], ["169.254.169.254"]])
    guard = AddressGuard([], OWN, lambda *_: next(answers))
    assert [outcome(guard, "https://changing.example/").status for _ in range(2)] == ["retry", "failed"]
    assert dialled == [(PUBLIC, 443)]


def test_a_deployment_can_allow_a_range(dialled):
    guard = AddressGuard([ip_network("10.1.0.0/16")], OWN, numeric_only)
    assert [outcome(guard, f"http://{host}/").status for host in ("10.1.2.3", "10.2.0.1")] == ["retry", "failed"]
    assert dialled == [("10.1.2.3", 80)]


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://ABC.execute-api.us-east-1.amazonaws.com./v1", PUBLIC),
        ("http://localhost:4566/", "127.0.0.1"),
        ("http://x.example:4566/", "127.0.0.2"),
    ],
)
def test_tieouts_own_address_is_refused_even_in_an_allowed_range(dialled, url, address):
    guard = AddressGuard([ip_network("127.0.0.0/8")], OWN, lambda *_: [address])
    assert "own address" in outcome(guard, url).detail
    assert dialled == []


def test_a_name_that_does_not_resolve_is_an_outage(dialled):
    def fail(*_):
        raise socket.gaierror("Name or service not known")

    assert outcome(AddressGuard([], OWN, fail), "https://gone.example/").status == "retry"


def test_the_request_names_the_host_and_not_its_address(receiver):
    guard = AddressGuard([ip_network("127.0.0.0/8")], OWN, lambda *_: ["127.0.0.1"])
    url = receiver.url.replace("127.0.0.1", "user:pass@hooks.example")
    receiver.answer = lambda _: (200, "ok", {"set-cookie": "a=b"})
    for _ in range(2):
        web.request(guard, url, b"{}")
    headers = receiver.requests[-1].headers
    assert headers["host"].startswith("hooks.example:") and headers["authorization"] == "Basic dXNlcjpwYXNz"
    assert "cookie" not in headers


def test_a_certificate_is_checked_against_the_hosts_name_and_not_the_address_connected_to(tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text(certificates.issue(tmp_path))  # the certificate is for 127.0.0.1 alone
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    guard = AddressGuard([ip_network("127.0.0.0/8")], OWN, lambda *_: ["127.0.0.1"])
    with serving(Receiver(), tls) as receiver:
        assert "certificate verify failed" in outcome(guard, receiver.url).detail
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.setattr(web, "_client", cache(web._client.__wrapped__))
        assert web.request(guard, receiver.url, b"{}").status == 200
        assert "Hostname mismatch" in outcome(guard, receiver.url.replace("127.0.0.1", "hooks.example")).detail
    assert len(receiver.requests) == 1


def test_a_database_may_be_private_but_not_on_the_functions_own_link():
    guard = AddressGuard([], OWN, numeric_only)
    guard.check_database("10.0.0.1", 3306)
    for host in ("127.0.0.1", "169.254.169.254", "::ffff:127.0.0.1"):
        with pytest.raises(RefusedAddressError):
            guard.check_database(host, 3306)
