"""The templates and the static files."""

import hashlib
import json
import shlex
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tieout.channels.notice import spell_time

_HERE = Path(__file__).parent
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


class Asset(NamedTuple):
    content_type: str
    text: str
    digest: str


@cache
def assets() -> dict[str, Asset]:
    return {
        path.name: Asset(f"{_TYPES[path.suffix]}; charset=utf-8", text, hashlib.sha256(text.encode()).hexdigest()[:12])
        for path in (_HERE / "static").iterdir()
        for text in [path.read_text("utf-8")]
    }


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "business_time": spell_time,
        "count": "{:,}".format,
        "as_json": partial(json.dumps, ensure_ascii=False),
        "shell_word": shlex.quote,
    }
    return environment
