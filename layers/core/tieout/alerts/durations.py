"""How long an acknowledgement may last."""

from tieout.wording import Say

MOST_MINUTES = 24 * 60 - 1
CARD_MINUTES = (60, 4 * 60, MOST_MINUTES)
PAGE_MINUTES = (15, 60, 2 * 60, 4 * 60, 8 * 60, MOST_MINUTES)


def spell_duration(minutes: int, say: Say) -> str:
    if minutes == MOST_MINUTES:
        return say("ack_for_a_day")
    return say("ack_for_minutes", count=minutes) if minutes % 60 else say("ack_for_hours", count=minutes // 60)
