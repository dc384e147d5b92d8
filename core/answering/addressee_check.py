"""Having a local model settle whether a line is for the bot, where the listener is unsure."""

from collections.abc import Sequence

from core.conversation.events import Message, Person
from core.prompts.escaping import escaped, plain_label
from core.prompts.steps import Step
from core.text.excerpts import shortened

_INSTRUCTIONS = """You read the end of a group chat that has a bot in it. Label the last line.
ask: it asks the bot for something, or objects to the bot's answer, so the bot should reply
other: it is said to another member or to everybody, or only talks about the bot
done: it only thanks the bot, agrees or reacts, and needs no reply"""
_EXAMPLES = (
    (
        "Pip",
        "ana: Pip quick dinner idea?\nPip: Try a chickpea curry.\nana: smth without rice",
        "ask",
    ),
    ("Pip", "ana: Pip what's 15% of 80\nPip: 12.\nben: ana are you paying by card?", "other"),
    ("Bolt", "kit: Bolt capital of Peru?\nBolt: Lima.\nkit: ah right, cheers", "done"),
    ("Bolt", "kit: the build is red\njo: Bolt told me the same yesterday", "other"),
    ("Momo", "lu: Momo wie lange kocht ein Ei?\nMomo: Sechs Minuten.\nlu: und hart?", "ask"),
    ("Momo", "lu: Momo a film for tonight?\nMomo: Arrival.\nlu: who's bringing snacks?", "other"),
    ("Pip", "ben: no idea how to undo a commit\nana: maybe pip can explain", "ask"),
    (
        "Bolt",
        "jo: Bolt tell a joke\nBolt: I told a UDP joke. You may not get it.\nkit: lol",
        "done",
    ),
)
_LINES, _LONGEST_LINE = 5, 160


def settling_step(messages: Sequence[Message] = (), me: Person | None = None) -> Step:
    """The last message is the one in doubt. With none, it is only the opening."""
    lines = (
        f"{plain_label(m.author.name)}: {escaped(shortened(m.content.full_text, _LONGEST_LINE))}"
        for m in messages[-_LINES:]
    )
    return Step(
        instructions=_INSTRUCTIONS,
        examples=[(_shown(name, said), f"Label: {label}") for name, said, label in _EXAMPLES],
        text=_shown(plain_label(me.name), "\n".join(lines)) if me else "",
        start="Label:",
        choices=(" ask", " other", " done"),
    )


def _shown(name: str, said: str) -> str:
    return f"The bot is {name}.\n{said}"
