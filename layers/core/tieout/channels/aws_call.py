"""One attempt through an AWS messaging service."""

from typing import Any

from botocore.exceptions import BotoCoreError, ClientError, ParamValidationError

from tieout.channels.channel import Result
from tieout.runtime.services import Services

_THROTTLED = ("Throttl", "TooManyRequests", "LimitExceeded")


def call_aws(services: Services, service: str, operation: str, **request: Any) -> Result:
    try:
        reply = getattr(services.client(service), operation)(**request)
    except ClientError as error:
        code, text = error.response["Error"].get("Code", ""), error.response["Error"].get("Message", "")
        reason = error.response.get("Reason", "")
        detail = " ".join(filter(None, [f"{code}:", str(reason), text]))
        if reason == "DAILY_DESTINATION_CALL_LIMIT":
            return Result("skipped", detail)
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        worth_retrying = status >= 500 or status == 429 or any(word in code for word in _THROTTLED)
        return Result("retry" if worth_retrying else "failed", detail)
    except ParamValidationError:
        return Result("failed", f"{service} would not take the request's parameters")
    except BotoCoreError as error:
        return Result("retry", f"no answer from {service}: {type(error).__name__}")
    return Result("delivered", f"accepted as {reply['MessageId']}")
