"""`tieout init`: writes a config file with a rule for each table of two databases."""

import os
import shlex
import sys
import textwrap
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from pathlib import Path
from typing import Any

import yaml

from tieout.checks.rule import SIDES
from tieout.config.problems import InvalidInput
from tieout.config.project import MAX_FILE_BYTES, parse_name
from tieout_cli.config_file import ConfigFile
from tieout_cli.outcome import OK, CommandError, print_json
from tieout_cli.run_table import as_text
from tieout_cli.scaffold.databases import from_file, from_url
from tieout_cli.scaffold.table_pairs import Survey
from tieout_cli.scaffold.table_rules import RuleWriter

_EPILOG = """\
SOURCE and TARGET are URLs, or with --config, names of that file's sources:
  ENGINE://USER@HOST:PORT/DATABASE   mysql, mariadb, postgres, hive, starrocks or doris
  ...?tls=require&timezone=UTC       any other field of a source; on postgres, also schema=NAME
  sqlite:FILE
Give passwords in SOURCE_PASSWORD and TARGET_PASSWORD. None is ever written to the file.

Each rule compares a table's count of rows, each column's count of values, and the sums of its
numbers. A table or column on one side only makes its rule err, unless you --exclude it.

example:
  tieout init mysql://reader@old-db/shop postgres://reader@new-db/shop --exclude 'tmp_*'
  tieout check tieout.yaml --tag migration --html sign-off.html
"""


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        is_block = "\n" in data and data.replace("\n", "").isprintable()
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, "|" if is_block else None if data.isprintable() else '"'
        )


_Dumper.add_representer(str, _Dumper.represent_str)


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EPILOG, RawDescriptionHelpFormatter
    parser.add_argument("source", metavar="SOURCE", help="the database that is known to be right")
    parser.add_argument("target", metavar="TARGET", help="its copy")
    parser.add_argument("--config", type=Path, metavar="FILE", help="a config file that has both as sources")
    parser.add_argument("-o", "--output", default="tieout.yaml", metavar="FILE", help="default: tieout.yaml; - prints")
    parser.add_argument("--force", action="store_true", help="replace the output file if it exists")
    parser.add_argument("--tag", default="migration", help="tags the rules and starts their names (default: migration)")
    for option, what in (("--table", "only these tables"), ("--exclude", "leave out these tables, or TABLE.COLUMN")):
        parser.add_argument(option, action="append", default=[], metavar="GLOB", help=f"{what}; repeatable")


def run(args: Namespace) -> int:
    _check_options(args)
    file = ConfigFile(args.config) if args.config else None
    given = {side: getattr(args, side) for side in SIDES}
    databases = {side: from_file(given[side], file) if file else from_url(side, given[side]) for side in SIDES}
    if databases["source"].source == databases["target"].source:
        raise CommandError("SOURCE and TARGET are the same database, so every rule would pass")
    survey = Survey(databases, args.table, args.exclude)
    document: dict[str, Any] = {"timezone": file.written["timezone"]} if file and "timezone" in file.written else {}
    document["sources"] = {database.name: database.written for database in databases.values()}
    document["rules"] = RuleWriter(databases, args.tag).rules(survey)
    notes = [as_text(note) for note in survey.notes]
    text = _as_yaml(document, notes)
    for note in notes:
        print(note, file=sys.stderr)
    if args.output == "-":
        print_json(document) if args.json else print(text, end="")
        return OK
    try:
        Path(args.output).write_text(text, "utf-8")
    except OSError as error:
        raise CommandError(f"cannot write {args.output}: {error.strerror}") from None
    if args.json:
        print_json({"file": args.output, "tables": len(survey.tables), "rules": [*document["rules"]], "notes": notes})
    else:
        _print_next_steps(args, document, len(survey.tables))
    return OK


def _check_options(args: Namespace) -> None:
    try:
        parse_name(args.tag)
    except InvalidInput as error:
        raise CommandError(f"--tag: {error.problems[0]}") from None
    if args.output != "-" and (output := Path(args.output)).exists():
        if args.config and output.resolve() == args.config.resolve():
            raise CommandError("the new file would replace --config; name another with --output")
        if not args.force:
            raise CommandError(f"{output} exists; name another file with --output, or replace it with --force")


def _as_yaml(document: dict[str, Any], notes: list[str]) -> str:
    heading = ["Written by `tieout init`. Run it again when a table or column is added.", *notes]
    comments = "".join(f"# {line}\n" for note in heading for line in textwrap.wrap(note, 118, subsequent_indent="  "))
    text = comments + yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    if len(text.encode()) > MAX_FILE_BYTES:
        raise CommandError("the rules would pass the limit of 5 MB for a config file; write them in parts with --table")
    return text


def _print_next_steps(args: Namespace, document: dict[str, Any], tables: int) -> None:
    print(f"Wrote {len(document['rules'])} rules for {tables} tables to {args.output}. Next:")
    for fields in document["sources"].values():
        for value in [fields.get("password"), *(fields.get("session") or {}).values()]:
            if isinstance(value, dict) and value["env"] not in os.environ:
                print(f"  export {value['env']}=...")
    print(f"  {shlex.join(['tieout', 'check', args.output, '--tag', args.tag, '--html', 'sign-off.html'])}")
