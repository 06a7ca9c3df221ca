"""Deploys the template to the emulator. Only the two paths to the code are rewritten."""

import hashlib
import importlib.util
import marshal
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

from botocore.exceptions import ClientError

import tieout
from tieout_cli.local.emulator import Emulator
from tieout_cli.outcome import CommandError

STACK = "tieout"
_CODE_BUCKET = "tieout-code"
_UNCHECKED_PYC = (1).to_bytes(4, "little") + bytes(8)  # no source hash to check against (PEP 552)


def application_root() -> Path:
    """Holds template.yaml and functions/: the checkout, or the copy that the wheel carries."""
    packaged = Path(__file__).with_name("application")
    return packaged if packaged.is_dir() else Path(__file__).parents[3]


def deploy(emulator: Emulator, parameters: Mapping[str, str]) -> dict[str, str]:
    """Creates the stack, or brings a kept one up to this version of the code. Returns its outputs."""
    s3, root = emulator.client("s3"), application_root()
    with suppress(s3.exceptions.BucketAlreadyOwnedByYou):
        s3.create_bucket(Bucket=_CODE_BUCKET)
    template = (root / "template.yaml").read_text("utf-8")
    for field, folder, inside in (
        ("CodeUri", root / "functions", ""),
        ("ContentUri", Path(tieout.__file__).parent, "python/tieout"),
    ):
        template = re.sub(rf"{field}: \S+", f"{field}: s3://{_CODE_BUCKET}/{_upload(s3, folder, inside)}", template)
    s3.put_object(Bucket=_CODE_BUCKET, Key="template.yaml", Body=template.encode())
    cloudformation = emulator.client("cloudformation")
    exists = any(stack["StackName"] == STACK for stack in cloudformation.describe_stacks()["Stacks"])
    try:
        (cloudformation.update_stack if exists else cloudformation.create_stack)(
            StackName=STACK,
            TemplateURL=f"{emulator.url}/{_CODE_BUCKET}/template.yaml",
            Parameters=[{"ParameterKey": name, "ParameterValue": value} for name, value in parameters.items()],
            Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
        )
    except ClientError as error:
        if "No updates" not in str(error):
            raise CommandError(f"the template did not deploy: {error}") from None
    return _outputs_when_done(cloudformation)


def _upload(s3: Any, folder: Path, inside: str) -> str:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {PurePosixPath(inside, *path.relative_to(folder).parts): path.read_bytes() for path in paths}
    key = f"{hashlib.sha256(repr(files).encode()).hexdigest()[:32]}.zip"
    if not s3.list_objects_v2(Bucket=_CODE_BUCKET, Prefix=key).get("Contents"):
        s3.put_object(Bucket=_CODE_BUCKET, Key=key, Body=_zip(files))
    return key


def _zip(files: Mapping[PurePosixPath, bytes]) -> bytes:
    with BytesIO() as buffer:
        with ZipFile(buffer, "w") as archive:
            for name, content in files.items():
                archive.writestr(str(name), content)
                if name.suffix == ".py":  # or else every worker compiles it again
                    bytecode = marshal.dumps(compile(content, str(name), "exec"))
                    archive.writestr(
                        importlib.util.cache_from_source(name), importlib.util.MAGIC_NUMBER + _UNCHECKED_PYC + bytecode
                    )
        return buffer.getvalue()


def _outputs_when_done(cloudformation: Any) -> dict[str, str]:
    while "IN_PROGRESS" in (stack := cloudformation.describe_stacks(StackName=STACK)["Stacks"][0])["StackStatus"]:
        time.sleep(0.1)
    if stack["StackStatus"] not in ("CREATE_COMPLETE", "UPDATE_COMPLETE"):
        events = cloudformation.describe_stack_events(StackName=STACK)["StackEvents"]
        failures = [
            f"{each['LogicalResourceId']}: {each.get('ResourceStatusReason')}"
            for each in events
            if "FAILED" in each["ResourceStatus"]
        ]
        raise CommandError(f"the template did not deploy: {'; '.join(failures[:3]) or stack['StackStatus']}")
    return {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
