import threading

from core.generators.base import Abilities, Written


class Scripted:
    """A generator that says what the test tells it to, and can be held mid-reply."""

    def __init__(self, text=None):
        """A list gives its texts in turn. With no text, each reply differs from the last."""
        self.text = text
        self.requests = []
        self.batches = []
        self.go = threading.Event()
        self.go.set()

    def generate(self, requests):
        self.requests += requests
        self.batches.append(len(requests))
        assert self.go.wait(30)
        if isinstance(self.text, Exception):
            raise self.text
        return [Written(self._text(n)) for n in range(len(self.requests))[-len(requests) :]]

    def _text(self, number):
        if self.text is None:
            return "Try turning it off and on" + (f", {number + 1} times." if number else ".")
        return self.text[number % len(self.text)] if isinstance(self.text, list) else self.text

    @property
    def questions(self):
        return [request.context[request.focus].text for request in self.requests]


class ScriptedLarge(Scripted):
    """Every request reaches it, those about the group too."""

    abilities = Abilities(follows_prompts=True, is_large_model=True, prompt_tokens=8000)
