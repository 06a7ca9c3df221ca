"""Refuses SQL that could do more than read. It looks at tokens only: the server gets the text as it was written."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tieout.engines.columns import clip
from tieout.engines.dialect import Dialect, Token
from tieout.engines.registry import connection_class

_READS = {"SELECT", "VALUES", "TABLE"}
_WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}
_UNCLOSED = {"'", '"', "`", "/*"}
_REFUSED_PHRASES = {
    "INTO": "writes the result somewhere",
    "INSERT OVERWRITE": "writes",
    "NEXT VALUE FOR": "advances a sequence",
    "FOR UPDATE": "takes locks",
    "FOR SHARE": "takes locks",
    "FOR KEY SHARE": "takes locks",
    "FOR NO KEY UPDATE": "takes locks",
    "LOCK IN SHARE MODE": "takes locks",
}


def check_read_only(sql: str, engine: str) -> str:
    """Raises ValueError, with the cause, unless `sql` is one statement that only reads.

    Returns the text up to its last token: some servers refuse a final semicolon, or a comment after it.
    """
    if "\0" in sql:
        raise ValueError("the SQL contains a NUL character")
    dialect = connection_class(engine).dialect
    tokens = _statement(sql, dialect)
    words = list(_keywords(tokens))
    first = next((word for word in words if word != "("), "")
    if first not in {*_READS, "WITH", "FROM"}:
        found = clip(tokens[words.index(first)].text, 40) if first else "nothing"
        raise ValueError(f"the SQL must be a query that starts with SELECT or WITH; found {found}")
    _check_with_clauses(words)
    _check_phrases(words, dialect)
    _check_calls(tokens, dialect)
    return sql[: tokens[-1].start + len(tokens[-1].text)]


def _statement(sql: str, dialect: Dialect) -> list[Token]:
    tokens = []
    for token in dialect.tokens(sql):
        if token.kind == "comment":
            _check_comment(token.text, dialect)
        elif token.kind == "doubtful":
            raise ValueError(f"the SQL cannot have {clip(token.text, 40)}, which servers read in different ways")
        elif token.text in _UNCLOSED:
            raise ValueError(f"the SQL has a {token.text} that is never closed")
        else:
            tokens.append(token)
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    if any(token.text == ";" for token in tokens):
        raise ValueError("the SQL must be a single statement; found a second one after ';'")
    return tokens


def _check_comment(comment: str, dialect: Dialect) -> None:
    if re.match(r"/\*M?!", comment, re.IGNORECASE):
        raise ValueError("the SQL cannot have an executable comment, /*! ... */")
    if comment.startswith("/*") and dialect.nests_comments and "/*" in comment[2:]:
        raise ValueError("the SQL cannot have a comment inside a comment")
    if not comment.startswith("/*") and re.search(r"\r[^\r]|\\\r?\Z", comment):
        raise ValueError("a comment cannot end in a backslash or a lone carriage return: servers differ on its end")
    if hint := re.match(r"(?:/\*|--)\s*\+(.*)", comment, re.DOTALL):
        _check_hint(hint[1], dialect)


def _check_hint(hint: str, dialect: Dialect) -> None:
    for name in re.findall(r"""(\w+)['"`]?\s*[=(]""", hint):
        if dialect.guards(name):
            raise ValueError(f"the SQL cannot set {name} in a hint: Tieout's limits or verdicts rest on it")
    # Some servers read a hint as tokens, so that a quote or comment in it could carry on past its end.
    spills = (token.kind in ("comment", "doubtful") or token.text in _UNCLOSED for token in dialect.tokens(hint))
    if hint.endswith("*/") and ("\\" in hint or any(spills)):
        raise ValueError("a hint cannot hold a backslash, a comment or an unclosed quote")


def _keywords(tokens: list[Token]) -> Iterator[str]:
    """Each token in upper case, or as <name> or <string> where it cannot be a keyword."""
    previous = ""
    for token, following in pairwise([*tokens, Token("symbol", "", 0)]):
        # Servers differ on where a word starts, so before these, nothing is taken for a name.
        is_name = previous in (".", "AS") and not re.fullmatch("outfile|dumpfile|@.*", following.text, re.IGNORECASE)
        if token.kind in ("name", "string"):
            previous = f"<{token.kind}>"
        else:
            previous = "<name>" if token.kind == "word" and is_name else token.text.upper()
        yield previous


def _check_with_clauses(words: list[str]) -> None:
    """A write can start only after a WITH list or inside one. Anywhere else, its keyword is a column or function."""
    in_with_list = [False]  # for each open bracket
    for previous, word, following in zip(["(", *words], words, [*words[1:], ""], strict=False):
        if word == "(":
            in_with_list.append(False)
        elif word == ")" and len(in_with_list) > 1:
            in_with_list.pop()
        elif word == "WITH" and previous == "(":
            in_with_list[-1] = True
        elif word in _READS:
            in_with_list[-1] = False
        elif word in _WRITES and not (word in ("INSERT", "REPLACE") and following == "("):  # those are also functions
            follows_list = in_with_list[-1] and previous not in ("WITH", "RECURSIVE", ",")
            opens_entry = previous == "(" and in_with_list[-2:-1] == [True] and following not in (",", ")")
            if follows_list or opens_entry:
                raise ValueError(f"the SQL can only read, but has {word} after WITH")


def _check_phrases(words: list[str], dialect: Dialect) -> None:
    text = f" {' '.join(words)} "
    if dialect.runs_scripts and " USING <string> " in text:
        raise ValueError("the SQL can only read, but TRANSFORM ... USING runs a script on the cluster")
    for phrase, effect in _REFUSED_PHRASES.items():
        if f" {phrase} " in text:
            raise ValueError(f"the SQL can only read, but {phrase} {effect}")


def _check_calls(tokens: list[Token], dialect: Dialect) -> None:
    texts = [token.text for token in tokens]
    for previous, text, following in zip(["", *texts], texts, [*texts[1:], ""], strict=False):
        name, is_call = text.strip('"`[]'), following == "(" or (previous == "." and dialect.calls_after_dot)
        if is_call and re.fullmatch(dialect.refused_functions, name, re.IGNORECASE):
            raise ValueError(f"the SQL can only read tables, but {name}() reaches beyond them")
