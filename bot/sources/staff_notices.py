"""What the staff channel is told of a question. What was said in private stays there."""

from collections.abc import Sequence

from bot.outlet import Button
from core.conversation.addressing import without_address
from core.conversation.events import Message, Visibility
from core.evidence import ChannelReaders, Destination, Evidence, may_see
from core.sources.reviews import Review
from core.text.excerpts import excerpt, plain_name
from core.text.splitting import split_message

_LONGEST_DRAFT, _LONGEST_SOURCE = 900, 170
"""With the question and two other results, that fits one message on any platform."""


def may_show_staff(staff: Destination, evidence: Sequence[Evidence]) -> bool:
    def is_public(piece: Evidence) -> bool:
        readers = piece.audience
        return isinstance(readers, ChannelReaders) and readers.visibility is Visibility.PUBLIC

    return all(is_public(piece) or may_see(staff, piece.audience) for piece in evidence)


def question_notice(question: Message, link: str, why: str) -> str:
    if question.visibility is not Visibility.PUBLIC:
        return f"{why}: {link}"
    name = plain_name(question.author.name)
    return f"{why}: {link}\n{name}: {excerpt(without_address(question), 300)}"


def draft_notice(
    question: Message, link: str, review: Review, shown: int, may_show: bool
) -> tuple[str, list[Button]]:
    """`shown` is which of its choices, from 1. Its button posts that very one."""
    number, lines = review.number, [question_notice(question, link, f"Draft {review.number} for")]
    start, *more = split_message(review.choices[shown - 1].text, _LONGEST_DRAFT)
    edit = Button("Edit", f"answers edit-draft {number} result:{shown}", opens_a_form=True)
    dismiss = Button("Dismiss", f"answers dismiss-draft {number}")
    if not may_show:
        lines.append("Not everybody here may read its sources, so **Read** shows it to you alone.")
        return "\n".join(lines), [Button("Read", f"answers show-draft {number}"), edit, dismiss]
    lines += ["", start, *["(There is more. **Edit** shows all of it.)"] * bool(more)]
    others = []
    for place, choice in enumerate(review.choices, 1):
        if place != shown:
            source = ", ".join(choice.sources)
            source = source if len(source) <= _LONGEST_SOURCE else excerpt(source, _LONGEST_SOURCE)
            lines.append(f"Result {place}: {source or 'my own words'}")
            others.append(Button(f"Show {place}", f"answers pick-draft {number} {place}"))
    post = Button("Post", f"answers post-draft {number} {shown}")
    return "\n".join(lines), [post, edit, *others[:2], dismiss]
