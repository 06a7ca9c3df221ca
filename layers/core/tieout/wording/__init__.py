"""Built-in messages, in one file a language."""

import tomllib
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files

Say = Callable[..., str]


@cache
def phrases(language: str) -> dict[str, str]:
    return tomllib.loads(files(__name__).joinpath(f"{language}.toml").read_text("utf-8"))


def _say(language: str, key: str, /, **values: object) -> str:
    return phrases(language)[key].format(**values)


def speaker(language: str) -> Say:
    return partial(_say, language)
