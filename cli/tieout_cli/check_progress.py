"""A line on the terminal that says how far a slow check has come."""

import sys
import time

_PATIENCE_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


class ProgressLine:
    def __init__(self, rules: int) -> None:
        self._rules = rules
        self._started = time.monotonic()
        self._shown = False

    def show(self, rules_done: int, rows: int) -> None:
        seconds = time.monotonic() - self._started
        if seconds >= _PATIENCE_SECONDS and sys.stderr.isatty():
            rules = f"{rules_done} of {self._rules} rules done, " if self._rules > 1 else ""
            print(
                f"{_CLEAR_LINE}Checking: {rules}{rows:,} rows read, {seconds:.0f} s",
                end="",
                file=sys.stderr,
                flush=True,
            )
            self._shown = True

    def clear(self) -> None:
        if self._shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
