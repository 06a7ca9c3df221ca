"""How a command ends."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

OK, FAILED, ERROR = 0, 1, 2


class CommandError(Exception):
    """Ends the command with this message and exit code 2."""


def exit_code(statuses: Iterable[str]) -> int:
    codes = {"passed": OK, "open": OK, "failed": FAILED, "blocked": FAILED}
    return max((codes.get(status, ERROR) for status in statuses), default=OK)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, ensure_ascii=False))


@contextmanager
def needing_local_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise CommandError(
            f'this needs {error.name}, which comes with the `local` extra: pip install ".[local]"'
        ) from None
