"""Adding older messages and the asker's notes to what a model reads."""

import json
from contextlib import suppress
from dataclasses import replace

from bot.reply.found import Found, Gathered, Recollection, evidence_of
from core.answering.citations import numbered
from core.conversation.addressing import without_address
from core.evidence import Evidence, Kind, Post
from core.prompts.request import Material, Request, Tool

SEARCH = Tool(
    "search_earlier_messages",
    "Search what was said here before, if the messages that you were shown do not answer. Try "
    "other words, a person's name, or a time such as 'last week'.",
    {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
)


def with_memory(gathered: Gathered, found: Found) -> Gathered:
    request, recalled = gathered.request, found.recalled
    more = [Evidence.of(note, Kind.NOTE) for note in found.notes]
    request = replace(request, notes=[without_address(note) for note in found.notes])
    if recalled and not _is_all_in(request, recalled):
        request = _question_alone(request) if recalled.is_all_it_needs else request
        earlier = Material("earlier messages", numbered(recalled.shown, recalled.wording))
        authors = {line.message.author.id: line.message.author.name for line in recalled.shown}
        request = replace(
            request,
            materials=[*request.materials, earlier] if recalled.shown else request.materials,
            guidance=recalled.guidance,
            names=authors | dict(request.names),
        )
        more += evidence_of(recalled.lines)
    # They are not in the room's sight, so a tool must not carry them off unasked.
    is_sensitive = gathered.is_sensitive or bool(more)
    return Gathered(request, [*gathered.more, *more], gathered.about, is_sensitive)


async def search_again(recalled: Recollection, arguments: str) -> str:
    """The result of one call of SEARCH."""
    query = None
    with suppress(ValueError, RecursionError, AttributeError):
        query = json.loads(arguments).get("query")
    if not (isinstance(query, str) and recalled.search_again):
        return "Give a query, as a string."
    new = [line for line in await recalled.search_again(query) if line not in recalled.lines]
    first = len(recalled.lines) + 1
    recalled.found_later.extend(new)
    return numbered(new, recalled.wording, first) or "Nothing more was found."


def _is_all_in(request: Request, recalled: Recollection) -> bool:
    """Background that the conversation already holds adds nothing."""
    held = {piece.origin for pieces in request.evidence for piece in pieces}
    return not recalled.quoted and all(Post.of(line.message) in held for line in recalled.shown)


def _question_alone(request: Request) -> Request:
    only = slice(request.focus, request.focus + 1)
    turns, evidence = request.context[only], request.evidence[only]
    return replace(request, context=turns, evidence=evidence, focus=0, parents={}, closeness={})
