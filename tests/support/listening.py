import random
from functools import cache

import pytest

from core.listening.listener import Listener
from core.listening.purposes import Purpose, is_likely
from core.listening.reading import Reading
from tests.support.messages import ANN, BO, CY, ROOM, message

LINES = ["is the mirror down?", "yes since noon", "@ann try again", "thanks bo", "", "lunch?", "ok"]


@cache
def _shipped():
    return Listener.load()


def shipped_listener():
    """The real encoder and the shipped weights, loaded once, with an empty memory."""
    return _shipped().afresh()


def talk(count, seed=0, spaces=(ROOM,)):
    dice, seconds, said = random.Random(seed), 0, []
    for n in range(count):
        seconds += dice.choice([1, 20, 4000, -30])
        reply_to = str(dice.randrange(n)) if n and dice.random() < 0.1 else None
        fields = {"space": dice.choice(spaces) if n else ROOM, "id": str(n), "reply_to": reply_to}
        said.append(message(dice.choice([ANN, BO, CY]), dice.choice(LINES), seconds, **fields))
    return said


def assert_same(found, expected):
    assert [(r.reply_to, r.addressee) for r in found] == [
        (r.reply_to, r.addressee) for r in expected
    ]
    for name in ("confidence", "wants_reply"):
        values = [getattr(reading, name) for reading in expected]
        assert [getattr(reading, name) for reading in found] == pytest.approx(values, abs=2e-3)


class Credulous:
    """A listener that is sure every message is an open question, to try the hard limits on."""

    @property
    def encoder(self):
        return _shipped().encoder

    def afresh(self):
        return _shipped().afresh()

    def purposes(self, text):
        return _shipped().purposes(text)

    def hear(self, messages, earlier=None, me=(), expected=None):
        return [
            Reading(m.id, wants_reply=1.0, wording=m.text, purposes=self._withdrawal(m))
            for m in messages
        ]

    def _withdrawal(self, message):
        purposes = self.purposes(message.text)
        return purposes if is_likely(Purpose.WITHDRAWS, purposes) else {}

    def recall(self, space, messages, me=()):
        return []

    def revise(self, message):
        pass

    def forget_space(self, space):
        pass

    def forget_server(self, server):
        pass

    def forget(self, space, message_id):
        pass
