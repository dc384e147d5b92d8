"""One connection's stages, built in one place. Each is handed only the parts that it uses."""

from bot.concurrency import KeyedLocks
from bot.history.fetches import HistoryFetches
from bot.history.messages import MessageHistory
from bot.history.quotations import Quotations
from bot.history.reading import HistoryReader
from bot.history.scope import RecallScope
from bot.intake.backfill import Backfill
from bot.intake.changes import Changes
from bot.intake.conversations import Conversations
from bot.intake.decision_log import DecisionLog, Watcher
from bot.intake.deep_backfill import DeepBackfill
from bot.intake.messages import Intake
from bot.intake.notices import Notices
from bot.intake.reconcile import Reconciler
from bot.outlet import Outlet, Reply, with_optional_methods
from bot.reminders.digests import Digests
from bot.reminders.notes import Notes
from bot.reminders.reminders import Reminders
from bot.reminders.scheduler import Scheduler
from bot.reminders.sending import Sender
from bot.reminders.zones import MemberZones
from bot.reply.action_drafts import ActionDrafter
from bot.reply.claims import Claims
from bot.reply.drafter import Drafter
from bot.reply.gather import Gatherer
from bot.reply.last_answer import LastAnswers
from bot.reply.local_model import LocalModel
from bot.reply.materials import MaterialReader
from bot.reply.model_drafts import ModelDrafter
from bot.reply.outside_tools import OutsideTools
from bot.reply.own_tools import ToolParts
from bot.reply.past_talk import PastTalk
from bot.reply.post import Poster
from bot.reply.read_ahead import ReadAhead
from bot.reply.replier import Replier
from bot.reply.reviews import Reviews
from bot.reply.room_drafts import RoomDrafter
from bot.reply.search import Searcher
from bot.reply.usable import UsableEvidence
from bot.reply.verify import Verifier
from bot.reply.write import Writer
from bot.rules import ChannelRules
from bot.runtime.services import Services
from bot.sources.chat_sources import ChatSources
from bot.sources.feedback import Feedback
from bot.sources.gaps import Gaps
from bot.sources.mirrors import Mirrors
from bot.sources.open_questions import OpenQuestions
from core.clock import Clock
from core.conversation.events import Event, Message, Space
from core.policy.agenda import Intent
from core.policy.policy import Policy


class Pipeline:
    """It keeps no timers. A driver calls `receive` for each event, and `answer` when due."""

    def __init__(
        self, services: Services, outlet: Outlet, clock: Clock, watcher: Watcher | None = None
    ) -> None:
        settings, store, locks = services.settings, services.store, services.shared.channel_locks
        self.services, self.clock, self.is_closed = services, clock, False
        self.outlet = outlet = with_optional_methods(outlet)
        generators = services.generators
        policy = Policy(outlet.me, lambda at: generators[at.generator].abilities.reads_the_room)
        services.shared.policies.add(policy)
        self.agenda = policy.agenda
        self.arrivals = KeyedLocks()
        """By channel or thread id. An adapter holds one from an event's arrival until it is in."""
        self.rules = rules = ChannelRules(services.rulebook, outlet)
        self.notices = Notices(store.posts, outlet)
        self.quotations = Quotations(store, outlet, clock)
        self.log = DecisionLog(store.decisions, services.health, clock, watcher)

        trusted, fetches = settings.sources.trusted, HistoryFetches(locks)
        conversations = Conversations(
            store,
            services.listener,
            services.history,
            services.questions,
            outlet,
            settings.name,
            generators,
        )
        questions = OpenQuestions(
            store=store, outlet=outlet, quotations=self.quotations, clock=clock
        )
        self.open_questions = questions
        self.feedback = Feedback(
            outlet=outlet,
            clock=clock,
            store=store,
            rules=rules,
            open_questions=questions,
            staff=settings.staff,
        )
        self.chat_sources = ChatSources(
            outlet.me, store.answers, store.contexts, store.members, services.listener, trusted
        )
        self.mirrors = Mirrors(
            outlet,
            rules,
            services.rulebook,
            fetches,
            store.answers,
            store.members,
            trusted,
            settings.staff,
        )
        self.reconciler = Reconciler(
            outlet, clock, store.messages, store.answers, store.evidence, self.mirrors, self.receive
        )
        self.scope = RecallScope(outlet, rules, store.records)
        reader = HistoryReader(
            store.records,
            services.history,
            services.listener,
            conversations.aliases,
            services.shared.backlog,
        )
        self.history = MessageHistory(
            outlet=outlet,
            clock=clock,
            rules=rules,
            listener=services.listener,
            indexes=services.history,
            ledger=services.questions,
            reader=reader,
            rereader=services.sources.rereader,
            records=store.records,
            members=store.members,
            confirmed=self.reconciler.confirmed,
        )
        self.gaps = Gaps(services.sources, self.mirrors, services.requests)
        self.scheduler = self._scheduler()
        self.notes = Notes(
            outlet=outlet,
            clock=clock,
            store=store,
            zones=MemberZones(outlet, store.members, clock),
            scope=self.scope,
            scheduler=self.scheduler,
            confirm=self.reconciler.confirm,
            is_confirmed=self.reconciler.is_confirmed,
        )
        self.changes = Changes(
            policy=policy,
            clock=clock,
            rules=rules,
            channel_locks=locks,
            store=store,
            conversations=conversations,
            fetches=fetches,
            chat_sources=self.chat_sources,
            mirrors=self.mirrors,
            notes=self.notes,
            quotations=self.quotations,
            log=self.log,
        )
        self.backfill = Backfill(
            outlet=outlet,
            clock=clock,
            rules=rules,
            fetches=fetches,
            conversations=conversations,
            members=store.members,
            decisions=store.decisions,
            context_messages=settings.context.messages,
        )
        self.deep_backfill = DeepBackfill(self.backfill, reader)
        self.intake = Intake(
            me=outlet.me,
            policy=policy,
            clock=clock,
            rules=rules,
            channel_locks=locks,
            store=store,
            conversations=conversations,
            changes=self.changes,
            fetches=fetches,
            chat_sources=self.chat_sources,
            open_questions=questions,
            feedback=self.feedback,
            notices=self.notices,
            log=self.log,
            health=services.health,
        )
        self.poster = Poster(
            outlet=outlet,
            posts=store.posts,
            replies=store.replies,
            quotations=self.quotations,
            clock=clock,
            receive=self.receive,
        )
        self.replier = self._replier(conversations, questions)

    def _scheduler(self) -> Scheduler:
        store, outlet, clock = self.services.store, self.outlet, self.clock
        sender = Sender(
            outlet=outlet,
            clock=clock,
            posts=store.posts,
            quotations=self.quotations,
            receive=self.receive,
        )
        return Scheduler(
            clock=clock,
            notes=store.notes,
            rules=self.rules,
            rulebook=self.services.rulebook,
            reminders=Reminders(
                outlet=outlet,
                clock=clock,
                store=store,
                rules=self.rules,
                sender=sender,
                confirm=self.reconciler.confirm,
                answer=self._answer_scheduled,
            ),
            digests=Digests(
                outlet=outlet,
                clock=clock,
                store=store,
                rules=self.rules,
                history=self.history,
                scope=self.scope,
                sender=sender,
            ),
        )

    def _replier(self, conversations: Conversations, questions: OpenQuestions) -> Replier:
        services, outlet, clock = self.services, self.outlet, self.clock
        store, shared = services.store, services.shared
        usable = UsableEvidence(
            outlet=outlet,
            conversations=conversations,
            members=store.members,
            sources=services.sources,
            mirrors=self.mirrors,
            history=self.history,
            scope=self.scope,
            notes=self.notes,
            reconciler=self.reconciler,
        )
        gatherer = Gatherer(
            me=outlet.me,
            outlet=outlet,
            channel_locks=shared.channel_locks,
            conversations=conversations,
            members=store.members,
            reconciler=self.reconciler,
            backlog=shared.backlog,
            clock=clock,
        )
        writer = Writer(
            generators=services.generators,
            spending=store.spending,
            backlog=shared.backlog,
            health=services.health,
            clock=clock,
        )
        self.read_ahead = ReadAhead(services.generators, self.rules, gatherer)
        searcher = Searcher(
            outlet=outlet,
            backfill=self.backfill,
            gatherer=gatherer,
            materials=MaterialReader(outlet, services.settings.private_link_hosts),
            requests=services.requests,
            local_model=LocalModel(writer=writer, gatherer=gatherer),
            mirrors=self.mirrors,
            sources=services.sources,
            history=self.history,
            past=PastTalk(
                gatherer=gatherer,
                requests=services.requests,
                history=self.history,
                scope=self.scope,
                usable=usable,
            ),
            scope=self.scope,
            usable=usable,
            notes=self.notes,
            feedback=self.feedback,
            last_answers=LastAnswers(
                channel_locks=shared.channel_locks,
                conversations=conversations,
                members=store.members,
                feedback=self.feedback,
                sources=services.sources,
                usable=usable,
            ),
        )
        claims = Claims(store.replies, self.agenda, outlet.me, clock)
        verifier = Verifier(
            agenda=self.agenda,
            clock=clock,
            rules=self.rules,
            claims=claims,
            usable=usable,
            conversations=conversations,
            evidence=store.evidence,
            channel_locks=shared.channel_locks,
            wait_for_arrivals=self.wait_for_arrivals,
        )
        model = ModelDrafter(
            settings=services.settings,
            agenda=self.agenda,
            gatherer=gatherer,
            usable=usable,
            writer=writer,
            verifier=verifier,
            tool_parts=ToolParts(searcher=searcher, history=self.history, usable=usable),
        )
        room = RoomDrafter(
            settings=services.settings,
            gatherer=gatherer,
            usable=usable,
            writer=writer,
            verifier=verifier,
        )
        self.reviews = Reviews(
            agenda=self.agenda,
            store=store,
            clock=clock,
            rules=self.rules,
            sources=services.sources,
            mirrors=self.mirrors,
            usable=usable,
            history=self.history,
            reconciler=self.reconciler,
            open_questions=questions,
            feedback=self.feedback,
            poster=self.poster,
            log=self.log,
        )
        return Replier(
            agenda=self.agenda,
            clock=clock,
            rules=self.rules,
            claims=claims,
            searcher=searcher,
            writer=writer,
            drafter=Drafter(model=model, room=room, usable=usable, actions=ActionDrafter(usable)),
            verifier=verifier,
            notes=self.notes,
            poster=self.poster,
            tools=OutsideTools(
                servers=services.tools, outlet=outlet, audit=store.audit, clock=clock
            ),
            log=self.log,
            notices=self.notices,
            open_questions=questions,
            reviews=self.reviews,
            feedback=self.feedback,
            outlet=outlet,
            erase_reply_to=self.changes.erase_reply_to,
        )

    async def receive(self, event: Event, listen: bool = True) -> None:
        await self.intake.receive(event, listen)
        self.read_ahead.note(event)

    async def answer(self, intent: Intent) -> None:
        await self.replier.answer(intent)

    async def _answer_scheduled(self, request: Message) -> Reply | None:
        return await self.replier.answer_scheduled(request)

    async def close(self) -> None:
        """Stop whatever it has running in the background."""
        self.is_closed = True
        async with self.services.store.between_transactions():
            await self.deep_backfill.close()
            await self.history.reader.close()
            await self.quotations.close()
            await self.gaps.close()
        await self.mirrors.close()

    async def wait_for_arrivals(self, space: Space) -> None:
        """Wait for the events that have arrived there but are still being translated."""
        for place in (space.channel, space.thread):
            async with self.arrivals[place]:
                pass
