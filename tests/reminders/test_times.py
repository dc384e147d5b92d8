from datetime import datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.recaps.schedules import Schedule
from core.reminders.moments import Setting
from core.reminders.time_pieces import Said
from core.reminders.times import read_move, read_reminder
from core.text.times import past_period

NOW = datetime(2026, 3, 3, 9, 0, 40, tzinfo=ZoneInfo("Europe/Berlin"))  # A Tuesday.


def only(moments):
    return moments[0].due.astimezone(NOW.tzinfo) if len(moments) == 1 else None


def future_moment(text, now):
    return only(read_reminder(text, Setting(now)).moments)


def moved_moment(text, due, now):
    return only(read_move(text, Setting(now, due=due), Said()))


def read(reader, *given):
    return (moment := reader(*given, NOW)) and f"{moment:%d %H:%M}"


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
        ("remind me in 10 minutes about the 3pm meeting", "03 09:10"),
        ("remind me tomorrow to buy a 5m cable", "04 09:00"),
        ("remind me tomorrow to run the 30 minute backup", "04 09:00"),
        ("remind me to send the April invoice tomorrow", "04 09:00"),
        ("remind me tomorrow to ring mum at 5", "04 17:00"),
        ("remind me about the 3pm call in an hour", "03 10:00"),
        ("ping me thurs 9:30am to rebase", "05 09:30"),
        ("remind me on Fri at 3 to mow the lawn", "06 15:00"),
        ("remind me on 27/3 at 13:00 to buy stamps", "27 13:00"),
        ("remind me on the 1st to pay the rent", "01 09:00"),
        ("remind me march 12th 6pm", "12 18:00"),
        ("remind me next monday morning", "09 09:00"),
        ("remind me tuesday next week at noon", "10 12:00"),
        ("remind me in 2 days at 8pm", "05 20:00"),
        ("remind me in 1.5 hours", "03 10:30"),
        ("remind me in twenty minutes", "03 09:20"),
        ("remind me 30 min before 8pm", "03 19:30"),
        ("my call is at 4, ping me 10 minutes before", "03 15:50"),
        ("remind me at 5 to stretch before dinner", "03 17:00"),
        ("напомни завтра в 9 позвонить маме", "04 09:00"),
        ("加一条提醒：给花浇水", None),
        ("remind me tonight at 12 to lock up", "04 00:00"),
        ("remind me at 3pm EST to join", "03 21:00"),
        ("remind me at 17:00 UTC+2 to join", "03 16:00"),
        ("erinnere mich am 12.03. um 10 Uhr an den Termin", "12 10:00"),
        ("erinnere mich um halb vier an den Kuchen", "03 15:30"),
        ("recuérdame mañana a las 8 de la mañana llamar al banco", "04 08:00"),
        ("recuérdame el viernes a las 5 de la tarde pagar", "06 17:00"),
        ("me lembra amanhã às 14h de ligar pro dentista", "04 14:00"),
        ("rappelle-moi dans 2 heures de sortir le linge", "03 11:00"),
        ("напомни мне завтра в 7 вечера позвонить маме", "04 19:00"),
        ("напомни через 40 минут выключить духовку", "03 09:40"),
        ("明天下午3点半提醒我开会", "04 15:30"),
        ("金曜日の18時にゴミ出しをリマインドして", "06 18:00"),
        ("to buy 2 eggs, we may sat down", None),
        ("remind me on 3/4 at 10", None),
        ("remind me next friday", None),
        ("remind me at 2 about the meeting tomorrow", None),
        ("remind me at 3pm IST", None),
        ("remind me at 9 tokyo time", "03 13:00"),
        ("remind me at 9 narnia time", None),
        ("remind me at 5 or 6", None),
        ("remind me about the friday meeting with Al", None),
        ("remind me to take bus 12 tomorrow", "04 09:00"),
        ("remind me tomorow at 4", "04 16:00"),
        ("remind me the day before the 12th", "11 09:00"),
        ("remind me yesterday at 10", None),
        ("remind me on the 30th of February", None),
        ("remind me today at 7am", None),
    ],
)
def test_the_moment_of_a_reminder(text, expected):
    assert read(future_moment, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("actually make it 4", "05 16:00"),
        ("no wait, 10:30", "05 10:30"),
        ("push it to friday", "06 15:00"),
        ("move the 3pm one to tomorrow at 9am", "04 09:00"),
        ("make it in 2 hours", "03 11:00"),
        ("push it back an hour", "05 16:00"),
        ("30 min earlier", "05 14:30"),
        ("make it an hour", None),
    ],
)
def test_a_move_keeps_the_day_or_the_time_that_it_does_not_name(text, expected):
    assert read(moved_moment, text, NOW.replace(day=5, hour=15, second=0)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("remind me every Monday at 9", "03-09 09, 03-16 09, 03-23 09, 03-30 09"),
        ("erinnere mich werktags um 8", "03-04 08, 03-05 08, 03-06 08, 03-09 08"),
        ("remind me on the 31st of every month", "03-31 09, 04-30 09, 05-31 09, 06-30 09"),
        ("remind me every other friday at 3pm", "03-06 15, 03-20 15, 04-03 15, 04-17 15"),
        ("remind me at 8pm to stretch every day until thursday", "03-03 20, 03-04 20, 03-05 20"),
        ("ping me every 10 hours", "03-03 19, 03-04 05"),
        ("每周一早上9点提醒我更新排期", "03-09 09, 03-16 09, 03-23 09, 03-30 09"),
    ],
)
def test_a_repeat_keeps_to_the_clock_and_to_its_end(text, expected):
    ((_, repeat),) = read_reminder(text, Setting(NOW)).moments
    times = (f"{each.astimezone(NOW.tzinfo):%m-%d %H}" for each in islice(repeat.moments(), 4))
    assert ", ".join(times) == expected


@pytest.mark.parametrize(
    "text", ["remind me every first Monday", "remind me every 2 minutes", "remind me weekly"]
)
def test_a_repeat_that_is_not_understood_is_not_taken_for_one_time(text):
    assert not read_reminder(text, Setting(NOW)).moments


@pytest.mark.parametrize(
    ("text", "subject", "whom"),
    [
        ("pls remind me in 10 min about the 3pm meeting", "the 3pm meeting", ""),
        ("can you remind me to send the April invoice tomorrow?", "send the April invoice", ""),
        ("remind tom at 5 to lock up", "lock up", "Tom"),
        ("remind @zed at 5 to lock up", "lock up", "zed"),
        ("remind everyone at 5 that we close", "we close", "*"),
        ("remind me at 5 to ring tom", "ring tom", ""),
        ("erinnere Tom morgen an den Müll", "den Müll", "Tom"),
        ("明天下午3点提醒我开会", "开会", ""),
    ],
)
def test_the_subject_and_whom_it_is_for(text, subject, whom):
    found = read_reminder(text, Setting(NOW), ["Tom"])
    assert (found.subject, found.whom, len(found.moments)) == (subject, whom, 1)


def test_figures_are_read_in_the_order_of_a_members_own_zone():
    def month(zone):
        setting = Setting(NOW.astimezone(ZoneInfo(zone)), is_own_zone=True)
        return only(read_reminder("remind me on 4/5 at noon", setting).moments).month

    assert (month("America/Chicago"), month("Europe/London")) == (4, 5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what did Dana say yesterday?", ("03-02", "03-03")),
        ("was war letzte Woche los", ("02-23", "03-02")),
        ("in the past 2 days", ("03-01", "03-03")),
        ("what was said in February", ("02-01", "03-01")),
        ("what did we say about version 2.4 or port 8080", None),
        ("who drives tomorrow?", None),
        ("what happened since Friday", ("02-27", "03-03")),
        ("was gab es seit Freitag", ("02-27", "03-03")),
        ("away since the 20th, what did I miss", ("02-20", "03-03")),
        ("who posted from Feb 10 to Feb 12", ("02-10", "02-13")),
        ("what came up over the weekend", ("02-28", "03-02")),
        ("who won the 2nd round", None),
        ("list last week's decisions", ("02-23", "03-02")),
        ("yesterday’s news, please", ("03-02", "03-03")),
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
    *[
        "remind",
        "every",
        "other",
        "until",
        "half",
        "quarter",
        "to",
        "of",
        "month",
        "friday",
        "and",
        "before",
    ],
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=7).map(" ".join))
def test_any_text_gives_a_time_on_the_right_side_of_now_or_none(text):
    moved = read_move(text, Setting(NOW, due=NOW + timedelta(1)), Said())
    assert all(each.due > NOW for each in (*read_reminder(text, Setting(NOW)).moments, *moved))
    period, _ = past_period(text, NOW)
    assert period is None or period.start <= NOW + timedelta(1)


def test_a_weekly_digest_fell_due_within_the_last_week():
    assert f"{Schedule.parse('Tuesday 9:30').latest(NOW):%d %b %H:%M}" == "24 Feb 09:30"


def test_a_far_move_takes_the_usual_half_of_the_day_and_a_near_one_keeps_its_own():
    due = NOW.replace(hour=18)
    assert moved_moment("make it tomorrow 10:30", due, NOW).hour == 10
    assert moved_moment("make it tomorrow at 8", due, NOW).hour == 20


@pytest.mark.parametrize("today", [7, 8])
def test_during_a_weekend_this_one_is_the_one_that_has_begun(today):
    now = NOW.replace(month=3, day=today, hour=20)
    asked = ("what happened this weekend?", "last weekend's talk")
    days = [
        (period.start.day, period.end.day) for period, _ in (past_period(t, now) for t in asked)
    ]
    assert days == [(7, 9), (28, 2)]
