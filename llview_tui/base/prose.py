"""Lists, ranks and times within a sentence."""

from collections.abc import Sequence
from datetime import datetime


def listed(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number:,}{ending or 'th'}"


def clock_time(epoch: float, now: float) -> str:
    """With as much of the date as is needed."""
    moment = datetime.fromtimestamp(epoch)
    days = (moment.date() - datetime.fromtimestamp(now).date()).days
    day = {-1: " yesterday", 0: "", 1: " tomorrow"}.get(days, f" on {moment:%Y-%m-%d}")
    return f"{moment:%H:%M}{day}"
