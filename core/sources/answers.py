"""Knowledge that came from chat, and who may be shown it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from core.conversation.addressing import without_address
from core.conversation.events import Content, Message, Person, Visibility
from core.evidence import NOBODY, Audience, ChannelReaders, Post, ServerMembers
from core.passages import Passage, Section, passages_of
from core.text.markup import without_markup
from core.text.safety import is_destructive, is_offensive

_TITLE_LINE = re.compile(r"(?:#{1,3} |\*\*|__|Q[:.] )[^\n]{3,200}|[^\n]{5,200}\?[*_]*")
_INLINE_QUESTION = re.compile(r"(?:\*\*)?(?:Q[:.] )?([^\n.?]{5,200}\?)(?:\*\*)? +(?:A[:.] )?(?=\S)")


class Standing(StrEnum):
    PINNED = "pinned"
    FAQ = "faq"
    TRUSTED = "trusted"
    """Its author is trusted."""
    SUGGESTED = "suggested"
    """The asker confirmed it, and it waits for an admin. It is no source."""
    APPROVED = "approved"
    """An admin approved or saved it."""
    NOTED = "noted"
    """A member asked the bot to remember it for the channel. It mirrors their note."""


LEARNT = (Standing.SUGGESTED, Standing.TRUSTED, Standing.APPROVED)
"""A message has at most one of these, and loses it when it is edited."""


@dataclass(frozen=True, slots=True)
class Answer:
    standing: Standing
    post: Post
    text: str
    question: str = ""
    question_id: str = ""
    asker_id: str = ""
    is_private: bool = False
    trusted_as: str = ""
    """The member or role id that made its author trusted."""
    as_posted: str = ""
    """To tell an edit from the arrival of a link preview."""
    is_hearsay: bool = False
    """It is a pin that no staff wrote or pinned, so it counts only as its author's words."""
    rests_on: Sequence[str] = ()
    """For a draft that staff approved, the digests of its sections. It holds while they do."""
    number: int = 0
    """Given by the database."""

    def is_source(self, trusted: Collection[str]) -> bool:
        if self.standing is Standing.TRUSTED:
            return self.trusted_as in trusted
        if self.standing in (Standing.PINNED, Standing.NOTED) and self.trusted_as not in trusted:
            # On Slack any member can pin, their own message too.
            return not is_destructive(self.text) and not is_offensive(self.text)
        return self.standing is not Standing.SUGGESTED

    def audience(self, faqs: Collection[str]) -> Audience:
        """`faqs` are the server's FAQ channels. An answer that an admin typed in is everybody's."""
        home = self.post.space
        if not self.post.id or home.channel in faqs:
            return ServerMembers(home.home)
        if self.standing is Standing.FAQ:
            return NOBODY
        return ChannelReaders(home, Visibility.PRIVATE if self.is_private else Visibility.PUBLIC)

    def passages(self) -> list[Passage]:
        if self.standing in LEARNT:
            return passages_of([Section(self.question, self.text)], self.post)
        found = passages_of(_sections(self.question, self.text), self.post)
        return [replace(each, is_hearsay=self.is_hearsay) for each in found]


def answer_from(
    message: Message, standing: Standing, question: Message | None = None, trusted_as: str = ""
) -> Answer:
    """With no question, a thread's title stands for one."""
    title = (question or message).title if (question or message).id == message.space.thread else ""
    asked = without_address(question) if question else ""
    return Answer(
        standing=standing,
        post=Post.of(message),
        text=without_address(message) or posted_text(message.content),
        question=" ".join(f"{title} {asked}".split())[:400],
        question_id=question.id if question else "",
        asker_id=question.author.id if question else "",
        is_private=message.visibility is not Visibility.PUBLIC,
        trusted_as=trusted_as,
        as_posted=posted_text(message.content),
    )


def faq_post(message: Message, before: Message | None) -> Answer | None:
    """A reply in an FAQ channel is anybody's, and needs trust or approval as it does elsewhere."""
    if message.reply_to or message.space.thread not in ("", message.id):
        return None
    follows_question = (
        before and before.author == message.author and before.text.rstrip("*_ ").endswith("?")
    )
    is_answer = (
        follows_question and not message.space.thread and "?" not in message.text.partition("\n")[0]
    )
    return answer_from(message, Standing.FAQ, before if is_answer else None)


def may_teach(message: Message, me: Person) -> bool:
    """DMs, private threads and the bot's own words are never a source."""
    is_hidden = message.visibility is Visibility.DM or message.in_private_thread
    return not is_hidden and message.author != me


def trusted_as(person: Person, trusted: Collection[str]) -> str:
    """The listed id, their own or a role's, that makes the person trusted. Empty if none does."""
    # Anybody can take any name behind a bridge.
    own = () if person.relay else (person.id, *person.roles)
    return next((key for key in own if key in trusted), "")


def posted_text(content: Content) -> str:
    """An FAQ is often posted by a bot, as a card with no text."""
    return content.text or "\n".join(content.embeds)


def _sections(title: str, text: str) -> Sequence[Section]:
    """A pin or an FAQ post may hold several questions, each with its answer below it."""
    found, lines, in_code = [], list[str](), False
    for line in text.splitlines():
        whole = not in_code and _TITLE_LINE.fullmatch(line.strip())
        is_bold_prose = line.startswith(("**", "__")) and not line.rstrip(": ").endswith(line[:2])
        inline = None if in_code else _INLINE_QUESTION.match(line)
        if inline or (whole and not is_bold_prose):
            found.append(Section(title, "\n".join(lines).strip()))
            title = without_markup(inline[1] if inline else line).lstrip("# ").removeprefix("Q: ")
            lines = [line[inline.end() :]] if inline else []
        else:
            lines.append(line if in_code else re.sub(r"^A[:.] ", "", line))
        in_code ^= line.count("```") % 2 == 1
    found.append(Section(title, "\n".join(lines).strip()))
    # A title with nothing under it may be the very news: "Event on Friday at six".
    return [
        section if section.text else Section("", section.heading)
        for section in found
        if section.text or (section.heading and not section.heading.endswith("?"))
    ]
