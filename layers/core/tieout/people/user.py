"""A person who can be told, and the ways to reach them."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from tieout.channels.destination import Destination, Email, Feishu, Sms, Voice
from tieout.config.fields import AnyCase, Description, EmailAddress, FeishuId, PhoneNumber, Spec
from tieout.config.problems import InvalidInput

Via = Annotated[Literal["email", "sms", "voice", "feishu"], AnyCase]
ConsoleRole = Annotated[Literal["viewer", "editor", "admin"], AnyCase]


class User(Spec):
    description: Description | None = None
    email: EmailAddress | None = None
    phone: PhoneNumber | None = None
    feishu: FeishuId | None = None
    role: ConsoleRole | None = None  # lets them sign in to the console, by a link to their confirmed address

    @model_validator(mode="after")
    def _check_can_sign_in(self) -> Self:
        if self.role and not self.email:
            raise InvalidInput.at("role", message="needs an `email`, to which sign-in links are sent")
        return self

    def contact(self, via: Via) -> Destination | None:
        if via == "email":
            return Email(type="email", address=self.email) if self.email else None
        if via == "feishu":
            return Feishu(type="feishu", open_id=self.feishu) if self.feishu else None
        if self.phone is None:
            return None
        return Sms(type="sms", phone=self.phone) if via == "sms" else Voice(type="voice", phone=self.phone)
