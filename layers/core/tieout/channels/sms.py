"""Text messages, through SNS."""

from tieout.channels.aws_call import call_aws
from tieout.channels.channel import Channel, Result
from tieout.channels.destination import Sms
from tieout.channels.outgoing import Outgoing
from tieout.runtime.services import Services

_CHARACTERS = 630  # the most that AWS sends once a message holds one character outside the GSM alphabet


def send(services: Services, destination: Sms, outgoing: Outgoing) -> Result:
    return call_aws(
        services,
        "sns",
        "publish",
        PhoneNumber=destination.phone,
        Message=outgoing.text(_CHARACTERS),
        MessageAttributes={"AWS.SNS.SMS.SMSType": {"DataType": "String", "StringValue": "Transactional"}},
    )


CHANNEL = Channel("sms", send, lambda _destination: 1)
