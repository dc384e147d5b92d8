"""One connection's stages, built in one place. Each is handed only the parts that it uses."""

from bot.concurrency import KeyedLocks
from bot.history.fetches import HistoryFetches
from bot.history.messages import MessageHistory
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
from bot.outlet import Outlet, with_optional_methods
from bot.reminders.notes import Errands
from bot.reminders.scheduler import Scheduler
from bot.reply.claims import Claims
from bot.reply.drafter import Drafter
from bot.reply.gather import Gatherer
from bot.reply.materials import MaterialReader
from bot.reply.outside_tools import ToolDesk
from bot.reply.post import Poster
from bot.reply.recall import Recaller
from bot.reply.replier import Replier
from bot.reply.sourcing import Sourcing
from bot.reply.verify import Checker
from bot.reply.write import Writer
from bot.rules import ChannelRules
from bot.runtime.services import Services
from bot.sources.chat_sources import ChatSources
from bot.sources.feedback import Feedback
from bot.sources.mirrors import Mirrors
from bot.sources.open_questions import OpenQuestions
from core.clock import Clock
from core.conversation.events import Event, Space
from core.policy.agenda import Intent
from core.policy.policy import Policy


class Pipeline:
    """It keeps no timers. A driver calls `receive` for each event, and `answer` when due."""

    def __init__(
        self, services: Services, outlet: Outlet, clock: Clock, watcher: Watcher | None = None
    ) -> None:
        settings, store, locks = services.settings, services.store, services.shared.channel_locks
        self.services, self.clock = services, clock
        self.outlet = outlet = with_optional_methods(outlet)
        services.shared.policies.add(policy := Policy(outlet.me))
        self.agenda = policy.agenda
        self.arrivals = KeyedLocks()
        """By channel or thread id. An adapter holds one from an event's arrival until it is in."""
        self.rules = rules = ChannelRules(services.rulebook, outlet)
        self.notices = Notices(store.posts, outlet)
        self.log = DecisionLog(store.decisions, services.health, clock, watcher)

        trusted, fetches = settings.sources.trusted, HistoryFetches(locks)
        conversations = Conversations(
            store, services.listener, services.history, outlet, settings.name
        )
        questions = OpenQuestions(store.open_questions, store.posts, store.evidence, outlet, clock)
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
            outlet, rules, services.rulebook, fetches, store.answers, store.members, trusted
        )
        self.reconciler = Reconciler(
            outlet, clock, store.messages, store.answers, store.evidence, self.mirrors, self.receive
        )
        self.reach = RecallScope(outlet, rules, store.records)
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
            search=services.history,
            checker=services.checker,
            backlog=services.shared.backlog,
            reader=reader,
            records=store.records,
            members=store.members,
            confirmed=self.reconciler.confirmed,
        )
        self.scheduler = Scheduler(
            outlet=outlet,
            clock=clock,
            store=store,
            rules=rules,
            rulebook=services.rulebook,
            desk=self.history,
            reach=self.reach,
            reconciler=self.reconciler,
            receive=self.receive,
        )
        errands = Errands(
            notes=store.notes,
            desk=self.history,
            reach=self.reach,
            reconciler=self.reconciler,
            scheduler=self.scheduler,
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
            errands=errands,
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
            history=self.backfill,
            fetches=fetches,
            chat_sources=self.chat_sources,
            open_questions=questions,
            feedback=self.feedback,
            notices=self.notices,
            log=self.log,
            health=services.health,
        )
        self.gatherer = Gatherer(
            outlet=outlet,
            channel_locks=locks,
            conversations=conversations,
            members=store.members,
            sources=services.sources,
            mirrors=self.mirrors,
            backfill=self.backfill,
            reconciler=self.reconciler,
            backlog=services.shared.backlog,
            materials=MaterialReader(outlet, settings.private_link_hosts),
            recaller=Recaller(self.history, self.reach),
            errands=errands,
            sourcing=Sourcing(services.sources, self.feedback, store.answers, services.listener),
            clock=clock,
        )
        claims = Claims(store.replies, self.agenda, outlet.me, clock)
        checker = Checker(
            agenda=self.agenda,
            clock=clock,
            rules=rules,
            claims=claims,
            gatherer=self.gatherer,
            evidence=store.evidence,
            channel_locks=locks,
            wait_for_arrivals=self.wait_for_arrivals,
        )
        self.poster = Poster(
            outlet=outlet,
            posts=store.posts,
            replies=store.replies,
            clock=clock,
            receive=self.receive,
        )
        self._replier = Replier(
            agenda=self.agenda,
            clock=clock,
            rules=rules,
            claims=claims,
            gatherer=self.gatherer,
            drafter=Drafter(
                settings=settings,
                agenda=self.agenda,
                clock=clock,
                gatherer=self.gatherer,
                writer=Writer(
                    generators=services.generators,
                    spending=store.spending,
                    backlog=services.shared.backlog,
                    health=services.health,
                    clock=clock,
                ),
                checker=checker,
                sources=services.sources,
                notices=self.notices,
            ),
            checker=checker,
            poster=self.poster,
            tools=ToolDesk(servers=services.tools, outlet=outlet, audit=store.audit, clock=clock),
            log=self.log,
            notices=self.notices,
            open_questions=questions,
            feedback=self.feedback,
            outlet=outlet,
            erase_reply_to=self.changes.erase_reply_to,
        )

    async def receive(self, event: Event, listen: bool = True) -> None:
        await self.intake.receive(event, listen)

    async def answer(self, intent: Intent) -> None:
        await self._replier.answer(intent)

    async def close(self) -> None:
        """Stop whatever it has running in the background."""
        async with self.services.store.between_transactions():
            await self.deep_backfill.close()
            await self.history.reader.close()
        await self.mirrors.close()

    async def wait_for_arrivals(self, space: Space) -> None:
        """Wait for the events that have arrived there but are still being translated."""
        for place in (space.channel, space.thread):
            async with self.arrivals[place]:
                pass
