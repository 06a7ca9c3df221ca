"""The two databases, each given as a URL or as the name of a source in a config file."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from tieout.config.problems import InvalidInput, suggest
from tieout.engines.source import Source
from tieout.secrets.secret import names_a_credential
from tieout_cli.config_file import ConfigFile
from tieout_cli.outcome import CommandError

_ENGINE_ALIASES = {"postgresql": "postgres", "spark": "hive"}


class Database(NamedTuple):
    name: str
    source: Source
    written: dict[str, Any]  # its fields for the new file, which never hold a password


def _variable(source: str, field: str = "password") -> str:
    return re.sub(r"\W", "_", f"{source}_{field}", flags=re.ASCII).upper()


def from_url(name: str, url: str) -> Database:
    """No error repeats the URL, or a part that a mistyped password could have spilled into."""
    try:
        fields = _fields_of(url)
        if _variable(name) in os.environ and "path" not in fields:
            fields.setdefault("password", os.environ[_variable(name)])
        readable = {"ca": Path(fields["ca"]).read_text("utf-8-sig")} if "ca" in fields else {}
        return _database(name, Source.parse(fields | readable), fields)
    except InvalidInput as error:
        raise CommandError(f"{name.upper()}: {'; '.join(map(str, error.problems))}") from None
    except (OSError, UnicodeError) as error:
        raise CommandError(f"{name.upper()}: cannot read `ca`: {error}") from None
    except ValueError:
        raise CommandError(
            f"{name.upper()} must be like mysql://USER@HOST:PORT/DATABASE or sqlite:FILE, with any punctuation in a "
            "password percent-encoded; or give --config, and a source's name"
        ) from None


def _fields_of(url: str) -> dict[str, Any]:
    scheme, _, rest = url.partition(":")
    if scheme.lower() == "sqlite":
        # As in SQLAlchemy, three slashes start a relative path; here they may start an absolute one too.
        paths = [Path(rest.removeprefix(start)).expanduser() for start in ("///", "//")]
        return {"engine": "sqlite", "path": str(next(filter(Path.is_file, paths), paths[-1]).resolve())}
    parts = urlsplit(url)
    if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        raise ValueError
    engine = parts.scheme.partition("+")[0]
    login = {"user": parts.username, "password": parts.password, "database": parts.path.lstrip("/")}
    fields: dict[str, Any] = {"engine": _ENGINE_ALIASES.get(engine, engine), "host": parts.hostname}
    fields |= {"port": parts.port} if parts.port else {}
    fields |= {field: unquote(text) for field, text in login.items() if text} | dict(parse_qsl(parts.query))
    if "schema" in fields and fields["engine"] == "postgres":
        fields["session"] = {"search_path": '"' + fields.pop("schema").replace('"', '""') + '"'}
    if "ca" in fields:
        fields["ca"] = str(Path(fields["ca"]).expanduser().resolve())
    return fields


def from_file(name: str, file: ConfigFile) -> Database:
    sources = (file.data.get("sources") if isinstance(file.data, dict) else None) or {}
    if not isinstance(sources, dict) or name not in sources:
        shown = "that URL" if ":" in name else f"'{name}'"
        raise CommandError(f"--config has no source named {shown}; {suggest(name, sources)}")
    with file.locating_problems():
        if unset := [problem for problem in file.unset_variables if problem.path[:2] == ("sources", name)]:
            raise InvalidInput(unset)
        try:
            source = Source.parse(sources[name])
        except InvalidInput as error:
            raise InvalidInput(problem.under("sources", name) for problem in error.problems) from None
    if source.password and source.password.text is None:
        raise CommandError(f"`init` uses no AWS, so it cannot read the stored password of {name}; use {{env: NAME}}")
    # What came from the environment still will. A path is resolved, since the new file may lie elsewhere.
    written = file.written["sources"][name]
    return _database(name, source, {k: v if isinstance(v, dict) else sources[name][k] for k, v in written.items()})


def _database(name: str, source: Source, fields: dict[str, Any]) -> Database:
    if isinstance(fields.get("password"), str):
        fields = fields | {"password": {"env": _variable(name)}}
    for variable, value in (fields.get("session") or {}).items():
        if isinstance(value, str) and names_a_credential(variable):
            fields = fields | {"session": fields["session"] | {variable: {"env": _variable(name, variable)}}}
    return Database(name, source, fields)
