"""Which words are common, in any language that the logs hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from core.listening.names import plain_text
from core.research.corpus.logs import Log

_WORD = re.compile(r"[^\W\d_]{1,20}")
_FEWEST_WRITERS = 8
_MOST_WORDS = 12_000


def word_ranks(logs: Iterable[Log]) -> dict[str, int]:
    """Each word's best place in any one language, by how many people write it."""
    writers: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
    for log in logs:
        for message in log.messages:
            words = _WORD.findall(plain_text(message))
            writers[log.language].update((word, message.author.id) for word in words)
    ranks: dict[str, int] = {}
    for language in sorted(writers):
        counts = Counter(word for word, _ in writers[language])
        ordered = sorted(counts, key=lambda word: (-counts[word], word))[:_MOST_WORDS]
        for rank, word in enumerate(ordered):
            if counts[word] >= _FEWEST_WRITERS:
                ranks[word] = min(rank, ranks.get(word, rank))
    return ranks
