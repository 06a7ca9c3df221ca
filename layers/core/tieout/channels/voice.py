"""Voice calls, through AWS End User Messaging."""

from xml.sax.saxutils import escape

from tieout.channels.aws_call import call_aws
from tieout.channels.channel import Channel, Result
from tieout.channels.destination import Voice
from tieout.channels.outgoing import Outgoing, cut
from tieout.runtime.services import Services

_VOICES = {"en": "MATTHEW", "ja": "MIZUKI", "zh": "ZHIYU"}
_SENTENCE = 300
_SPOKEN_FACTS = 2
_WORTH_RINGING_SECONDS = 3600  # by default AWS keeps trying for three days


def render(outgoing: Outgoing) -> str:
    notice = outgoing.notice
    sentences = [
        notice.title,
        *(f"{label}: {value}" for label, value in notice.facts[:_SPOKEN_FACTS]),
        outgoing.message(),
    ]
    spoken = "".join(f"<s>{cut(_speakable(each), _SENTENCE, escape=escape)}</s>" for each in sentences if each)
    # Twice, for someone who has just woken.
    return f'<speak>{spoken}<break time="1s"/>{spoken}</speak>'


def _speakable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)  # XML has no escape for control characters


def send(services: Services, destination: Voice, outgoing: Outgoing) -> Result:
    if not (number := services.deployment["VOICE_NUMBER"]):
        return Result("failed", "the deployment has no VoiceNumber parameter, so it cannot call")
    return call_aws(
        services,
        "pinpoint-sms-voice-v2",
        "send_voice_message",
        DestinationPhoneNumber=destination.phone,
        OriginationIdentity=number,
        MessageBody=render(outgoing),
        MessageBodyTextType="SSML",
        VoiceId=_VOICES[outgoing.notice.language],
        TimeToLive=_WORTH_RINGING_SECONDS,
    )


CHANNEL = Channel("voice", send, lambda _destination: 3)
