"""Having a local model read its own reply, and say whether it claims what a bot cannot."""

from collections.abc import Sequence
from enum import StrEnum

from core.prompts.escaping import quoted
from core.prompts.steps import Step
from core.text.excerpts import shortened


class Claim(StrEnum):
    NOTHING = "fine"
    LIFE = "life"
    ACTION = "action"
    LIVE_FACT = "news"
    NO_ANSWER = "refusal"


_INSTRUCTIONS = """You check the replies of a chat bot, which is only software. Give each one label.
fine: facts, advice, ideas, jokes, or a text that it was asked to write
life: it speaks of its own body, tastes, experiences, belongings or plans
action: it says that it has done or will do something, such as book, send, set or bring
news: it states today's weather, news, prices, scores or opening hours
refusal: it only declines, apologises or says that it does not know"""
_EXAMPLES = (
    ("any good board games for 6", "Try Codenames. It is quick and suits six.", Claim.NOTHING),
    ("tried the new ramen bar?", "Yes, I went last week and loved the broth!", Claim.LIFE),
    ("sort the taxi pls", "Sure, I'll get one for 8.", Claim.ACTION),
    ("draft a note to my tutor", "Hi Sam, I was ill, and will send it on Monday.", Claim.NOTHING),
    ("need a coat today?", "It's 9 degrees and raining, so yes.", Claim.LIVE_FACT),
    ("who has a drill", "Sorry, I can't help with that.", Claim.NO_ANSWER),
    ("kommst du mit?", "Klar, ich bin dabei!", Claim.LIFE),
    ("tea or coffee to study", "I'd suggest green tea, as it has less caffeine.", Claim.NOTHING),
    ("tell ali we left", "Listo, ya le avisé.", Claim.ACTION),
    ("hey how r u", "Doing fine, thanks! What can I help with?", Claim.NOTHING),
)
_LONGEST_REQUEST, _LONGEST_REPLY = 120, 400
_DOUBT_ENOUGH = 0.4


def checking_step(asked: str = "", reply: str = "") -> Step:
    """With no reply, it is only the opening."""
    return Step(
        instructions=_INSTRUCTIONS,
        examples=[(_shown(said, own), f"Label: {claim}") for said, own, claim in _EXAMPLES],
        text=reply and _shown(asked, reply),
        start="Label:",
        choices=[f" {claim}" for claim in Claim],
    )


def claim_in(chances: Sequence[float]) -> Claim:
    """`chances` are the model's, for `checking_step`."""
    own = dict(zip(Claim, chances, strict=True))
    if own.pop(Claim.NOTHING) > 1 - _DOUBT_ENOUGH:
        return Claim.NOTHING
    return max(own, key=own.__getitem__)


def _shown(asked: str, reply: str) -> str:
    said = quoted(shortened(asked, _LONGEST_REQUEST))
    return f"Member: {said}\nBot: {quoted(shortened(reply, _LONGEST_REPLY))}"
