import re

import pytest

from tests.support import services


@pytest.fixture
def chat(world, shop, receiver):
    """Applies a project with a destination for each chat service, and whatever else is given."""
    receiver.answer = services.answer

    def apply(destinations=None, **sections):
        everything = services.destinations(receiver.url) | (destinations or {})
        world.apply(
            **shop.project(feishu_app=services.feishu_app_settings(receiver.url), destinations=everything, **sections)
        )
        world.settle()

    return apply


@pytest.fixture
def confirmation_link(world):
    return lambda position=-1: re.search(r'href="([^"]+/confirm/[^"]+)"', world.mail()[position].body)[1]
