"""A message less what may not be kept of it: pasted secrets, and the names of erased people."""

from collections.abc import Callable
from dataclasses import replace

from core.conversation.events import Content, Message, Person
from core.text.secrets import without_secrets

UNNAMED = "someone"


def redacted(content: Content) -> Content:
    text, embeds = without_secrets(content.text), tuple(map(without_secrets, content.embeds))
    is_clean = text == content.text and embeds == content.embeds
    return content if is_clean else replace(content, text=text, embeds=embeds)


def without_names(message: Message, is_erased: Callable[[Person], bool]) -> Message:
    """It still says that it was for somebody else. What its author typed is left as it is."""

    def unnamed(person: Person) -> Person:
        return replace(person, name=UNNAMED) if is_erased(person) else person

    return replace(
        message,
        content=replace(message.content, tagged=tuple(map(unnamed, message.content.tagged))),
        reply_to_author=message.reply_to_author and unnamed(message.reply_to_author),
        addressees=tuple(map(unnamed, message.addressees)),
    )


def people_named_by(message: Message) -> list[Person]:
    return [*message.content.tagged, *message.addressees, *filter(None, [message.reply_to_author])]
