"""What a browser's form sent."""

from typing import Any
from urllib.parse import parse_qs

from ..request_body import parse_json


class Posted:
    def __init__(self, body: bytes = b"") -> None:
        self._values = parse_qs(body.decode(errors="replace"), keep_blank_values=True)
        # The button that was pressed, such as `save` or `add:metrics`.
        self.verb, _, self.argument = self["do"].partition(":")

    def __getitem__(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return [value.replace("\r\n", "\n") for value in self._values.get(name, [])]

    def mapping(self, name: str) -> dict[str, Any]:
        """A hidden field that holds JSON."""
        document = parse_json(self[name].encode())
        return document if isinstance(document, dict) else {}
