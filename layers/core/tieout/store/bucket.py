"""The bucket: whatever is too large for the table. Lifecycle rules in the template go by these prefixes."""

from typing import IO, TYPE_CHECKING

from tieout.store.ids import derive_id

if TYPE_CHECKING:
    from tieout.runtime.services import Services

_DOWNLOAD_SECONDS = 300


def rows_key(project: str, run: str, side: str, execution: str) -> str:
    return f"rows/{project}/{run}/{side}/{execution}"


def differences_key(project: str, run: str, round: int) -> str:
    return f"differences/{project}/{run}/{round}.csv"


class Bucket:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._name = services.deployment["BUCKET"]

    def upload(self, key: str, file: IO[bytes]) -> None:
        file.seek(0)
        self._services.client("s3").put_object(Bucket=self._name, Key=key, Body=file)

    def download(self, key: str, file: IO[bytes]) -> None:
        file.writelines(self._services.client("s3").get_object(Bucket=self._name, Key=key)["Body"].iter_chunks(1 << 20))
        file.seek(0)

    def download_url(self, key: str, file_name: str) -> str:
        request = {
            "Bucket": self._name,
            "Key": key,
            "ResponseContentType": "text/csv; charset=utf-8",
            "ResponseContentDisposition": f'attachment; filename="{file_name}"',
        }
        return str(self._services.client("s3").generate_presigned_url("get_object", request, _DOWNLOAD_SECONDS))

    def put_text(self, text: str, *, expires: bool) -> str:
        key = f"items/{'results' if expires else 'kept'}/{derive_id(text)}"
        self._services.client("s3").put_object(Bucket=self._name, Key=key, Body=text.encode())
        return key

    def get_text(self, key: str) -> str:
        return str(self._services.client("s3").get_object(Bucket=self._name, Key=key)["Body"].read().decode())
