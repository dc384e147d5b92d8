"""A support room, with the demo's manual or with answers from its members."""

from pathlib import Path

from bot.adapters.demo import DEMO_DOCS
from core.text.phrases import Phrase
from tests.support.messages import ANN, BO
from tests.support.stage import stage

KEY = "how do I reset my key?"
DONT_KNOW = Phrase.DONT_KNOW.in_language("en")
CACHE = "how do I clear the build cache?"
CURE = "Run `rm -rf ~/.cache/build` to clear the build cache."


def helping(generator=None, /, docs=None, **settings):
    folders = [] if docs is False else [{"folder": DEMO_DOCS, "servers": ["server"]} | (docs or {})]
    return stage(generator, **{"mode": "help", "docs": folders, "private_mode": "help"} | settings)


def trusting(*people, **settings):
    return helping(docs=False, sources={"trusted": [p.id for p in people]}, **settings)


async def exchange(room, question=CACHE, answer=CURE, **fields):
    asked = await room.say(ANN, question, 60, **fields)
    return asked, await room.say(BO, answer, 10, reply_to=asked.id, **fields)


def manual(**files):
    (folder := Path("docs")).mkdir()
    for name, text in files.items():
        (folder / f"{name}.md").write_text(text)
    return {"folder": folder}
