"""Why a run could reach no verdict."""

from typing import Literal

# `unreachable` is the source's fault and not the rule's: no connection, or no login.
Cause = Literal["unreachable", "timeout", "other"]


class CheckError(Exception):
    """Its message is for users, and holds no secret."""

    def __init__(self, message: str, cause: Cause = "other") -> None:
        super().__init__(message, cause)
        self.message = message
        self.cause = cause

    def __str__(self) -> str:
        return self.message
