"""Splits the rows of a MySQL text result into cells, a buffer at a time.

PyMySQL makes a dozen calls for each cell, which would be most of a large check's time. It still does all the rest.
"""

from collections.abc import Generator
from io import BufferedReader
from struct import Struct

from pymysql.constants import CR
from pymysql.err import OperationalError, raise_mysql_exception

from tieout.checks.failure import CheckError
from tieout.engines.columns import MAX_ROW_BYTES, Batch

_BUFFER_BYTES = 256 * 1024
_HEADER = Struct("<I")  # three bytes of length, and one of sequence number
_NULL, _END, _ERROR = 0xFB, 0xFE, 0xFF
_LENGTH_BYTES = {0xFC: 2, 0xFD: 3, 0xFE: 8}


def read_rows(stream: BufferedReader, width: int) -> Generator[Batch, None, int]:
    """Yields batches up to the server's end-of-rows packet, and returns that packet's count of warnings."""
    data = b""
    while received := stream.read1(_BUFFER_BYTES):
        data += received
        cells, used, last_packet = _split(data, width)
        if cells:
            yield [cells[position::width] for position in range(width)]
        if last_packet:
            if last_packet[0] == _ERROR:
                raise_mysql_exception(last_packet)
            return int.from_bytes(last_packet[1:3], "little")
        data = data[used:]
    raise OperationalError(CR.CR_SERVER_LOST, "the connection was lost before the last row")


def _split(data: bytes, width: int) -> tuple[list[bytes | None], int, bytes | None]:
    """The cells of the whole rows in `data`, the bytes that they took, and the packet that ends the result."""
    cells: list[bytes | None] = []
    header_at, columns, available = _HEADER.unpack_from, tuple(range(width)), len(data)
    start = 0
    while (at := start + 4) < available:
        length = header_at(data, start)[0] & 0xFFFFFF
        if (end := at + length) > available:
            if length == MAX_ROW_BYTES:
                raise CheckError("a row is larger than the limit of 16 MB")
            break
        if data[at] >= _END:  # no cell of a row under 16 MB starts so
            return cells, end, data[at:end]
        for _ in columns:
            size = data[at]
            at += 1
            if size >= _NULL:
                if size == _NULL:
                    cells.append(None)
                    continue
                digits = _LENGTH_BYTES[size]
                size = int.from_bytes(data[at : at + digits], "little")
                at += digits
            cells.append(data[at : (at := at + size)])
        if at != end:
            raise OperationalError(CR.CR_MALFORMED_PACKET, "the server sent a malformed row")
        start = end
    return cells, start, None
