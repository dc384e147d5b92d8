"""When a reminder is for. It never guesses.

If the words could be read in two ways, both are given, so that the bot can ask. If some of them
were not understood, there is no time at all.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC

from dateutil.relativedelta import relativedelta

from core.reminders.moments import Moment, Setting, moments_for
from core.reminders.time_phrases import Wording
from core.reminders.time_pieces import Said

_SNOOZE = relativedelta(minutes=10)
_OTHER_WORDS_OF_AN_ANSWER = 3


@dataclass(frozen=True)
class ReminderWords:
    moments: Sequence[Moment]
    subject: str
    whom: str
    """As `Wording.whom` gives it."""
    said: Said
    language: str


def read_reminder(text: str, setting: Setting, names: Sequence[str] = ()) -> ReminderWords:
    """`names` are those of the members whom it might be for."""
    wording = Wording(text, names)
    readings, setting = wording.readings(), replace(setting, language=wording.language)
    found = {moment for said, _ in readings for moment in moments_for(said, setting)}
    said, used = readings[0] if readings else (Said(), ())
    moments = sorted(found, key=lambda moment: moment.due)
    return ReminderWords(moments, wording.subject(used), wording.whom(), said, wording.language)


def read_answer(text: str, setting: Setting, earlier: Said) -> list[Moment] | None:
    """For a line that may answer "when?". None if it is something else.

    `earlier` is what the request itself said of its time.
    """
    wording = Wording(text)
    if len(wording.chains) != 1 or re.search("[!]", wording.kinds):
        return None
    phrase = wording.phrase_of(wording.chains[0])
    rest = wording.kinds[: phrase.start] + wording.kinds[phrase.end :]
    if len(re.sub("[^xV]", "", rest)) > _OTHER_WORDS_OF_AN_ANSWER or re.search("V.*[<>]", rest):
        return None
    if re.search("[nTDNEwd]", rest):
        return []
    said, setting = phrase.said, replace(setting, language=wording.language)
    if said.has_day and not earlier.repeats:
        earlier = Said(clock=earlier.clock, part=earlier.part, zone=earlier.zone)
    whole = said if said.length else replace(earlier, **said.given)
    return moments_for(whole, setting)


def read_move(text: str, setting: Setting, was: Said, has_fired: bool = False) -> list[Moment]:
    """Where it moves the reminder of `setting.due` to. `was` is what its request said."""
    assert setting.due
    wording, now, due = Wording(text), setting.now.astimezone(UTC), setting.due.astimezone(UTC)
    setting = replace(setting, language=wording.language, due=None if has_fired else due)
    is_later = any(token.kind == "l" and token.value for token in wording.tokens)
    if not wording.chains:
        is_plain = has_fired and not re.search("[!nTDNE]", wording.kinds)
        return [Moment(now + _SNOOZE)] if is_plain else []
    phrase = wording.phrase_of(wording.chains[-1], from_the_end=True)
    said, kinds = phrase.said, wording.kinds[phrase.start : phrase.end]
    if (
        re.search("[!NE][_t@]*$", wording.kinds[: phrase.start])
        or "!" in wording.kinds[phrase.end :][:1]
    ):
        return []
    if kinds == "n" and (has_fired or is_later or (was.length and not was.clock)):
        unit = "hours" if was.length and was.length.hours and not has_fired else "minutes"
        unit = "days" if was.length and was.length.days and not has_fired else unit
        count = float(wording.tokens[phrase.start].value.replace(",", "."))
        said = Said(length=relativedelta(**{unit: count}).normalized())  # type: ignore[arg-type]
    elif kinds == "nH" and (is_later or has_fired):
        said = Said(length=relativedelta(hours=(said.clock.minutes if said.clock else 0) // 60))
    length = said.length or said.earlier
    if not length or len(said.given) > 1:
        found = moments_for(said, setting)
    elif said.earlier or re.search("[bv]", wording.kinds):
        found = [Moment(due - length)]
    elif has_fired or (not is_later and (was.length or re.search("[il]", kinds))):
        found = [Moment(now + length)]
    else:
        found = (
            [Moment(due + length)]
            if is_later and "i" not in kinds
            else [Moment(now + length), Moment(due + length)]
        )
    return [each for each in found if each.due > now and (each.due != due or each.repeat)]
