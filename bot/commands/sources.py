"""`sources ...`"""

from collections import Counter
from dataclasses import dataclass

from bot.commands.call import Call
from bot.commands.spec import Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import counted
from bot.settings.fields import web_address
from bot.settings.layers import SERVER
from bot.sources.site_addresses import prefix_of
from core.answering.sureness import MOST_SHOWN, has_an_answer, is_worth_showing
from core.answering.without_a_model import answer, closest
from core.conversation.events import Space, Visibility
from core.evidence import Post, may_see
from core.passages import Passage, Section
from core.policy.rules import Mode
from core.search.query import query_for
from core.search.results import Result, ranked, sections_in
from core.sources.answers import Standing
from core.text.excerpts import excerpt
from core.text.secrets import without_secrets
from storage.documents.apart import read_apart
from storage.documents.reading import UnreadableDocument

_MOST_UPLOADS, _MOST_SITES = 50, 3
_MOST_CHARACTERS = 1_000_000
"""Of all a server's uploads. They are encoded again after each restart."""
_FAQ_IS_CLOSED = (
    "I am off there, or fewer people can read it than when it was added. "
    "`/chimein sources add-faq` shares it again"
)
_KINDS = {
    Standing.PINNED: "pinned message",
    Standing.FAQ: "FAQ post",
    Standing.APPROVED: "saved or approved answer",
    Standing.TRUSTED: "trusted member's answer",
}


@dataclass(frozen=True)
class Source:
    kind: str
    name: str
    state: str = ""
    fault: str = ""
    key: str = ""
    """What `sources remove` takes. Empty for one that the operator has configured."""


async def sources_here(call: Call) -> list[Source]:
    """All but those that are single messages."""
    destination = await call.pipeline.mirrors.destination(call.space, call.visibility)
    found, own_sites = [], await _sites(call)
    for library in call.services.sources.folders_for(destination):
        kind, name = library.label.removeprefix("the ").split(" ", 1)
        state = counted(len({passage.name for passage in library.folder.passages}), "document")
        if library.copy and not (library.fault or (library.index and library.index.passages)):
            state = "still being read"
        fault = f"The last refresh failed: {library.fault}" * bool(library.fault)
        found.append(Source(kind, name, state, fault, name * (name in own_sites)))
    for name, sections in (await call.store.uploads.of(call.server)).items():
        found.append(Source("file", name, counted(len(sections), "section"), key=name))
    for key in dict.fromkeys((*destination.faqs, *await call.rulebook.faq_channels(call.server))):
        if await call.can_read(key):
            fault = _FAQ_IS_CLOSED * (key not in destination.faqs)
            found.append(Source("FAQ channel", await call.name_of(key), "", fault, f"<#{key}>"))
    return found


async def answers_here(call: Call) -> tuple[list[str], int]:
    """How many of each kind are sources, in words, and how many wait for approval."""
    destination = await call.pipeline.mirrors.destination(call.space, call.visibility)
    answers = await call.store.answers.of(call.server)
    here = [a for a in answers if may_see(destination, a.audience(destination.faqs))]
    usable = Counter(a.standing for a in here if a.is_source(call.settings.sources.trusted))
    kinds = [counted(usable[kind], noun) for kind, noun in _KINDS.items() if usable[kind]]
    return kinds, sum(answer.standing is Standing.SUGGESTED for answer in here)


async def _list(call: Call) -> str:
    if call.visibility is Visibility.DM:
        return "A server's sources do not apply in DMs. Ask me in a channel."
    lines = []
    for source in await sources_here(call):
        is_channel = source.kind == "FAQ channel"
        name = source.name if is_channel else excerpt(source.name)
        notes = ". ".join(filter(None, (source.state, source.fault)))
        article = "not the" if is_channel and source.fault else "the"
        lines.append(f"- {article} {source.kind} {name}{': ' * bool(notes)}{notes}")
    kinds, waiting = await answers_here(call)
    lines += (f"- {kind}" for kind in kinds)
    if waiting:
        lines.append(
            f"Waiting for approval: {counted(waiting, 'suggestion')}, in `/chimein answers list`."
        )
    none_yet = ["None yet. Pin a message, or see `/chimein help sources`."]
    return "\n".join(("**Sources here**", *(lines or none_yet)))


async def _add_file(call: Call, file: str) -> str:
    name, data = call.upload or await call.desk.file(file)
    try:
        read = await read_apart(name, data)
    except UnreadableDocument as error:
        raise Refusal(f"I cannot read {excerpt(name)}: {error}.") from None
    if not (sections := [Section(s.heading, without_secrets(s.text), "", s.parent) for s in read]):
        raise Refusal(f"{excerpt(name)} holds no text.")
    uploads = call.store.uploads
    after = {**await uploads.of(call.server), name: sections}
    size = sum(len(section.text) for document in after.values() for section in document)
    if len(after) > _MOST_UPLOADS or size > _MOST_CHARACTERS:
        raise Refusal(
            f"A server may hold {_MOST_UPLOADS} files and {_MOST_CHARACTERS:,} characters. "
            "Remove one, or ask the operator to add a folder."
        )
    await uploads.put(call.server, name, sections)
    await call.audit(f"added the file {excerpt(name)}")
    return (
        f"Added {excerpt(name)}, with {counted(len(sections), 'section')}. I may quote it anywhere "
        "on this server."
    )


async def _add_site(call: Call, address: str) -> str:
    try:
        address = web_address(address.strip("<>").partition("|")[0].partition("#")[0])
    except ValueError:
        raise UsageError(
            "That is no plain web address, such as https://docs.example.org/."
        ) from None
    sites = await _sites(call)
    if call.visibility is Visibility.DM or (address not in sites and len(sites) >= _MOST_SITES):
        raise Refusal(f"A server may have {_MOST_SITES} sites, added in one of its channels.")
    await _set_sites(call, list(dict.fromkeys([*sites, address])))
    await call.audit(f"added the site {excerpt(address)}")
    return (
        f"I am reading the pages under {excerpt(prefix_of(address))}, and may then quote them "
        "anywhere on this server. `/chimein sources list` shows how it went."
    )


async def _sites(call: Call) -> list[str]:
    return [
        site.settings.site for site in await call.services.sources.libraries.sites_of(call.server)
    ]


async def _set_sites(call: Call, sites: list[str]) -> None:
    await call.rulebook.set(call.server, SERVER, "sites", sites or None)
    await call.services.sources.libraries.sites_of(call.server)


async def _add_faq(call: Call, channel: str) -> str:
    space = await call.channel(channel)
    name = await call.name_of(space.channel)
    if (await call.rules_at(space)).mode is Mode.OFF:
        raise Refusal(f"I am off in {name}. Run `/chimein set mode mentions` there first.")
    await call.audit("made it an FAQ channel", space.channel)
    count = await call.pipeline.mirrors.share_faq(space)
    read = (
        "I cannot read its history, so only new posts count"
        if count is None
        else f"I read {counted(count, 'post')}"
    )
    return (
        f"{name} is an FAQ channel: {read}. I may quote it anywhere on this server, so let only "
        "people whom you trust post there."
    )


async def _remove(call: Call, source: str) -> str:
    if (address := source.strip("<>")) in (sites := await _sites(call)):
        await _set_sites(call, [site for site in sites if site != address])
        await call.audit(f"removed the site {excerpt(address)}")
        return f"Removed {excerpt(address)}."
    if source in await call.store.uploads.of(call.server):
        await call.store.uploads.put(call.server, source, [])
        await call.audit(f"removed the file {excerpt(source)}")
        return f"Removed {excerpt(source)}."
    for channel_id in await call.rulebook.faq_channels(call.server):
        is_meant = channel_id == call.desk.channel_id(source) or source == await call.name_of(
            channel_id
        )
        # Removing shows nothing, and nobody can read a channel that the bot has lost.
        if is_meant:
            await call.rulebook.set(call.server, channel_id, "faq", False)
            await call.store.answers.mirror(Space(*call.server, channel_id), Standing.FAQ, [])
            await call.audit("ended it as an FAQ channel", channel_id)
            return "That is no longer an FAQ channel."
    raise Refusal(
        "That is no file, site or FAQ channel of mine. `/chimein sources list` shows them."
    )


async def results_for(
    call: Call, question: str
) -> tuple[list[Result[Passage]], list[Result[Passage]]]:
    """Those that come near it, best first, and those of them that the caller may read."""
    destination = await call.pipeline.mirrors.destination(call.space, call.visibility)
    barred = await call.pipeline.feedback.barred_for(call.space, question)
    found = await call.services.sources.find(query_for(question), destination, barred=barred)
    asked, _ = await call.services.requests.read(question)
    results = [r for r in sections_in(ranked(found, [], asked.signals)) if is_worth_showing(r)]
    return results, [
        result
        for result in results
        if not (isinstance(origin := result.found.origin, Post) and origin.id)
        or await call.can_read(origin.space.channel)
    ]


async def _try(call: Call, question: str) -> str:
    results, readable = await results_for(call, question)
    if not results:
        return "No source here comes near that, so in `help` mode I would not answer."
    if results[0] not in readable:
        return "The nearest source is in an FAQ channel that you cannot read."
    quoter = await call.pipeline.history.quoter(call.space, call.now, "en")
    if has_an_answer(results):
        return f"I would answer from this:\n{answer(results[:1], results, quoter).text}"
    shown = closest(readable[:MOST_SHOWN], results, quoter).text
    return f"No source answers that surely enough, so I would show results:\n{shown}"


COMMANDS = [
    Command("sources list", "List the sources that apply here", _list),
    Command(
        "sources add-file",
        "Add a document for the whole server",
        _add_file,
        [
            Parameter(
                "file",
                "Markdown, text, RST, HTML, PDF, docx or zip. On Slack, a link to your upload",
                Kind.FILE,
                True,
            )
        ],
    ),
    Command(
        "sources add-site",
        "Answer from a documentation website, anywhere on the server",
        _add_site,
        [Parameter("address", "The pages under this address are read", required=True)],
    ),
    Command(
        "sources add-faq",
        "Answer from a channel's posts, anywhere on the server",
        _add_faq,
        [Parameter("channel", "The FAQ channel", Kind.CHANNEL, True)],
    ),
    Command(
        "sources remove",
        "Remove a file, a site or an FAQ channel",
        _remove,
        [
            Parameter(
                "source", "The file's name, the site's address, or the #channel", Kind.TEXT, True
            )
        ],
    ),
    Command(
        "sources try",
        "See what the bot would answer from",
        _try,
        [Parameter("question", "As a member would ask it", Kind.TEXT, True)],
    ),
]
