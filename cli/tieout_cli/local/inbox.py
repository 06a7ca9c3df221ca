"""The mail, text messages and calls that the local stack has sent."""

import json
import os
import re
from html import unescape
from pathlib import Path
from typing import Any

import httpx

_CALLS = "calls.jsonl"


def take_call(state: Path, request: dict[str, Any]) -> dict[str, str]:
    """Stands in for SendVoiceMessage, which the emulator lacks."""
    with (state / _CALLS).open("a", encoding="utf-8") as calls:
        calls.write(json.dumps(request) + "\n")
    return {"MessageId": os.urandom(16).hex()}


def read_inbox(state: Path, emulator_url: str) -> list[dict[str, Any]]:
    """Each channel's messages, oldest first."""
    with httpx.Client(base_url=f"{emulator_url}/_ministack/", trust_env=False) as emulator:
        mail = [each for account in emulator.get("ses/messages").json()["messages"].values() for each in account]
        texts = [each for number in emulator.get("sns/sms-messages").json()["sms_messages"].values() for each in number]
    calls = map(json.loads, (state / _CALLS).read_text("utf-8").splitlines()) if (state / _CALLS).exists() else ()
    return [
        *(
            {
                "channel": "email",
                "to": ", ".join(each["To"]),
                "subject": each["Subject"],
                "text": each["BodyText"],
                "html": each["BodyHtml"],
            }
            for each in mail
        ),
        *({"channel": "sms", "to": each["PhoneNumber"], "text": each["Message"]} for each in texts),
        *(
            {
                "channel": "voice",
                "to": each["DestinationPhoneNumber"],
                "text": _spoken(each["MessageBody"]),
                "voice": each["VoiceId"],
                "ssml": each["MessageBody"],
            }
            for each in calls
        ),
    ]


def _spoken(ssml: str) -> str:
    return "\n".join(unescape(sentence) for sentence in re.findall(r"<s>(.*?)</s>", ssml.partition("<break")[0]))
