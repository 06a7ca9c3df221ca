"""A person who can be told, and the ways to reach them."""

from typing import Annotated, Literal

from tieout.channels.destination import Destination, Email, Feishu, Sms, Voice
from tieout.config.fields import AnyCase, Description, EmailAddress, FeishuId, PhoneNumber, Spec

Via = Annotated[Literal["email", "sms", "voice", "feishu"], AnyCase]


class User(Spec):
    description: Description | None = None
    email: EmailAddress | None = None
    phone: PhoneNumber | None = None
    feishu: FeishuId | None = None

    def contact(self, via: Via) -> Destination | None:
        if via == "email":
            return Email(type="email", address=self.email) if self.email else None
        if via == "feishu":
            return Feishu(type="feishu", open_id=self.feishu) if self.feishu else None
        if self.phone is None:
            return None
        return Sms(type="sms", phone=self.phone) if via == "sms" else Voice(type="voice", phone=self.phone)
