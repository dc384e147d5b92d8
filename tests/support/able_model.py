"""A local model that reads the room, and does what the test tells it to."""

import re
import threading

from core.generators.base import Abilities, Written


class AbleModel:
    """`picks` are words of the line that it picks. `label` is its opinion of every request."""

    def __init__(self, label=None, picks=None, says="It is so.", claim="fine", takes_it="ask"):
        self.abilities = Abilities(
            False, follows_prompts=True, reads_the_room=True, tokens_a_second=100, prompt_tokens=600
        )
        self.labels, self.picks, self.says = {label, claim, takes_it}, picks, says
        self.steps, self.replies, self.forgotten = [], [], []
        self.go = threading.Event()
        self.go.set()

    @property
    def read(self):
        return "\n".join(step.recent + step.text for step in self.steps)

    def forget(self, is_meant):
        self.forgotten.append(is_meant)

    def generate(self, requests):
        (request,) = requests
        if not (step := request.step):
            self.replies.append(request)
            return [Written(self.says)]
        self.steps.append(step)
        if not step.choices or not step.text:
            return [Written(self.says)]
        wanted = {f" {label}" for label in self.labels}
        if step.room:
            assert self.go.wait(30)
            line = self.picks and re.search(rf"\[(\d+)\].*{self.picks}", step.recent + step.text)
            wanted = {f"{line[1] if line else 0}]"}
        weights = [1000 if choice in wanted else 1 for choice in step.choices]
        return [Written("", chances=[weight / sum(weights) for weight in weights])]
