"""What the terminal room and the web room show a newcomer: a manual, and a conversation."""

from pathlib import Path

from bot.settings import Settings
from bot.settings.sources import DocsSettings

DEMO_DOCS = Path(__file__).with_name("demo_docs")

_EASED = {
    "patience_seconds": 20,
    "cooldown_seconds": 20,
    "unprompted_per_hour": 60,
    "share_of_messages": 0.5,
    "person_replies_per_minute": 20,
}
_SAMPLE = (
    ("bo", "did anyone try the new installer yet?"),
    ("cy", "bo: yes, it went fine on my desktop"),
    ("ann", "@{bot} how do I install Lantern on Linux?"),
    ("ann", "and on Windows?"),
    ("ann", "thanks!"),
    ("dee", "does anyone know how I can get a deleted file back?"),
    ("bo", "cy: good, then it's decided: we move the team's shared folder on Friday"),
    ("cy", "bo: ok, I'll back up the old server on Thursday night"),
    ("bo", "cy: haha, famous last words"),
    ("ann", "@{bot} who was going to back up the old server?"),
    ("eve", "@{bot} what did I miss?"),
)
"""It is played in `help` mode."""


def sample_for(bot_name: str) -> list[tuple[str, str]]:
    """Who says what."""
    return [(speaker, text.format(bot=bot_name)) for speaker, text in _SAMPLE]


def for_a_room(settings: Settings) -> Settings:
    """A room is on no server, so it gets every folder of documents, or else the demo's."""
    folders = settings.docs or [DocsSettings(folder=DEMO_DOCS, servers=["*"])]
    everywhere = [d.model_copy(update={"servers": ["*"], "channels": []}) for d in folders]
    return settings.model_copy(update={"docs": everywhere})


def eased(settings: Settings) -> Settings:
    """Somebody who is trying the bot out would not sit through a server's waits and budgets."""
    unset = _EASED.keys() - settings.model_fields_set
    return settings.model_copy(update={name: _EASED[name] for name in unset})


def has_demo_docs(settings: Settings) -> bool:
    return any(docs.folder == DEMO_DOCS for docs in settings.docs)
