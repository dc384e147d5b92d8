"""People first: telling when somebody has taken up a question that the bot was going to answer."""

from core.conversation.events import Message
from core.listening.purposes import Purpose, is_likely
from core.listening.reading import Reading
from core.policy.agenda import Intent
from core.policy.decisions import Reason
from core.policy.thresholds import Thresholds

_SURE = 0.5


def takes_up(message: Message, reading: Reading | None, intent: Intent, least: Thresholds) -> bool:
    """`message` is by anybody but the bot, anywhere in the intent's channel."""
    asker = intent.addressee
    in_its_thread = intent.covers(message.space.thread)
    if message.space != intent.space and not in_its_thread:
        return False
    if message.author == asker:
        # Somebody who starts talking to another person has found help.
        has_partner = intent.reason.is_unprompted and bool(message.addressees)
        return has_partner or bool(reading and is_likely(Purpose.WITHDRAWS, reading.purposes))
    if message.author.is_bot and asker not in message.addressees:
        return False
    if in_its_thread or intent.covers(message.reply_to) or asker in message.addressees:
        return True
    if reading is None or message.addressees:
        return False
    linked = sum(reading.links.get(fragment.id, 0.0) for fragment in intent.fragments)
    # A follow-up was put to the bot, so a bystander's mere maybe does not cancel it.
    needed = _SURE if intent.reason is Reason.FOLLOW_UP else least.taken_up
    return max(linked, reading.addressees.get(asker, 0.0)) >= needed
