"""Built-in messages, in one file a language."""

import tomllib
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files

Say = Callable[..., str]


@cache
def phrases(language: str, package: str = __name__) -> dict[str, str]:
    return tomllib.loads(files(package).joinpath(f"{language}.toml").read_text("utf-8"))


def _say(language: str, package: str, key: str, /, **values: object) -> str:
    return phrases(language, package)[key].format(**values)


def speaker(language: str, package: str = __name__) -> Say:
    return partial(_say, language, package)
