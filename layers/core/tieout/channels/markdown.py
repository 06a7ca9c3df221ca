"""Keeps values from being read as Markdown."""

import re

from tieout.channels.template import Markup

_SPECIAL = re.compile(r"[\\*_~`|\[\]<>#]")
_PLAIN_URL = re.compile(r"https?://[^\s<>\[\]()*`|]+")


def markdown_with(spell: str) -> Markup:
    """`spell` formats a special `char`, or its `code`. A value that is just a URL is left alone, to stay a link."""

    def escape(text: str) -> str:
        if _PLAIN_URL.fullmatch(text):
            return text
        return _SPECIAL.sub(lambda special: spell.format(char=special[0], code=ord(special[0])), text)

    return Markup(escape=escape)


MARKDOWN = markdown_with("\\{char}")
