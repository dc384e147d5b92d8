from functools import cache

from core.listening.listener import Listener
from core.listening.reading import Reading


@cache
def _shipped():
    return Listener.load()


def shipped_listener():
    """The real encoder and the shipped weights, loaded once, with an empty memory."""
    return _shipped().afresh()


class Credulous:
    """A listener that is sure every message is an open question, to try the hard limits on."""

    def hear(self, messages, earlier=None, me=(), meanwhile=None):
        return [Reading(m.id, wants_reply=1.0, wording=m.text) for m in messages]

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
