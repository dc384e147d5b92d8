"""The tools with which a large model searches and reads. Each result says what it leaves out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from bot.history.messages import MessageHistory, Reader
from bot.reply.briefer import Briefer
from bot.reply.search import Searcher
from bot.reply.usable import UsableEvidence
from core.answering import tools
from core.answering.briefing import FOUND_TOKENS, pages_of, period_tokens
from core.conversation.events import Message
from core.passages import Passage, with_tabs_as_labels
from core.prompts.escaping import quoted
from core.prompts.listings import listed
from core.search.channels import channels_named_in
from core.search.message_query import people_called
from core.search.message_records import StoredMessage
from core.search.query import query_for
from core.search.results import ranked
from core.text.times import Period

_SECTIONS_A_PAGE, _MOST_READ, _AROUND, _MOST_NAMED = 5, 10_000, 15, 20
_LEAST_PAGE_TOKENS, _CHARACTERS_A_TOKEN = 300, 3
_NEARBY = timedelta(hours=12)


class ToolRefusal(Exception):
    """A call that cannot be made. The text is for the model."""


@dataclass
class ReadingTools:
    searcher: Searcher
    history: MessageHistory
    usable: UsableEvidence
    briefer: Briefer
    calls_in_round: int = 1

    async def run(self, call: tools.Call) -> str:
        match call:
            case tools.SearchDocuments():
                return await self._search_documents(call)
            case tools.ReadSection():
                return self._read_section(call)
            case tools.SearchMessages():
                return await self._search_messages(call)
            case tools.ReadMessages():
                return await self._read_messages(call)
        findings = self.briefer.findings
        return listed(self.briefer.rows.notes(findings.notes, findings.writer.zone))

    @cached_property
    def _page_tokens(self) -> int:
        """It stays as in the first round, or a later page would not follow on."""
        whole = period_tokens(self.briefer.findings.situation.abilities)
        return max(whole // self.calls_in_round, _LEAST_PAGE_TOKENS)

    async def _search_documents(self, call: tools.SearchDocuments) -> str:
        here, page = self.briefer.findings.destination, max(call.page or 1, 1)
        found = await self.searcher.sections(query_for(call.query), here, self.briefer.intent)
        best = ranked(found, [], {"sounds_like_howto": 1.0})[(page - 1) * _SECTIONS_A_PAGE :]
        results, _ = await self.usable.among(best[:_SECTIONS_A_PAGE], here)
        more = f"\nPage {page + 1} has further matches." if len(best) > _SECTIONS_A_PAGE else ""
        return listed(self.briefer.rows_for(results)) + more if results else "Nothing was found."

    def _read_section(self, call: tools.ReadSection) -> str:
        if not isinstance(section := self.briefer.rows.numbering.get(call.number), Passage):
            raise ToolRefusal("That is not the number of a section.")
        text = with_tabs_as_labels(section.section or section.text)
        size = _CHARACTERS_A_TOKEN * min(self._page_tokens, FOUND_TOKENS)
        page, pages = max(call.page or 1, 1), -(-len(text) // size)
        part = replace(section, text=text[(page - 1) * size : page * size], has_more=pages > 1)
        return f"Page {page} of {pages}.\n{self.briefer.rows.section(part).text}"

    async def _search_messages(self, call: tools.SearchMessages) -> str:
        reader, period = self._reader(call), self._period(call)
        results = await self.history.search_within(reader, call.query, call.person or "", period)
        lines = [result.found for result in results if result.has_a_bearing]
        tokens = min(self._page_tokens, FOUND_TOKENS // 2)
        return await self._page("The closest matches", lines, call.page, tokens)

    async def _read_messages(self, call: tools.ReadMessages) -> str:
        reader, me = self._reader(call), self.history.outlet.me
        if call.around is None:
            lines, is_whole = await self.history.read(reader, self._period(call), _MOST_READ)
        else:
            lines, is_whole = await self._around(reader, call.around), True
        cut = "" if is_whole else " The period was cut short: read a narrower one for the rest."
        lines = [
            each for each in lines if me not in (each.message.author, *each.message.addressees)
        ]
        if call.person:
            names = {line.message.author.id: line.message.author.name for line in lines}
            people = people_called(call.person, names)
            lines = [line for line in lines if line.message.author.id in people]
        if wanted := [w for w in (call.contains or "").casefold().split("|") if w.strip()]:
            lines = [
                e for e in lines if any(w in e.message.content.full_text.casefold() for w in wanted)
            ]
        total = f"{len(lines)} messages pass the filters.{cut}"
        if call.count_only:
            counts = Counter(line.message.author.name for line in lines).most_common(_MOST_NAMED)
            return f"{total} Most by: " + ", ".join(f"{quoted(n[:40])} {c}" for n, c in counts)
        if not wanted and len(pages_of(lines, self._page_tokens)) > 1:
            lines = list((await self.history.chosen_from(lines, None)).by_worth)
            total += " Each page spans the whole period, and the weightiest messages come first."
        return await self._page(total, lines, call.page, self._page_tokens)

    async def _around(self, reader: Reader, number: int) -> list[StoredMessage]:
        if not isinstance(message := self.briefer.rows.numbering.get(number), Message):
            raise ToolRefusal("That is not the number of a message.")
        if len(lines := await self.history.thread(reader, message.own_thread)) > 1:
            return lines
        nearby = Period(message.time - _NEARBY, message.time + _NEARBY)
        lines, _ = await self.history.read(replace(reader, channels=[message.space.parent]), nearby)
        place = sum(line.message.time < message.time for line in lines)
        return lines[max(place - _AROUND, 0) : place + 2 * _AROUND]

    async def _page(
        self, heading: str, lines: Sequence[StoredMessage], page: int | None, tokens: int
    ) -> str:
        pages, page = pages_of(lines, tokens), max(page or 1, 1)
        if page > len(pages):
            return f"{heading} There is no page {page}." if pages else "No message was found."
        shown = await self.usable.lines(pages[page - 1], self.briefer.findings.destination)
        extent = f"Page {page} of {len(pages)}, with {len(shown)} of the {len(lines)}."
        return f"{heading.rstrip('.')}. {extent}\n{listed(self.briefer.rows.messages(shown))}"

    def _reader(self, call: tools.MessageFilter) -> Reader:
        findings = self.briefer.findings
        assert findings.reader
        if not call.channel:
            return findings.reader
        named, _ = channels_named_in(f"#{call.channel.lstrip('#')}", findings.channel_names, True)
        if not named:
            known = quoted(", ".join(list(findings.channel_names.values())[:_MOST_NAMED]))
            raise ToolRefusal(f"That channel cannot be used here. These can: {known}")
        return replace(findings.reader, channels=named)

    def _period(self, call: tools.MessageFilter) -> Period | None:
        if not (call.since or call.until):
            return None
        now = self.briefer.findings.quoter.now
        try:
            start = datetime.fromisoformat(call.since or "2000-01-01")
            end = datetime.fromisoformat(call.until) if call.until else now
            end += (
                timedelta(days=1)
                if len(call.until or "") == len("YYYY-MM-DD")
                else timedelta(minutes=1)
            )
        except (ValueError, OverflowError):
            raise ToolRefusal("Write since and until as YYYY-MM-DD, or YYYY-MM-DD HH:MM.") from None
        return Period(*(t if t.tzinfo else t.replace(tzinfo=now.tzinfo) for t in (start, end)))
