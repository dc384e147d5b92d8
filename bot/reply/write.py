"""Having a generator write, within the server's daily tokens."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.health import Health
from bot.workers.backlog import Backlog
from bot.workers.fair_queue import WithheldError
from bot.workers.generator import GeneratorWorker
from core.clock import Clock
from core.generators.base import Abilities, Written
from core.policy.agenda import Intent
from core.policy.budgets import token_cap, token_objection
from core.policy.rules import Rules
from core.prompts.request import Request, request_to
from core.prompts.steps import Step
from storage.spending import SpendingRepository


@dataclass(frozen=True, kw_only=True)
class Writer:
    generators: Mapping[str, GeneratorWorker]
    spending: SpendingRepository
    backlog: Backlog
    health: Health
    clock: Clock

    def abilities(self, rules: Rules) -> Abilities:
        return self.generators[rules.generator].abilities

    @asynccontextmanager
    async def turn(self, intent: Intent, rules: Rules) -> AsyncIterator[None]:
        """Wait until the generator is free.

        Raises `WithheldError` if the reply is shed, or the tokens are used up.
        """
        server, worker = intent.space.home, self.generators[rules.generator]
        is_flooded = self.backlog.is_pressed(server.server, intent.space.channel, 0)
        async with worker.turn(server, intent.reason, is_flooded):
            abilities = worker.abilities
            cap = token_cap(rules, abilities.is_on_loopback) if abilities.leaves_host else None
            if cap is not None:
                spent = await self.spending.today(server, intent.addressee.id, self.clock.now())
                if outcome := token_objection(cap, *spent):
                    raise WithheldError(outcome)
            yield

    async def write(self, intent: Intent, rules: Rules, request: Request) -> Written:
        """Within a `turn`."""
        with self.health.writing.labels(rules.generator).time():
            worker = self.generators[rules.generator]
            written = await worker.write(request)
        if written.tokens:
            self.health.tokens.inc(written.tokens)
            server, asker = intent.space.home, intent.addressee.id
            await self.spending.add(server, asker, self.clock.now(), written.tokens)
        return written

    async def step(self, intent: Intent, rules: Rules, step: Step) -> Written:
        """Within a `turn`."""
        return await self.write(intent, rules, request_to(step))
