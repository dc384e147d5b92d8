"""How often a local chat model talks about being an AI, in its first words to real questions.

python -m benchmarks.real_questions GITTER_FOLDER [MODEL] [QUESTIONS] [THREADS]
"""

import json
import random
import re
import statistics
import sys
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from core.conversation.context import Context
from core.conversation.events import Content, Message, Person, Space
from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.guard.composing import compose
from core.guard.guard import Guard
from core.guard.links import AllowList
from core.prompts.context import request_for
from core.prompts.request import Setting

ME, ASKER, ROOM = Person("chime", "chime", is_bot=True), Person("ann", "ann"), Space("", "", "main")
QUESTION = re.compile(
    r"(?:how|what|why|which|do you|have you|can you|are you) [^@\n/`]{15,110}\?", re.I
)
KINDS = r"an? (?:ai|artificial|language|chat ?bot|bot|chime|assistant|helpful|text|virtual|digital)"
SELF_TALK = re.compile(rf"\b(?:as|I'm|I am)(?: just| only)? {KINDS}\b", re.IGNORECASE)


def main(folder, model=InstructOptions.model, count=60, threads=None):
    rows = (
        json.loads(r)
        for p in sorted(Path(folder).glob("*.jsonl"))
        for r in p.open(encoding="utf-8")
    )
    asked = [row for row in rows if QUESTION.fullmatch(row["text"])]
    options = InstructOptions(model=model, reply_tokens=40, threads=threads and int(threads))
    generator, seconds, hits = InstructGenerator(options, "cpu"), [], 0
    for row in random.Random(2).sample(asked, 1000)[: int(count)]:
        now = datetime.fromisoformat(row["time"])
        said = Message(ROOM, "1", now, ASKER, Content(row["text"]), addressees=(ME,))
        request = request_for([said], Context(ROOM, 10, [said]), ME)
        started = time.process_time()
        (reply,) = compose(
            generator, Guard(AllowList()), [replace(request, setting=Setting(now, "#general"))]
        )
        seconds.append(time.process_time() - started)
        hits += bool(SELF_TALK.search(reply.text))
        print(f"{row['text']}\n    {reply.text!r}", flush=True)
    median = statistics.median(seconds)
    print(f"{hits} of {len(seconds)} talk of being an AI; median {median:.1f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
