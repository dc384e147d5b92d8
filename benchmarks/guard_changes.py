"""How often the guard changes a good answer.

    python benchmarks/guard_changes.py LOG_OR_DOCUMENT...

It draws 250 messages from the logs and 250 sections from the documents, each with code, a link or a
list, and passes each through the guard as a reply. Its links count as known. It prints each change.
"""

import random
import re
import sys
from pathlib import Path

from core.conversation.events import Message
from core.conversation.turns import Turn
from core.generators.base import Written
from core.guard.guard import Guard
from core.guard.links import AllowList
from core.prompts.request import Request
from storage.documents.reading import ending_of, read_document
from storage.logs.detect import read_log

OF_EACH = 250
HAS_MORE_THAN_PROSE = re.compile(r"`|https?://|^\s*(?:[-*]|\d+\.) ", re.MULTILINE)
ASKED = Request([Turn("ann", ("bot",), "How do I do that?")], "bot", "ann", 0, {"ann": "ann"})


class EverySite(AllowList):
    def allows(self, link):
        return True


def texts_in(path):
    if ending_of(path.name):
        return [section.text for section in read_document(path.name, path.read_bytes())]
    return [event.text for event in read_log(path) if isinstance(event, Message)]


def main(paths):
    drawn, guard = [], Guard(EverySite())
    for is_document in (False, True):
        texts = (t for p in paths if bool(ending_of(p.name)) == is_document for t in texts_in(p))
        fit = sorted(
            {t.strip() for t in texts if 80 < len(t) < 4000 and HAS_MORE_THAN_PROSE.search(t)}
        )
        drawn += random.Random(0).sample(fit, min(OF_EACH, len(fit)))
    verdicts = [(text, guard.check(Written(text), ASKED)) for text in drawn]
    changed = [(text, verdict) for text, verdict in verdicts if verdict.split() != text.split()]
    for text, verdict in changed:
        print(f"{text[-150:]!r}\n  -> {verdict[-100:]!r}")
    print(f"The guard changed {len(changed)} of {len(drawn)}.")


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
