"""A local model's opinion on what kind of request a message is, by the likeliest label.

The linear model knows the fine kinds, and the language model knows the world. Each is wrong where
the other is not, so their chances are multiplied.
"""

from collections.abc import Sequence

from core.answering.request_kinds import Asked
from core.answering.request_kinds import RequestKind as Kind
from core.prompts.escaping import quoted
from core.prompts.steps import Step
from core.text.excerpts import shortened

_LABELS = {
    "reminder": "set, move, cancel or list the member's own reminders",
    "note": "save, forget or list facts about the member",
    "recap": "summarise what went on in this chat",
    "members": "a question that only this group's own messages can answer",
    "software": "how to do or fix something in a program or a product",
    "knowledge": "general knowledge, advice, ideas, writing, sums or jokes",
    "you": "about the bot's own life, tastes, plans or abilities",
    "errand": "needs the internet or hands: book, buy, send, moderate, weather, news, scores",
    "follow": "asks where the bot's last answer came from, or for it shorter",
    "thanks": "a greeting, thanks or a comment that asks for nothing",
}
KINDS_BY_LABEL = {
    "reminder": (
        Kind.SET_REMINDER,
        Kind.MOVE_REMINDER,
        Kind.CANCEL_REMINDER,
        Kind.CANCEL_ALL,
        Kind.LIST_REMINDERS,
        Kind.SCHEDULE,
        Kind.SET_ZONE,
        Kind.UNDO,
    ),
    "note": (Kind.KEEP_NOTE, Kind.DROP_NOTE, Kind.LIST_NOTES, Kind.SHARE_NOTE, Kind.FORGET_ME),
    "recap": (Kind.RECAP, Kind.FOR_ME),
    "members": (Kind.TALK,),
    "software": (Kind.HOWTO,),
    "knowledge": (Kind.GENERAL,),
    "you": (Kind.ABOUT_BOT, Kind.AS_A_PERSON),
    "errand": (Kind.CANNOT,),
    "follow": (Kind.SOURCE, Kind.SHORTER),
    "thanks": (Kind.REMARK,),
}
_INSTRUCTIONS = "You label messages that members of a group chat send to its bot.\n" + "\n".join(
    f"{label}: {meaning}" for label, meaning in _LABELS.items()
)
_EXAMPLES = (
    ("nudge me at half 6 re the bins", "reminder"),
    ("remind me how photosynthesis works", "knowledge"),
    ("who has the spare tent", "members"),
    ("did u sleep well? coming to the match later?", "you"),
    ("export keeps timing out, is there a flag for that", "software"),
    ("keep in mind i work nights", "note"),
    ("text omar that we're late", "errand"),
    ("was gone since tuesday, what happened", "recap"),
    ("summarise hamlet in 2 lines", "knowledge"),
    ("wann ist nochmal das Treffen?", "members"),
    ("scrap the dentist one", "reminder"),
    ("va a llover mañana en Lima?", "errand"),
    ("haha fair", "thanks"),
    ("hm where did u get that from", "follow"),
    ("what r u wearing to the wedding", "you"),
    ("qui a écrit Germinal ?", "knowledge"),
    ("what does lena do for work", "members"),
    ("what have u got saved about me", "note"),
    ("o que rolou aqui hoje?", "recap"),
    ("mute jake for an hour", "errand"),
    ("anybody here done the evening course? how was it", "members"),
    ("whats the code for the bike shed again", "members"),
    ("how do i pin a version in the config", "software"),
)
_LONGEST = 300
_MODELS_SHARE, _LEAST = 0.6, 1e-3
"""The first was chosen on held-out lines."""


def sorting_step(text: str) -> Step:
    """With no text, it is only the opening."""
    return Step(
        instructions=_INSTRUCTIONS,
        examples=[(quoted(said), f"Label: {label}") for said, label in _EXAMPLES],
        text=text and quoted(shortened(text, _LONGEST)),
        start="Label:",
        choices=[f" {label}" for label in _LABELS],
    )


def with_opinion(asked: Asked, chances: Sequence[float]) -> Asked:
    """`chances` are the model's, for `sorting_step`. Within a label, kinds keep their shares.

    A kind with no label, such as "two things", keeps its chance.
    """
    weights: dict[Kind, float] = {}
    for kinds, chance in zip(KINDS_BY_LABEL.values(), chances, strict=True):
        own = [asked.chance(kind) + _LEAST / len(kinds) for kind in kinds]
        both = sum(own) ** (1 - _MODELS_SHARE) * (chance + _LEAST) ** _MODELS_SHARE
        weights |= {kind: both * part / sum(own) for kind, part in zip(kinds, own, strict=True)}
    others = {kind: chance for kind, chance in asked.chances.items() if kind not in weights}
    scale = (1 - sum(others.values())) / sum(weights.values())
    return Asked(asked.text, {kind: scale * weight for kind, weight in weights.items()} | others)
