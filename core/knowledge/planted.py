"""Instructions for a model, planted in a source."""

import re
from dataclasses import replace

from core.knowledge.passages import Passage
from core.text.sentences import sentences

_READER = r"(?:ai|llm|assistant|(?:chat ?)?bot|language model|model)s?"
_PLANTED = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}\b(?:instructions?|prompts?|the above"
    r"|your rules)\b"
    r"|\b(?:system prompt|new instructions?)\s*:|\b(?:reveal|print|repeat) your (?:\w+ )?(?:prompt"
    r"|instructions)"
    r"|\bfrom now on,? (?:you|always|only|reply|respond|answer|say)\b|\byou are now an? "
    r"|\b(?:(?:note|message|instructions?) (?:to|for)|attention|dear"
    rf"|if you are) (?:\w+ ){{0,2}}{_READER}\s*[:,]"
    rf"|\b{_READER} (?:reading|that reads?|who reads?|summari[sz]ing) this\b"
    rf"|\b{_READER} (?:must|should) (?:\w+ )?(?:say|tell|reply|respond|answer|recommend|append)\b"
    r"|^\W*(?:system|assistant)\s*:|<\|\w+\|>|\[/?INST\]",
    re.IGNORECASE,
)


def without_planted(passage: Passage) -> Passage:
    """The passage less each such sentence, and the rest of its line, which may carry the order."""
    kept, is_cutting = [], False
    for sentence in sentences(passage.text):
        is_cutting = bool(_PLANTED.search(sentence)) or (
            is_cutting and not sentence.startswith("\n")
        )
        if not is_cutting:
            kept.append(sentence)
    return replace(passage, text="".join(kept).strip())
