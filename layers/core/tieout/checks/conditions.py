"""Whether a metric differs."""

from collections.abc import Sequence
from decimal import Decimal

from tieout.checks.failure import CheckError
from tieout.checks.meeting import Meeting
from tieout.checks.metric import Metric
from tieout.checks.rule import Side

_FLOAT_NOISE = Decimal("1e-12")
_HALF_A_CENT = Decimal("0.005")


class MetricTest:
    """Its arithmetic is exact only under the context `values.EXACT`."""

    def __init__(self, metric: Metric, meeting: Meeting) -> None:
        self.name = metric.source
        self.meeting = meeting
        self.has_floats = bool(meeting.kinds & {"float", "number"})
        self.suggests_tolerance = False
        self._metric = metric
        self._checks_equality, self._needs_all = metric.checks_equality, metric.require == "all"
        self._any_gap_differs = not metric.has_tolerance and not self.has_floats
        if metric.has_tolerance and meeting.domain == "text" and meeting.kinds != {"null"}:
            raise CheckError(f"the metric '{self.name}' is text, which cannot have a tolerance; cast it in the SQL")
        if metric.pct_diff_over is not None and meeting.domain == "moment":
            raise CheckError(
                f"the metric '{self.name}' is a time, which has no percentage; use abs_diff_over (seconds)"
            )

    def differences(self, source: list[bytes], target: list[bytes]) -> tuple[list[int], Sequence[Decimal | None]]:
        """The rows in which two columns differ, and for each, target minus source where that can be measured."""
        meeting, rows, gaps = self.meeting, [], []
        suspects = meeting.unlike(source, target)
        lefts = meeting.values([source[row] for row in suspects], "source")
        rights = meeting.values([target[row] for row in suspects], "target")
        for row, left, right in zip(suspects, lefts, rights, strict=True):
            gap = None
            if isinstance(left, bytes) or isinstance(right, bytes):
                if meeting.key(source[row], "source") == meeting.key(target[row], "target"):
                    continue
            elif left != right and (self._any_gap_differs or self._is_over(left, right, source[row], target[row])):
                gap = right - left
            else:
                continue
            rows.append(row)
            gaps.append(gap)
        return rows, gaps

    def _is_over(self, source: Decimal, target: Decimal, source_cell: bytes, target_cell: bytes) -> bool:
        metric, gap = self._metric, abs(target - source)
        is_float = self.has_floats and (self._is_float(source_cell, "source") or self._is_float(target_cell, "target"))
        outcomes = []
        if self._checks_equality:
            is_noise = is_float and gap < _HALF_A_CENT and gap <= _FLOAT_NOISE * max(abs(source), abs(target))
            outcomes.append(not is_noise)
        if metric.abs_diff_over is not None:
            outcomes.append(gap > metric.abs_diff_over)
        if metric.pct_diff_over is not None:
            outcomes.append(gap * 100 > metric.pct_diff_over * abs(source))
        differs = all(outcomes) if self._needs_all else any(outcomes)
        self.suggests_tolerance |= differs and is_float
        return differs

    def _is_float(self, cell: bytes, side: Side) -> bool:
        kind = self.meeting.parties[side].kind
        is_float = kind == "float" or (kind == "number" and not cell.lstrip(b"-").isdigit())
        return is_float and self.meeting.domain == "number"

    def note(self) -> str:
        advice = "a wider tolerance" if self._metric.has_tolerance else "a tolerance, such as abs_diff_over: 0.01"
        return f"'{self.name}' is a floating-point number, whose sums vary with the order of rows; consider {advice}."
