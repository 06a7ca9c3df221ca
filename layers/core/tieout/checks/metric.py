"""The columns that a rule joins on and compares."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from tieout.config.fields import AnyCase, Spec
from tieout.config.problems import InvalidInput

ColumnName = Annotated[str, Field(min_length=1, max_length=256)]
Tolerance = Annotated[Decimal, Field(ge=0, max_digits=100)]


class ColumnPair(Spec):
    """A column on each side. A bare name, or `column`, serves both."""

    source: ColumnName
    target: ColumnName

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, data: Any) -> Any:
        if isinstance(data, str | int):
            return {"source": data, "target": data}
        if isinstance(data, dict) and "column" in data:
            if "source" in data or "target" in data:
                raise InvalidInput.at("column", message="cannot go with `source` or `target`")
            fields = dict(data)
            name = fields.pop("column")
            return {"source": name, "target": name, **fields}
        return data


class Metric(ColumnPair):
    not_equal: bool | None = None
    abs_diff_over: Tolerance | None = None
    pct_diff_over: Tolerance | None = None
    require: Annotated[Literal["any", "all"], AnyCase] = "any"

    @property
    def has_tolerance(self) -> bool:
        return self.abs_diff_over is not None or self.pct_diff_over is not None

    @property
    def checks_equality(self) -> bool:
        return self.not_equal or not self.has_tolerance

    @model_validator(mode="after")
    def _check_has_condition(self) -> Self:
        if self.not_equal is False and not self.has_tolerance:
            raise InvalidInput.at("not_equal", message="leaves the metric no condition, so it could never fail")
        return self
