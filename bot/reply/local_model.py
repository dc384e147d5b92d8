"""Asking an able local model for its opinion, before any reply is drafted."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from bot.reply.gather import Gatherer
from bot.reply.write import Writer
from bot.workers.fair_queue import WithheldError
from core.answering.addressee_check import settling_step
from core.answering.request_kinds import Asked
from core.answering.sorting import sorting_step, with_opinion
from core.errors import GeneratorError
from core.policy.agenda import Intent
from core.policy.doubts import is_for_the_bot
from core.policy.rules import Rules
from core.prompts.steps import Step

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class LocalModel:
    writer: Writer
    gatherer: Gatherer

    async def opinion_on(self, asked: Asked, intent: Intent, rules: Rules) -> Asked | None:
        """None if it gives none."""

        async def step() -> Step:
            return sorting_step(asked.text)

        chances = await self._chances(step, intent, rules)
        # The linear model knows only requests to the bot, and not lines to the room.
        known = Asked(asked.text) if intent.reason.is_unprompted else asked
        return with_opinion(known, chances) if chances else None

    async def takes_it_as_for_the_bot(self, intent: Intent, rules: Rules) -> bool:
        """For a line that the listener is unsure of. If the model gives no opinion, that stands."""

        async def step() -> Step:
            earlier = await self.gatherer.lines_before(intent)
            return settling_step([*earlier, *intent.fragments], self.gatherer.me)

        chances = await self._chances(step, intent, rules)
        return is_for_the_bot(intent.scores, rules, chances[0] if chances else None)

    async def _chances(
        self, step: Callable[[], Awaitable[Step]], intent: Intent, rules: Rules
    ) -> Sequence[float]:
        """The step is made once the model is free, so that it holds nothing erased meanwhile."""
        if not self.writer.abilities(rules).reads_the_room:
            return ()
        try:
            async with self.writer.turn(intent, rules):
                if intent.fragments:
                    return (await self.writer.step(intent, rules, await step())).chances
        except GeneratorError as error:
            _log.error("The generator failed on message %s. %s", intent.message.id, error)
        except WithheldError:
            pass
        return ()
