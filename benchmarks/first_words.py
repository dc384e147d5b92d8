"""How soon the first words of a streamed reply are on screen, on both platforms' stand-ins.

    python -m benchmarks.first_words

The endpoint is a stand-in too. It starts after 0.3 s, and writes 150 tokens at 40 a second, in
sentences of 15. What Chimein adds is counted from the moment that the first sentence could be known
to be whole, had the request left as the message was sent.
"""

import asyncio
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.communities import Discord, Slack
from tests.support.discord_server import DiscordServer
from tests.support.model_server import ModelServer, completion
from tests.support.running import connected
from tests.support.slack_server import SlackServer

START, A_TOKEN, TOKENS, IN_SENTENCE, ROUNDS = 0.3, 1 / 40, 150, 15, 5
UNCAPPED = {"person_replies_per_minute": 100}


class Paced(ModelServer):
    async def _complete(self, request):
        self.attempts += 1
        tokens = [
            f" {'Word' if n % IN_SENTENCE == 0 else 'word'}{n}x{self.attempts}"
            + "." * ((n + 1) % IN_SENTENCE == 0)
            for n in range(TOKENS)
        ]
        if not (await request.json())["stream"]:
            await asyncio.sleep(START + A_TOKEN * TOKENS)
            return completion("".join(tokens))
        pieces = []
        for number, token in enumerate(tokens, 1):
            pieces += [due := asyncio.Event(), token]
            asyncio.get_running_loop().call_later(START + A_TOKEN * number, due.set)
        return await self._stream(request, pieces)


async def median_seconds(place_class, server_class, stream):
    async with server_class() as server, Paced() as model:
        place, seconds = place_class(server), []
        with tempfile.TemporaryDirectory() as folder:
            settings = model.settings() | UNCAPPED | {"data_dir": Path(folder), "stream": stream}
            async with connected(server, None, **settings):
                for number in range(ROUNDS):
                    began, before = time.monotonic(), len(server.answers)
                    await place.send(place.ann, f"{place.bot} how do I mend printer {number}?")
                    while len(server.answers) == before:  # noqa: ASYNC110
                        await asyncio.sleep(0.005)
                    seconds.append(server.answers[before][1] - began)
                    await asyncio.sleep(0.3 + A_TOKEN * TOKENS * stream)
    return statistics.median(seconds)


async def main():
    own = START + A_TOKEN * (IN_SENTENCE + 1)
    for place, server in ((Discord, DiscordServer), (Slack, SlackServer)):
        first, whole = [await median_seconds(place, server, stream) for stream in (True, False)]
        print(
            f"{place.__name__}: first words {first:.2f} s, whole {whole:.2f} s, "
            f"{whole / first:.1f} times sooner. Chimein adds {(first - own) * 1000:.0f} ms."
        )


if __name__ == "__main__":
    asyncio.run(main())
