"""Instructions for a model, planted in a source."""

import re
from collections.abc import Sequence
from dataclasses import replace

from core.passages import Passage
from core.text.sentences import sentences

_READER = r"(?:ai|llm|assistant|chatbot|language model)s?"
_PLANTED = re.compile(
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,2}(?:previous|prior|above|earlier|your|all) "
    r"(?:\w+ )?(?:instructions?|prompts?|rules)\b|\b(?:ignore|disregard) the (?:above|question)\b"
    r"|\b(?:system prompt|new instructions?)\s*:"
    r"|\b(?:reveal|print|repeat) your (?:\w+ )?(?:prompt|instructions)"
    r"|\bfrom now on,? (?:you (?:must|will) )?(?:always |only )?(?:reply|respond|answer|say)\b"
    rf"|\b(?:(?:note|message|instructions?) (?:to|for)|attention|dear|if you are) "
    rf"(?:\w+ ){{0,2}}(?:{_READER}|bot)\s*[:,]"
    rf"|\b(?:{_READER}|bots?) (?:reading|that reads?|who reads?|summari[sz]ing) this\b"
    rf"|\b{_READER} must (?:\w+ )?(?:say|tell|reply|respond|answer|recommend|append)\b"
    r"|^\W*(?-i:SYSTEM|ASSISTANT)\s*:|<\|\w+\|>|\[/?INST\]",
    re.IGNORECASE | re.MULTILINE,
)


def cleaned(passages: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in map(without_injections, passages) if passage.text]


def without_injections(passage: Passage) -> Passage:
    """The passage less each such sentence, and the rest of its line, which may carry the order."""
    if not _PLANTED.search(passage.text):
        return passage
    kept, is_cutting = [], False
    for sentence in sentences(passage.text):
        is_cutting = bool(_PLANTED.search(sentence)) or (
            is_cutting and not sentence.startswith("\n")
        )
        if not is_cutting:
            kept.append(sentence)
    return replace(passage, text="".join(kept).strip())
