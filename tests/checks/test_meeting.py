from datetime import datetime, timedelta
from itertools import permutations
from zoneinfo import ZoneInfo

import pytest

from tieout.checks.meeting import Meeting, Party

ZONES = ["America/New_York", "America/Chicago", "Australia/Lord_Howe", "Pacific/Kiritimati"]


@pytest.mark.parametrize("zones", list(permutations(ZONES, 2)), ids=" ".join)
def test_a_block_of_times_changes_zone_as_each_time_would_alone(zones):
    meeting = Meeting(*(Party("datetime", ZoneInfo(zone)) for zone in zones))
    near_changes = [datetime(2026, *day) for day in ((3, 2), (3, 30), (9, 28), (10, 26))]
    times = [start + timedelta(minutes=30 * step) for start in near_changes for step in range(12 * 48)]
    cells = [f"{at}{('', '.000', '.1234567890')[number % 3]}".encode() for number, at in enumerate(times)]
    cells += [b"0000-00-00 00:00:00", b"2026-02-30 01:00:00", b"0001-01-01 00:00:00", b"9999-12-31 23:59:59"]
    for side in ("source", "target"):
        assert meeting.keys(b"\n".join(cells), side).split(b"\n") == [meeting.key(cell, side) for cell in cells]
