"""Which of the times that the bot offered a member means: "2", "the second one", "in April"."""

import re
from collections.abc import Sequence
from datetime import tzinfo

from core.reminders.moments import Moment
from core.reminders.time_phrases import Wording
from core.search.terms import folded

_PLACES = (
    "first|1st|former|erste[nrs]?|primer[ao]?|premiere?|prim[ao]|eerste|primeir[ao]|перв\\w+|第一",
    "second|2nd|latter|zweite[nrs]?|segund[ao]|deuxieme|second[aoe]|tweede|втор[оаы][йяе]|第二",
    "third|3rd|dritte[nrs]?|tercer[ao]?|troisieme|terz[ao]|derde|terceir[ao]|трет\\w+|第三",
)


def choice_in(text: str, choices: Sequence[Moment], zone: tzinfo | None) -> Moment | None:
    if number := re.fullmatch(r"\W*(?:(?:option|number|no)\W*)?([1-9])\W*", text, re.IGNORECASE):
        return choices[int(number[1]) - 1] if int(number[1]) <= len(choices) else None
    wording = Wording(text)
    if months := [int(token.value) for token in wording.tokens if token.kind == "M"]:
        named = [each for each in choices if [each.due.astimezone(zone).month] == months]
        return named[0] if len(named) == 1 and not wording.chains else None
    days = {each.due.astimezone(zone).day for each in choices}
    for place, (choice, words) in enumerate(zip(choices, _PLACES, strict=False), 1):
        found = re.fullmatch(rf"\W*(?:\w{{1,4}} )?({words})(?: ?\w{{1,6}})?\W*", folded(text))
        if found and not re.search("[dwPT@]", wording.kinds):
            # "The 2nd" may be a day of the month.
            return None if found[1][0].isdigit() and place in days else choice
    return None
