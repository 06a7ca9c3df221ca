"""Words and times, as one reader is to see them."""

from dataclasses import dataclass
from datetime import datetime

from tieout.wording import phrases, speaker

from . import wording
from .wording.problems import translate

LANGUAGES: dict[str, str] = {"en": "English", "ja": "日本語", "zh": "中文"}
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60))


@dataclass(frozen=True)
class Speech:
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        return speaker(self.language, wording.__name__)(key, **values)

    def get(self, key: str, otherwise: str = "") -> str:
        return phrases(self.language, wording.__name__).get(key, otherwise)

    def problem(self, message: str) -> str:
        return translate(message, self.language)

    def word(self, value: str) -> str:
        """For one of the API's fixed values, such as a status. Names of products stay as they are."""
        return self.get(f"is_{value}", value)

    def option(self, field: str, value: str) -> str:
        return self.get(f"{field}_{value or 'unset'}") or self.word(value or "unset")

    def ago(self, moment: datetime, now: datetime) -> str:
        seconds = (now - moment).total_seconds()
        spans = (self(f"{unit}_ago", count=int(seconds // size)) for unit, size in _UNITS if seconds >= size)
        return next(spans, self("just_now"))

    def span(self, start: datetime | None, end: datetime | None) -> str:
        if start is None or end is None:
            return "–"
        seconds = (end - start).total_seconds()
        return (
            self("seconds", count=f"{seconds:.2f}") if seconds < 120 else self("minutes", count=f"{seconds / 60:.0f}")
        )
