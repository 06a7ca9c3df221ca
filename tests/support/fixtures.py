"""A pytest plugin: the handlers on moto (`world`), the deployed template (`stack`), and what both talk to."""

import pytest

from tests.support.receiver import Receiver, serving
from tests.support.shop import Shop


@pytest.fixture
def receiver():
    with serving(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def shop(tmp_path, receiver):
    return Shop(tmp_path, receiver.url)


@pytest.fixture
def world(receiver):
    from tests.support.aws import mocked_aws
    from tests.support.world import World

    with mocked_aws():
        world = World()
        receiver.now = lambda: world.now
        yield world
    assert not world.violations


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared, so each test works in a project of its own."""
    from tests.support.stack import local_stack

    with local_stack(tmp_path_factory.mktemp("stack")) as stack:
        yield stack
