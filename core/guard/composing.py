"""From a request to words that may be posted: write, check, and write once more if need be."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.generators.base import Generator
from core.guard.guard import Fault, Guard
from core.guard.unread import admission, needs_what_is_unread
from core.prompts.instructions import askers_language
from core.prompts.request import Request
from core.text.phrases import Phrase


@dataclass(frozen=True)
class Composed:
    text: str
    is_fixed: bool = False
    """None of it is the generator's."""
    fault: Fault | None = None
    tokens: int = field(default=0, compare=False)

    @property
    def cause(self) -> str:
        """Why it is a fixed line."""
        return (
            f"The reply {self.fault}."
            if self.fault
            else "The question rests on an image, a file or a link that was not read."
        )


def retry_of(request: Request) -> Request:
    return replace(request, seed=request.seed + 1, is_retry=True)


def compose(generator: Generator, guard: Guard, requests: Sequence[Request]) -> list[Composed]:
    """Write and check a whole batch, for a program that has no event loop and no room."""
    verdicts: dict[int, str | Fault] = {}
    tokens = [0] * len(requests)
    waiting = {
        n: request for n, request in enumerate(requests) if not needs_what_is_unread(request)
    }
    for _ in range(2):
        written = generator.generate(list(waiting.values())) if waiting else []
        for (n, request), reply in zip(waiting.items(), written, strict=True):
            verdicts[n] = guard.check(reply, request)
            tokens[n] += reply.tokens
        waiting = {
            n: retry_of(request) for n, request in waiting.items() if isinstance(verdicts[n], Fault)
        }
    return [
        replace(composed(verdicts.get(n, ""), request), tokens=tokens[n])
        for n, request in enumerate(requests)
    ]


def fixed_line(line: Phrase, request: Request) -> str:
    return line.in_language(askers_language(request))


def composed(verdict: str | Fault, request: Request, read_in_part: bool = False) -> Composed:
    """The reply, with a word on whatever the model was not shown."""
    unread = None if request.tool_results else admission(request)
    if isinstance(verdict, Fault):
        line = Phrase.NOTHING_NEW if verdict is Fault.REPEAT else Phrase.NO_GOOD_ANSWER
        return Composed(fixed_line(unread or line, request), True, verdict)
    lines = [unread] if unread else []
    lines += [Phrase.READ_IN_PART] * read_in_part
    text = "\n".join((verdict, *(fixed_line(line, request) for line in lines)))
    return Composed(text.strip(), not verdict)
