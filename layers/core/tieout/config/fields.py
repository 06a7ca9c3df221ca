"""The base of every object that users write, and the field types that they share."""

import re
from collections.abc import Iterable
from datetime import time
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from tieout.config.problems import InvalidInput, Problem, reporting_problems, suggest


class Spec(BaseModel):
    """An object of the config file or the API. An unknown field is an error, and an empty one is an absent one."""

    # Deferred, so that a command pays only for the models that it uses.
    model_config = ConfigDict(defer_build=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = cls.__pydantic_fields__
        if unknown := [name for name in data if name not in known]:
            raise InvalidInput(_unknown_field(str(name), data[name], known) for name in unknown)
        return {name: value for name, value in data.items() if value is not None}

    @classmethod
    def parse(cls, data: object) -> Self:
        with reporting_problems():
            return cls.model_validate(data)


def _unknown_field(name: str, value: object, known: Iterable[str]) -> Problem:
    hint = suggest(name, known)
    if value is None and not hint.endswith("?"):  # it is not quoted, since it may be the rest of a password
        return Problem((), "has a stray word with no value; inside { }, quote a value that holds a comma")
    return Problem((name,), f"unknown field; {hint}")


def _check_name(name: str) -> str:
    # Names are segments of API paths, and gateways decode those before routing.
    if not 0 < len(name) <= 128 or name != name.strip() or not name.strip("."):
        raise ValueError("a name has 1 to 128 characters, not all dots, and no space at either end")
    if not name.isprintable() or {"/", "%"} & set(name):
        raise ValueError("a name cannot contain '/', '%' or control characters")
    return name


def _check_project_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise ValueError(
            "a project's name has 1 to 64 letters, digits, '_', '.' or '-', and starts with a letter or digit"
        )
    return name


def _check_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = available_timezones()
    for zone in zones:
        if zone.lower() == name.lower():
            return zone
    hint = suggest(name, zones)
    raise ValueError(f"unknown time zone; {hint if hint.endswith('?') else 'expected a name such as Asia/Tokyo'}")


def parse_clock_time(value: object) -> time:
    if isinstance(value, time):
        return value
    if match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip()):
        return time(int(match[1]), int(match[2]))
    raise ValueError("must be a time of day from 00:00 to 23:59")


def _check_email(address: str) -> str:
    if len(address) > 254 or not re.fullmatch(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)+", address.strip(), re.ASCII):
        raise ValueError("must be one email address, such as name@example.com")
    return address.strip()


def _check_phone(number: str) -> str:
    digits = re.sub(r"[ ().-]", "", number)
    if not re.fullmatch(r"\+[1-9][0-9]{6,14}", digits):
        raise ValueError("must be a phone number with its country code, such as +15555550100")
    return digits


def at_most_bytes(limit: int) -> AfterValidator:
    def check(text: str) -> str:
        if len(text.encode()) > limit:
            raise ValueError(f"is longer than the limit of {limit // 1024} KB")
        return text

    return AfterValidator(check)


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])

Name = Annotated[str, AfterValidator(_check_name)]
ProjectName = Annotated[str, AfterValidator(_check_project_name)]
ZoneName = Annotated[str, AfterValidator(_check_zone)]
Language = Annotated[Literal["en", "ja", "zh"], AnyCase]
Description = Annotated[str, at_most_bytes(4096)]
MessageTemplate = Annotated[str, at_most_bytes(16 * 1024)]
ClockTime = Annotated[
    time, BeforeValidator(parse_clock_time), PlainSerializer(lambda at: f"{at:%H:%M}", return_type=str)
]
EmailAddress = Annotated[str, AfterValidator(_check_email)]
PhoneNumber = Annotated[str, AfterValidator(_check_phone)]
FeishuId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,128}$")]
