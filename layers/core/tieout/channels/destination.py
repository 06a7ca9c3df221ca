"""Destinations, as users write them. Nothing here imports what it takes to send."""

import re
from base64 import b64decode
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from tieout.channels.formats import FORMAT_NAMES
from tieout.channels.webhook_url import WebhookUrl, origin_of
from tieout.config.fields import AnyCase, Description, EmailAddress, FeishuId, PhoneNumber, Spec
from tieout.config.problems import InvalidInput, suggest
from tieout.secrets.secret import Secret, names_a_credential

ChannelName = Literal["slack", "http", "email", "sms", "voice", "feishu"]

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9a-z-]+")
_SET_BY_TIEOUT = re.compile(r"host|content-length|transfer-encoding|connection|webhook-.*|x-tieout-test")


class _Destination(Spec):
    description: Description | None = None

    # How many deliveries to one destination may be under way at once.
    lanes: ClassVar[int] = 1

    @property
    def secret_use(self) -> str:
        return type(self).__name__.lower()

    def secret_binding(self) -> str:
        url: Secret | None = getattr(self, "url", None)
        return (url.arn or url.origin or "") if url else ""


class Slack(_Destination):
    type: Literal["slack"]
    url: WebhookUrl


class Email(_Destination):
    type: Literal["email"]
    address: EmailAddress


class Sms(_Destination):
    type: Literal["sms"]
    phone: PhoneNumber


class Voice(_Destination):
    type: Literal["voice"]
    phone: PhoneNumber


class Feishu(_Destination):
    """A custom bot (`url`), or a group (`chat_id`) or user (`open_id`) that the project's app bot writes to."""

    type: Literal["feishu"]
    url: WebhookUrl | None = None
    signing_secret: Secret | None = None
    chat_id: FeishuId | None = None
    open_id: FeishuId | None = None

    @model_validator(mode="after")
    def _check_one_address(self) -> Self:
        if [self.url, self.chat_id, self.open_id].count(None) != 2:
            raise ValueError("needs exactly one of `url` (a custom bot), `chat_id` (a group) and `open_id` (a user)")
        if self.signing_secret and not self.url:
            raise InvalidInput.at("signing_secret", message="is for a custom bot, which has a `url`")
        return self


class Parameter(Spec):
    name: Annotated[str, Field(min_length=1, max_length=256)]
    masked: bool = False
    value: Secret | Annotated[str, Field(max_length=4096)]

    @property
    def text(self) -> str:
        return self.value.reveal() if isinstance(self.value, Secret) else self.value

    @field_validator("value", mode="wrap")
    @classmethod
    def _hide_if_masked(cls, value: Any, _union: Any, info: ValidationInfo) -> Secret | str:
        secret = Secret.parse(value, info)
        masked = info.data.get("masked")
        if secret.is_placeholder and not masked:
            raise ValueError("a masked value cannot be unmasked: type it again, or keep `masked: true`")
        # A credential is masked even when nobody asked, since forgetting to would leak it.
        if masked or secret.text is None or names_a_credential(info.data.get("name", "")):
            return secret
        return secret.text

    @model_validator(mode="after")
    def _show_masking(self) -> Self:
        self.masked = isinstance(self.value, Secret)
        return self


class Header(Parameter):
    @model_validator(mode="after")
    def _check_sendable(self) -> Self:
        self.name = self.name.lower()
        if not _HEADER_NAME.fullmatch(self.name):
            raise InvalidInput.at("name", message="is not a valid header name")
        if _SET_BY_TIEOUT.fullmatch(self.name):
            raise InvalidInput.at("name", message=f"'{self.name}' is set by Tieout")
        typed = self.value.text if isinstance(self.value, Secret) else self.value
        if typed and not typed.strip().isprintable():
            raise InvalidInput.at("value", message="a header cannot contain line breaks or control characters")
        return self


def _check_format(name: str) -> str:
    if name not in FORMAT_NAMES:
        raise ValueError(f"unknown format; {suggest(name, FORMAT_NAMES)}")
    return name


class Http(_Destination):
    type: Literal["http"]
    url: WebhookUrl
    format: Annotated[str, AnyCase, AfterValidator(_check_format)] | None = None
    headers: Annotated[list[Header], Field(max_length=20)] = []
    params: Annotated[list[Parameter], Field(max_length=20)] = []
    signing_secret: Secret | None = None  # Standard Webhooks, or DingTalk's own signature
    routing_key: Secret | None = None  # PagerDuty

    @property
    def lanes(self) -> int:  # type: ignore[override]
        return 1 if self.is_chat else 4

    @property
    def is_chat(self) -> bool:
        return self.format not in (None, "pagerduty")

    @property
    def content_type(self) -> str | None:
        return next(
            (each.value for each in self.headers if each.name == "content-type" and isinstance(each.value, str)), None
        )

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        for field, entries in (("headers", self.headers), ("params", self.params)):
            names = [each.name for each in entries]
            if repeated := next((name for name in names if names.count(name) > 1), None):
                raise InvalidInput.at(field, message=f"names '{repeated}' twice")
        if (self.format == "pagerduty") != (self.routing_key is not None):
            raise InvalidInput.at("routing_key", message="goes with `format: pagerduty`, which requires it")
        if self.format != "dingtalk" and self.signing_secret and self.signing_secret.text is not None:
            try:
                signing_key(self.signing_secret.text)
            except ValueError as error:
                raise InvalidInput.at("signing_secret", message=str(error)) from None
        return self


def signing_key(secret: str) -> bytes:
    try:
        if key := b64decode(secret.removeprefix("whsec_") + "==", validate=False):
            return key
    except ValueError:
        pass
    raise ValueError("a Standard Webhooks secret is `whsec_` and then Base64")


class FeishuApp(Spec):
    """The project's Feishu or Lark app, which writes to users and groups and takes their button presses."""

    app_id: FeishuId
    app_secret: Secret
    encrypt_key: Secret | None = None
    verification_token: Secret | None = None
    base_url: str = "https://open.feishu.cn/open-apis"

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        origin_of(url)
        return url.rstrip("/")


DESTINATION_TYPES: dict[str, Any] = {
    "slack": Slack,
    "http": Http,
    "email": Email,
    "sms": Sms,
    "voice": Voice,
    "feishu": Feishu,
}


def _by_type(data: Any, info: ValidationInfo) -> Any:
    if isinstance(data, _Destination):
        return data
    if not isinstance(data, dict):
        raise ValueError("must be a mapping of fields")
    name = str(data.get("type") or "").strip().lower().replace("lark", "feishu")
    if name not in DESTINATION_TYPES:
        raise InvalidInput.at(
            "type", message=f"{'unknown type' if name else 'is required'}; {suggest(name, DESTINATION_TYPES)}"
        )
    return DESTINATION_TYPES[name].model_validate({**data, "type": name}, context=info.context)


Destination = Annotated[
    Slack | Http | Email | Sms | Voice | Feishu, Field(discriminator="type"), BeforeValidator(_by_type)
]
