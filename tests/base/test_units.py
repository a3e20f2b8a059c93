from datetime import datetime

import pytest

from llview_tui.base import units


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90m", 5400), ("1h30m", 5400), ("1.5H", 5400), ("30:00", 1800), ("2-03:04:05", 183845)],
)
def test_durations(text, seconds):
    assert units.parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "90", "soon", "1h and more", "-1h"])
def test_an_ambiguous_duration_is_refused(text):
    with pytest.raises(ValueError, match="such as 90m"):
        units.parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"), [(59, "59s"), (60, "1m"), (3660, "1h01m"), (7200, "2h"), (90000, "1d1h")]
)
def test_durations_show_their_two_largest_units(seconds, text):
    assert units.format_duration(seconds) == text


def test_sizes_are_powers_of_1024():
    assert units.parse_size("62.50G") == 64000 * 2**20 == units.parse_size("64000", "M")
    assert units.parse_size("4gib") == 4 * 2**30
    assert units.format_size(64000 * 2**20) == "62.5G"


@pytest.mark.parametrize(
    ("text", "length"),
    [("2026-12-24", 86400), ("2026-12-24T00:00", 60), ("2026-12-24 00:00:00", 1)],
)
def test_a_time_names_the_whole_of_its_last_unit(text, length):
    start = datetime(2026, 12, 24).timestamp()
    assert units.parse_period(text) == (start, start + length - 1)


def test_a_time_of_day_is_todays():
    start = datetime.now().replace(hour=9, minute=5, second=0, microsecond=0).timestamp()
    assert units.parse_period("9:05") == units.parse_period("09:05") == (start, start + 59)
