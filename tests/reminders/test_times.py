from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.recaps.schedules import Schedule
from core.text.times import future_moment, past_period

NOW = datetime(2026, 3, 3, 9, 0, 40, tzinfo=ZoneInfo("Europe/Berlin"))  # A Tuesday.


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at 3 to call", "03 15:00"),
        ("at 8", "03 20:00"),
        ("at 08:00", "04 08:00"),
        ("tomorrow at 9 about the 1 hour call", "04 09:00"),
        ("in half an hour", "03 09:30"),
        ("in 1h30m", "03 10:30"),
        ("in 20 minutes to take 2 pills", "03 09:20"),
        ("friday 2pm", "06 14:00"),
        ("tonight", "03 20:00"),
        ("erinnere mich morgen um 8 Uhr an den Arzt", "04 08:00"),
        ("rappelle-moi à 15h30 de sortir", "03 15:30"),
        ("明天下午3点提醒我打电话", "04 15:00"),
        ("to buy 2 eggs, we may sat down", None),
    ],
)
def test_the_moment_of_a_reminder(text, expected):
    found = future_moment(text, NOW)
    assert (found and f"{found:%d %H:%M}") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what did Dana say yesterday?", ("03-02", "03-03")),
        ("was war letzte Woche los", ("02-23", "03-02")),
        ("in the past 2 days", ("03-01", "03-03")),
        ("what was said in February", ("02-01", "03-01")),
        ("what did we say about version 2.4 or port 8080", None),
        ("who drives tomorrow?", None),
    ],
)
def test_the_period_of_a_question(text, expected):
    period, _ = past_period(text, NOW)
    assert (period and tuple(f"{end:%m-%d}" for end in period)) == expected


def test_a_length_of_time_is_not_changed_by_the_clocks_going_forward():
    eve = NOW.replace(day=29, hour=1)
    assert future_moment("in 3 hours", eve).timestamp() - eve.timestamp() == 3 * 3600


WORDS = [
    "at",
    "in",
    "3",
    "99999999",
    "24:61",
    "pm",
    "ago",
    "years",
    "last",
    "tomorrow",
    "時",
    "0",
    "-",
    "/",
    "31",
    "feb",
    "night",
    "ſ",
    "İ",
    "h",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=7).map(" ".join))
def test_any_text_gives_a_time_on_the_right_side_of_now_or_none(text):
    assert (future_moment(text, NOW) or NOW) >= NOW
    period, _ = past_period(text, NOW)
    assert period is None or period.start <= NOW + timedelta(1)


def test_a_weekly_digest_fell_due_within_the_last_week():
    assert f"{Schedule.parse('Tuesday 9:30').latest(NOW):%d %b %H:%M}" == "24 Feb 09:30"
