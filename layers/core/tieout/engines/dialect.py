"""How an engine's SQL splits into tokens, and what in it could get round a guard."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pygments import token as types
from pygments.lexer import RegexLexer

TokenKind = Literal["word", "name", "string", "comment", "doubtful", "symbol"]

_KINDS: dict[object, TokenKind] = {
    types.Keyword: "word",
    types.Name: "name",
    types.String: "string",
    types.Comment: "comment",
    types.Error: "doubtful",
}
WORD_CHARACTER = r"(?:[\w$]|[^\x00-\x7f\s])"


def quoted(mark: str, *, backslash_escapes: bool = False) -> str:
    inside = rf"[^{mark}\\]|\\[\s\S]" if backslash_escapes else f"[^{mark}]"
    return f"{mark}(?:{inside}|{mark}{mark})*+{mark}"


class Token(NamedTuple):
    kind: TokenKind  # a `word` may be a keyword; a `name` is quoted
    text: str
    start: int


@dataclass(frozen=True)
class Dialect:
    """Its fields are regular expressions. Quotes and comments must end just where the server ends them."""

    version_query: str
    strings: str
    names: str
    line_comment: str
    refused_functions: str
    guarded_variables: str = "(?!)"
    variable_name: str = r"[A-Za-z_]\w*"
    doubtful: str = "(?!)"  # what versions of the server read in different ways
    nests_comments: bool = False
    runs_scripts: bool = False
    calls_after_dot: bool = False  # (x).f is f(x)

    def guards(self, variable: str) -> bool:
        return re.fullmatch(self.guarded_variables, variable, re.IGNORECASE) is not None

    def tokens(self, sql: str) -> Iterator[Token]:
        for start, token_type, text in self._lexer.get_tokens_unprocessed(sql):
            if token_type is not types.Whitespace:
                yield Token(_KINDS.get(token_type, "symbol"), text, start)

    @cached_property
    def _lexer(self) -> RegexLexer:
        class DialectLexer(RegexLexer):
            flags = re.IGNORECASE
            tokens = {
                "root": [
                    (r"[ \n]+", types.Whitespace),  # these three are most tokens, and start nothing longer
                    (r"[(),]", types.Punctuation),
                    (r"[a-z]\w*+(?=[ \n(),])", types.Keyword),
                    (rf"{self.line_comment}|/\*[\s\S]*?\*/", types.Comment),
                    (self.doubtful, types.Error),
                    (r"\s", types.Whitespace),
                    (self.strings, types.String),
                    (self.names, types.Name),
                    (r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?|(?-i:\\N)", types.Number),
                    (rf"(?!\$){WORD_CHARACTER}+", types.Keyword),
                    (r"/\*|.", types.Punctuation),
                ]
            }

        return DialectLexer()
