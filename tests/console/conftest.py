import pytest

from tests.console.html_browser import HtmlBrowser


@pytest.fixture
def stranger(world):
    return HtmlBrowser(world)


@pytest.fixture
def admin(world):
    return HtmlBrowser(world).sign_in()


@pytest.fixture
def token_of(world):
    def make(role, project="shop"):
        return world.api("POST", "/v1/tokens", {"name": role, "project": project, "role": role})["token"]

    return make


@pytest.fixture
def signed_in_as(world, token_of):
    return lambda role, project="shop": HtmlBrowser(world).sign_in(token_of(role, project))
