"""Whom one delivery is for. It names them: their address is looked up when it is sent."""

from pydantic import BaseModel, ConfigDict

from tieout.people.user import Via


class Recipient(BaseModel):
    """A destination or, with `via`, a user."""

    model_config = ConfigDict(frozen=True)

    name: str
    via: Via | None = None

    def __str__(self) -> str:
        return f"{self.name} ({self.via})" if self.via else self.name
