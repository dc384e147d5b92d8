"""Drafts for staff: making them in place of a reply, and posting the one that they approve."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.history.messages import MessageHistory
from bot.intake.decision_log import DecisionLog
from bot.intake.reconcile import Reconciler
from bot.outlet import Reply
from bot.reply.drafts import Basis, Draft, StaleEvidenceError
from bot.reply.findings import Findings
from bot.reply.post import Poster
from bot.reply.usable import UsableEvidence
from bot.rules import ChannelRules
from bot.sources.feedback import Feedback
from bot.sources.gaps import Asked
from bot.sources.mirrors import Mirrors
from bot.sources.open_questions import OpenQuestions, question_of
from bot.sources.search import SourceSearch
from core.answering import without_a_model as shown
from core.answering.source_quotes import quotation
from core.answering.sureness import MOST_SHOWN, has_an_answer, is_near
from core.clock import Clock
from core.conversation.addressing import without_address
from core.conversation.events import Message, Person, Visibility
from core.errors import ChimeinError
from core.evidence import Evidence, Post
from core.passages import Passage
from core.policy.agenda import Agenda, Intent
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Mode, Reviewing, Rules
from core.search.results import sections_in
from core.sources.answers import Answer, Standing, posted_text
from core.sources.reviews import Choice, Review, ReviewState
from core.sources.verdicts import digest_of
from storage.store import Store

_WORTH_A_DRAFT, _WORTH_A_LOOK = 0.05, 0.02
"""The chance of the best section, and of another. A person judges, so both are low."""
_LONGEST_QUESTION, _CHECK_SECONDS = 400, 1.5


class NotPosted(ChimeinError):
    """The message is for staff."""


LAPSED = "That draft has lapsed: it was settled, somebody answered, or its question or source went."


@dataclass(frozen=True, kw_only=True)
class Reviews:
    agenda: Agenda
    store: Store
    clock: Clock
    rules: ChannelRules
    sources: SourceSearch
    mirrors: Mirrors
    usable: UsableEvidence
    history: MessageHistory
    reconciler: Reconciler
    open_questions: OpenQuestions
    feedback: Feedback
    poster: Poster
    log: DecisionLog

    async def has_an_approved_answer(self, found: Findings) -> bool:
        """Staff have reviewed that already."""
        answers = await self.store.answers.of(found.destination.space.home)
        approved = {each.post for each in answers if each.standing is Standing.APPROVED}
        best = sections_in(found.situation.results)
        return has_an_answer(best, is_unprompted=True) and best[0].found.origin in approved

    async def offer(
        self, intent: Intent, rules: Rules, found: Findings, draft: Draft | None
    ) -> bool:
        """With no draft, the best section makes one. False if there is none to review."""
        if rules.review is Reviewing.OFF or rules.shadow or not intent.fragments:
            return False
        question, here = question_of(intent), found.destination
        if question.in_private_thread:
            return False
        try:
            choices, basis = await self._choices(intent, found, draft)
        except StaleEvidenceError:
            return False
        if not choices:
            return False
        # On record first, so that an erasure from now on finds it.
        basis += Basis([*map(Evidence.of, intent.fragments)])
        await self.store.evidence.record(
            question.space, question.id, basis.evidence, self.clock.now()
        )
        review = await self.store.reviews.add(question, choices, self.clock.now())
        if not (review and review.state is ReviewState.WAITING and review.choices):
            return False
        if not await self.usable.still_stands(basis, here):
            await self.store.reviews.lapse(question.space, [question.id])
            return False
        if await self.open_questions.open(question, rules):
            await self.open_questions.show_draft(question, review, 1, basis.evidence, rules)
        return True

    async def standing(self, review: Review, question: Message) -> list[Choice | None]:
        """Each choice, or None for one whose source has changed. With no draft left, it lapses."""
        found = [
            choice if await self._sections_of(choice, question) is not None else None
            for choice in review.choices
        ]
        if found and not any(found):
            await self.open_questions.drop_drafts(review.space, [review.question_id])
        return found

    async def show_another(self, review: Review, question: Message, number: int) -> None:
        """In the staff channel."""
        sections = [await self._sections_of(choice, question) for choice in review.choices]
        if review.state is not ReviewState.WAITING or sections[number - 1] is None:
            raise NotPosted(LAPSED)
        rules = await self.rules.at(question.space, question.visibility)
        here = await self.mirrors.destination(question.space, question.visibility)
        basis = await self.usable.basis_of((s for own in sections for s in own or ()), here)
        if rules.staff_channel not in ("", question.space.channel):
            await self.open_questions.show_draft(question, review, number, basis.evidence, rules)

    async def dismiss(self, review: Review) -> None:
        await self._take(review)
        await self._settle(review, ReviewState.DISMISSED)

    async def post(self, review: Review, question: Message, choice: Choice, by: Person) -> None:
        """And save it for the next asker. However many try, it is posted once."""
        rules = await self.rules.at(question.space, question.visibility)
        if rules.mode is Mode.OFF or rules.is_muted(self.clock.now()):
            raise NotPosted("I am off or muted in that channel, so I cannot post there.")
        sections = await self._sections_of(choice, question)
        cited = [await self.store.messages.get(question.space, key) for key in choice.messages]
        quoted = [*_posts_among(sections or ()), *(Post.of(each) for each in cited if each)]
        await self.reconciler.confirm(used := [Post.of(question), *filter(lambda p: p.id, quoted)])
        if not all(map(self.reconciler.is_confirmed, used)):
            raise NotPosted("I could not check that its messages are still there. Try again soon.")
        if sections is None or not all(cited):
            await self.standing(review, question)
            raise NotPosted("Its source has changed since I drafted that, so I did not post it.")
        # With no draft, the bot's own answer may be the very thing that staff are mending.
        is_in_doubt = review.state is ReviewState.POSTING
        if await self._is_answered(question, by_the_bot_too=bool(review.choices) or is_in_doubt):
            await self._take(review)
            await self._settle(review, ReviewState.POSTED)
            raise NotPosted(LAPSED)
        await self._take(review)
        intent = Intent(question, Reason.UNANSWERED, [question], now := self.clock.now(), now)
        if review.choices:  # Until now the record was of every choice.
            here = await self.mirrors.destination(question.space, question.visibility)
            basis = await self.usable.basis_of(sections, here)
            said = map(Evidence.of, filter(None, (question, *cited)))
            await self.store.evidence.record(
                question.space, question.id, [*said, *basis.evidence], now
            )
        before = await self.store.posts.reply_holding(question.space, question.id)
        if not await self.poster.post(intent, _reply(question, review, choice, sections, quoted)):
            if before == await self.store.posts.reply_holding(question.space, question.id):
                await self.store.reviews.give_back(review)
            raise NotPosted("The platform would not take the post. The bot's log says why.")
        await self._settle(review, ReviewState.POSTED)
        await self.log.record([intent.decided(Outcome.REPLIED, "Staff approved the answer.")])
        await self.feedback.note(question, without_address(question), sections)
        if choice.to_save and await self.store.messages.get(question.space, question.id):
            await self.store.answers.put(_as_an_answer(question, choice, by, now))

    async def _choices(
        self, intent: Intent, found: Findings, draft: Draft | None
    ) -> tuple[list[Choice], Basis]:
        results, quoter = found.situation.results, found.quoter
        close = [each for each in sections_in(results) if each.chance >= _WORTH_A_LOOK]
        answers = await self.store.answers.of(found.destination.space.home)
        # Staff typed these, or posted them from a draft.
        by_staff = {a.post for a in answers if a.post.id in ("", a.question_id)}
        choices, basis = [], draft.basis if draft else Basis()
        if draft and draft.text:
            choices.append(_choice(draft.text, draft.cited, found, by_staff))
            if intent.reason is not Reason.UNANSWERED:  # It answers nobody else.
                choices = [replace(choices[0], to_save="")]
        elif not close or close[0].chance < _WORTH_A_DRAFT:
            return [], basis
        elif draft and found.situation.abilities.is_large_model and not is_near(close[0]):
            return [], basis  # The model has read them, and found no answer.
        offered = {digest for choice in choices for digest in choice.sections}
        others = [each for each in close if digest_of(each.found) not in offered]
        for result in others[: MOST_SHOWN - len(choices)]:
            quoted = shown.answer([result], results, quoter)
            basis += await self.usable.basis_of(quoted.pieces, found.destination)
            choices.append(_choice(quoted.text, quoted.pieces, found, by_staff))
        return choices, basis

    async def _sections_of(self, choice: Choice, question: Message) -> list[Passage] | None:
        """None if one has been rewritten, or may no longer be used there."""
        if not choice.sections:
            return []
        here = await self.mirrors.destination(question.space, question.visibility)
        sections = await self.sources.sections_by_digest(choice.sections, here)
        return sections if len(sections) == len(choice.sections) else None

    async def _is_answered(self, question: Message, by_the_bot_too: bool) -> bool:
        since = question.time - timedelta(minutes=5)
        asked, _ = await self.history.questions([question.space.parent], since, _CHECK_SECONDS)
        return any(
            each.by_a_person or each.is_dropped or (by_the_bot_too and each.by_the_bot)
            for each in asked
            if question.id in each.parts
        )

    async def _take(self, review: Review) -> None:
        """The bot may have been about to answer it itself."""
        if not await self.store.reviews.take(review, self.clock.now()):
            raise NotPosted(LAPSED)
        channel, key = review.space.parent, review.question_id
        for intent in self.agenda.select(lambda i: i.space.parent == channel and i.covers(key)):
            self.agenda.close(intent)
            await self.log.record([intent.decided(Outcome.TAKEN_UP)])

    async def _settle(self, review: Review, state: ReviewState) -> None:
        await self.store.reviews.settle(review, state)
        await self.open_questions.close(review.space, [review.question_id])


def _choice(
    text: str, cited: Sequence[Passage | Message], found: Findings, by_staff: Set[Post]
) -> Choice:
    sections = [piece for piece in cited if isinstance(piece, Passage)]
    messages = [piece.id for piece in cited if isinstance(piece, Message)]
    sources = list(dict.fromkeys(map(found.quoter.reference, sections)))
    is_a_quotation = len(sections) == 1 and text.startswith(quotation(sections[0]))
    own, posts = text, _posts_among(sections)
    if is_a_quotation:
        own = sections[0].text if posts else f"{sections[0].text}\n({sources[0]})"
    # Another member's words must not outlast their erasure in a saved answer.
    to_save = "" if messages or not by_staff >= set(posts) else own
    return Choice(text, to_save, sources, list(dict.fromkeys(map(digest_of, sections))), messages)


def _posts_among(sections: Sequence[Passage]) -> list[Post]:
    return [each.origin for each in sections if isinstance(each.origin, Post)]


def _reply(
    question: Message,
    review: Review,
    choice: Choice,
    sections: Sequence[Passage],
    quoted: Sequence[Post],
) -> Reply:
    return Reply(
        question,
        Reason.UNANSWERED,
        choice.text,
        source=next(iter(sections), None),
        cited=[each.name for each in sections],
        quoted=quoted,
        occasion=f"review {review.number}",
    )


def _as_an_answer(question: Message, choice: Choice, by: Person, now: datetime) -> Answer:
    """It is filed under the question, so it reaches those who can read that, and goes with it."""
    asked = Asked.of(question).text
    return Answer(
        Standing.APPROVED,
        replace(Post.of(question), author=by, time=now),
        choice.to_save,
        " ".join(asked.split())[:_LONGEST_QUESTION],
        question.id,
        question.author.id,
        is_private=question.visibility is not Visibility.PUBLIC,
        as_posted=posted_text(question.content),
        rests_on=tuple(choice.sections),
    )
