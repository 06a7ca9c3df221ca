"""A rule's `alert`: whom to tell, and how insistently."""

from typing import Annotated

from pydantic import Field

from tieout.config.fields import MessageTemplate, Name, OneOrMore, Spec


class AlertPolicy(Spec):
    to: Annotated[list[Name], OneOrMore, Field(max_length=50)] = []
    message: MessageTemplate | None = None
