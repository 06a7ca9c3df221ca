"""A line on the terminal that says how far a slow command has come."""

import sys
import time

from tieout_cli.run_table import as_text

_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.1
_CLEAR_LINE = "\r\x1b[K"


class ProgressLine:
    def __init__(self, doing: str, total: int) -> None:
        self._doing, self._total = doing, total
        self._started = time.monotonic()
        self._next_drawing = self._started + _PATIENCE_SECONDS
        self._shown = False

    def show(self, done: int, *details: str) -> None:
        if (now := time.monotonic()) >= self._next_drawing and sys.stderr.isatty():
            count = f"{done} of {self._total} done" if self._total > 1 else ""
            parts = filter(None, [count, *details, f"{now - self._started:.0f} s"])
            print(f"{_CLEAR_LINE}{self._doing}: {', '.join(parts)}", end="", file=sys.stderr, flush=True)
            self._next_drawing, self._shown = now + _REDRAW_SECONDS, True

    def say(self, news: str) -> None:
        """A line that stays, and goes to a log too."""
        self.clear()
        print(as_text(news), file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
