"""Errors, as RFC 9457 problem documents."""

from collections.abc import Sequence
from http import HTTPStatus

from pydantic import BaseModel

from tieout.config.plan import InUseError
from tieout.config.problems import InvalidInput, Problem
from tieout.runtime.telemetry import log_failure
from tieout.store.store import ConflictError


class FieldProblem(BaseModel):
    field: str
    path: list[str | int]
    message: str

    @classmethod
    def of(cls, problem: Problem) -> "FieldProblem":
        return cls(field=problem.field, path=list(problem.path), message=problem.message)


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[FieldProblem] = []


class ApiError(Exception):
    def __init__(self, status: int, detail: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(detail)
        self.status, self.detail, self.problems = status, detail, problems

    @classmethod
    def of(cls, error: Exception) -> "ApiError":
        match error:
            case ApiError():
                return error
            case InvalidInput():
                return cls(422, str(error), error.problems)
            case InUseError():
                return cls(409, str(error))
            case ConflictError():
                return cls(409, "someone else changed it at the same moment; try again")
        log_failure("request failed", error)
        return cls(500, "something went wrong in Tieout; the api function's log says where")

    def document(self) -> ProblemDocument:
        errors = [FieldProblem.of(problem) for problem in self.problems]
        return ProblemDocument(
            title=HTTPStatus(self.status).phrase, status=self.status, detail=self.detail, errors=errors
        )


def not_found(noun: str, name: str) -> ApiError:
    return ApiError(404, f"there is no {noun} '{name[:200]}'")
