"""Authors' message templates. They have no loops, calls or arithmetic, so time and output follow from their size."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from io import StringIO

from jinja2 import TemplateSyntaxError, Undefined, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tieout.channels.notice import Value
from tieout.config.problems import suggest

TASK_VARIABLES = (
    "ALL_TASK_COUNT",
    "ALREADY_COMPLETED_TASK_COUNT",
    "SUCCEEDED_TASK_COUNT",
    "ERROR_TASK_COUNT",
    "CANCELED_TASK_COUNT",
    "ALREADY_COMPLETED_TASK_NAMES",
    "SUCCEEDED_TASK_NAMES",
    "ERROR_TASK_NAMES",
    "CANCELED_TASK_NAMES",
)
JOB_VARIABLES = (
    "JOB_ID",
    "JOB_NAME",
    "JOB_STATUS",
    "JOB_URL",
    "JOB_ERROR",
    "TRANSFERRED_RECORD_COUNT",
    "SKIPPED_RECORD_COUNT",
    "BUSINESS_TIME",
    *TASK_VARIABLES,
)
RULE_VARIABLES = ("RULE_NAME", "RUN_STATUS", "RUN_URL", "ACK_URL", "BUSINESS_TIME", "SUMMARY")

MOST_OUTPUT = 128 * 1024
_FILTERS = ("upper", "lower", "capitalize", "trim", "truncate", "default", "length", "int")
_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Name, nodes.Const, nodes.List, nodes.Tuple, nodes.Filter, nodes.Keyword),
    *(nodes.If, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
)


class BadTemplateError(ValueError):
    pass


def _unchanged(text: str) -> str:
    return text


@dataclass(frozen=True)
class Markup:
    """How text lands in one kind of message."""

    escape: Callable[[str], str] = _unchanged  # applied to values
    adapt: Callable[[str], str] = _unchanged  # applied to what the author typed
    missing: str = ""


PLAIN = Markup()


def render(template: str, variables: Mapping[str, Value], markup: Markup = PLAIN) -> str:
    def finalize(value: object) -> str:
        return markup.missing if value is None or isinstance(value, Undefined) else markup.escape(str(value))

    environment = _environment(finalize)
    tree = _parse(environment, template, variables)
    for typed in tree.find_all(nodes.TemplateData):
        typed.data = markup.adapt(typed.data)
    # A missing count is undefined, so that `default` applies to it.
    known = {name: value for name, value in variables.items() if value is not None}
    output = StringIO()
    try:
        for piece in environment.from_string(tree).generate(known):
            if output.tell() + len(piece) > MOST_OUTPUT:
                raise ValueError(f"it would be longer than the limit of {MOST_OUTPUT // 1024} KB")
            output.write(piece)
    except Exception as error:  # such as text compared with a number, or a filter's wrong argument
        raise BadTemplateError(f"cannot be filled in: {error}") from None
    return output.getvalue()


def _environment(finalize: Callable[[object], str]) -> ImmutableSandboxedEnvironment:
    # No comment syntax: "{#" is ordinary text in a chat message.
    return ImmutableSandboxedEnvironment(
        finalize=finalize, keep_trailing_newline=True, comment_start_string="\0#", comment_end_string="#\0"
    )


def _parse(environment: ImmutableSandboxedEnvironment, template: str, names: Collection[str]) -> nodes.Template:
    def to_braces(match: re.Match[str]) -> str:
        brace, name = match.groups()
        # A third brace in a row would not parse, so it is set apart by a space that "{{-" takes out again.
        return f"{{ {{{{- {name} }}}}" if brace else f"{{{{ {name} }}}}"

    try:
        tree = environment.parse(re.sub(rf"(\{{?)\$({'|'.join(names)})\$", to_braces, template))
        for node in tree.find_all(nodes.Node):
            if isinstance(node, nodes.Name) and node.name not in names:
                raise BadTemplateError(f"line {node.lineno}: unknown variable {node.name}; {suggest(node.name, names)}")
            if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
                raise BadTemplateError(
                    f"line {node.lineno}: unknown filter {node.name}; {suggest(node.name, _FILTERS)}"
                )
            if not isinstance(node, _NODES):
                raise BadTemplateError(f"line {node.lineno}: a message can hold only variables, filters and `if`")
    except TemplateSyntaxError as error:
        raise BadTemplateError(f"line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise BadTemplateError("is nested too deeply") from None
    return tree
