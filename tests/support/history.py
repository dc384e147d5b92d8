"""A room with a past, and the generators that are asked about it."""

import json
import re
from dataclasses import replace

from bot.adapters.local_commands import run_in_room
from core.generators.base import Abilities, NoGenerator, Written
from core.prompts.chat import chat_for
from core.prompts.request import ToolCall
from tests.support.messages import ANN, CY, ROOM
from tests.support.stage import stage

DAY = 24 * 3600
OTHER = replace(ROOM, channel="plans")
HALL = "I'll book the village hall for the spring fair"
WHO_BOOKS = "who was going to book the hall?"


class LargeModel:
    """Each answer is a text, an error, or a list of calls, as a tool's name and its arguments.

    In a text, "[[words]]" stands for the number of the row that holds those words. The last answer
    is given from then on.
    """

    def __init__(self, *answers, agrees=True, **abilities):
        usual = {"follows_prompts": True, "prompt_tokens": 8000, "calls_tools": True}
        self.abilities = Abilities(False, is_large_model=True, **usual | abilities)
        self.answers, self.agrees = list(answers or ["I see."]), agrees
        self.requests, self.prompts, self.checks = [], [], []

    @property
    def prompt(self):
        return self.prompts[-1]

    @property
    def tools(self):
        return [tool.name for tool in self.requests[-1].tools]

    @property
    def results(self):
        return [result.text for results in self.requests[-1].tool_results for result in results]

    def generate(self, requests):
        (request,) = requests
        chat = chat_for(request, self.abilities.prompt_tokens, lambda text: len(text) // 3 + 1)
        prompt = "\n".join(turn["content"] for turn in chat)
        if request.yes_or_no:
            self.checks.append(prompt)
            return [Written("Yes." if self.agrees else "No.")]
        self.requests.append(request)
        self.prompts.append("\n".join((prompt, *self.results)))
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, str):
            return [Written(self._numbered(answer))]
        calls = [
            ToolCall(str(n), name, re.sub(r'"\[(\d+)\]"', r"\1", self._numbered(json.dumps(given))))
            for n, (name, given) in enumerate(answer)
        ]
        return [Written("", tool_calls=calls)]

    def _numbered(self, text):
        rows = re.split(r"\n(?=\[\d+\] )", self.prompt)[1:]
        return re.sub(
            r"\[\[(.+?)\]\]", lambda m: next(r for r in rows if m[1] in r).split()[0], text
        )


def quoting(**settings):
    return stage(NoGenerator(), **{"mode": "follow", "generator": "none", **settings})


def quoted(reply):
    """The ids of the messages that it shows, as its answer or as results."""
    return reply.cited or reply.results


async def bury(s, count=110, space=ROOM):
    for number in range(count):
        await s.say(CY, f"crate {number} is on shelf {number % 7}", 40, space=space)


async def command(s, line, caller=ANN, space=ROOM):
    return (await run_in_room(s.driver.pipeline, caller, space, line, None)).text
