"""From a request to words that may be posted: write, check, and write once more if need be."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.generators.base import Generator, Request
from core.guard.guard import Fault, Guard
from core.guard.images import admits_blindness, needs_the_image
from core.guard.stock import Stock
from core.prompts.chat import askers_language


@dataclass(frozen=True)
class Composed:
    text: str
    is_stock: bool = False
    """None of it is the generator's."""
    fault: Fault | None = None
    tokens: int = field(default=0, compare=False)

    @property
    def cause(self) -> str:
        """Why it is a stock line."""
        return f"The reply {self.fault}." if self.fault else "The question rests on an image."


def compose(generator: Generator, guard: Guard, requests: Sequence[Request]) -> list[Composed]:
    verdicts: dict[int, str | Fault] = {}
    tokens = [0] * len(requests)
    waiting = {n: request for n, request in enumerate(requests) if not needs_the_image(request)}
    for _ in range(2):
        written = generator.generate(list(waiting.values())) if waiting else []
        for (n, request), reply in zip(waiting.items(), written, strict=True):
            verdicts[n] = guard.check(reply, request)
            tokens[n] += reply.tokens
        waiting = {
            n: replace(request, seed=request.seed + 1, is_retry=True)
            for n, request in waiting.items()
            if isinstance(verdicts[n], Fault) and not request.sources  # A source can be quoted.
        }
    return [
        replace(_composed(verdicts.get(n, ""), request), tokens=tokens[n])
        for n, request in enumerate(requests)
    ]


def stock_line(line: Stock, request: Request) -> str:
    return line.in_language(askers_language(request))


def _composed(verdict: str | Fault, request: Request) -> Composed:
    if isinstance(verdict, Fault):
        line = Stock.NOTHING_NEW if verdict is Fault.REPEAT else Stock.NO_GOOD_ANSWER
        line = Stock.CANNOT_SEE if request.has_image else line
        return Composed(stock_line(line, request), True, verdict)
    if request.has_image and not admits_blindness(verdict):
        return Composed(f"{verdict}\n{stock_line(Stock.CANNOT_SEE, request)}".strip(), not verdict)
    return Composed(verdict)
