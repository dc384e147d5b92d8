"""Whether a prompt helps a chat model to foresee what a person really replied."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from core.conversation.addressing import without_address
from core.conversation.context import Context
from core.conversation.events import Message
from core.generators.instruct import InstructGenerator
from core.listening.reading import Heard
from core.listening.tracks import WINDOW
from core.networks.likelihood import surprises
from core.networks.pretrained import plain_tokens
from core.prompts.context import request_for
from core.prompts.request import Request
from core.research.corpus.generic import is_worth_learning
from core.research.evaluation.heard import HeardLog

_CONTEXT = 100
_LONGEST_REPLY = 40


@dataclass(frozen=True)
class Case:
    """The room as it stood when the message came, with the real replier as the bot."""

    untangled: Request
    as_it_came: Request
    reply: str


def cases_in(logs: Sequence[HeardLog], count: int) -> list[Case]:
    """Replies that people linked to somebody else's message, drawn with seed 0."""
    found = []
    for heard in logs:
        replies = heard.log.linked_replies()
        for index, message in enumerate(heard.log.messages):
            found += [
                (heard, index, reply)
                for reply in replies[message.id]
                if not reply.author.is_bot and is_worth_learning(without_address(reply).casefold())
            ]
    return [_case(*parts) for parts in random.Random(0).sample(found, min(count, len(found)))]


@torch.inference_mode()
def perplexity_of(
    generator: InstructGenerator,
    pairs: Sequence[tuple[Request, str]],
    advance: Callable[[], None] = lambda: None,
) -> tuple[float, float]:
    """Per token of the replies; and the mean length of a prompt."""
    embed = generator.model.get_input_embeddings()
    surprise, tokens, prompt_tokens = 0.0, 0, 0
    for request, text in pairs:
        prompt = generator.tokens_of(generator.chat(request))
        reply = plain_tokens(generator.tokenizer, text)[:_LONGEST_REPLY]
        vectors = embed(torch.tensor(prompt, device=generator.device))
        surprise += float(surprises(generator.model, [vectors], [[reply]]))
        tokens, prompt_tokens = tokens + len(reply), prompt_tokens + len(prompt)
        advance()
    return math.exp(surprise / tokens), prompt_tokens / len(pairs)


def _case(heard: HeardLog, index: int, reply: Message) -> Case:
    messages = heard.log.messages[max(index + 1 - _CONTEXT, 0) : index + 1]
    readings = heard.readings[index + 1 - len(messages) : index + 1]
    guesses = [Heard.of(*pair) for pair in zip(messages, readings, strict=True)][-WINDOW:]
    context, me = Context(reply.space, _CONTEXT, messages), replace(reply.author, is_bot=True)
    return Case(
        request_for(messages[-1:], context, me, guesses),
        request_for(messages[-1:], context, me),
        without_address(reply),
    )
