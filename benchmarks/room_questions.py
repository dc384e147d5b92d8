"""Questions about a short talk, through `replay`, in this checkout or another.

    python -m benchmarks.room_questions scenes [CHECKOUT]
    python -m benchmarks.room_questions friendsqa-dev.json [CHECKOUT]

The first plays the test scenes of interleaved talk. The second plays one question on each of the
first 20 scenes of FriendsQA that have at most 16 lines. Only the bot's own sentence can mix people
up, since a quotation names its speaker.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

from core.research.corpus.splits import Split
from core.research.evaluation.scenes import load_scenes

START, SCENES, LONGEST = datetime(2026, 1, 5, 12, tzinfo=UTC), 20, 16


def written_scenes():
    for scene in load_scenes(Split.TEST):
        lines = [(m.author.name, m.text, m.reply_to) for m in scene.messages]
        name, asked, parent = lines.pop()
        lines.append((name, asked if "@chime" in asked else f"@chime {asked}", parent))
        yield lines, scene.right, rf"{scene.wrong}|\bmy\b|\bI said\b"


def friends_scenes(path):
    scenes = (each["paragraphs"][0] for each in json.loads(Path(path).read_text())["data"])
    for scene in [s for s in scenes if len(s["utterances:"]) <= LONGEST and s["qas"]][:SCENES]:
        lines = [(u["speakers"][0].strip("#"), u["utterance"], None) for u in scene["utterances:"]]
        asked = scene["qas"][0]
        answers = (re.findall(r"\w+", each["answer_text"]) for each in asked["answers"])
        right = "|".join(r"\W+".join(answer) for answer in answers if answer)
        yield [*lines, ("sam", f"@chime {asked['question']}", None)], right, "(?!)"


def rows_of(number, lines):
    for place, (speaker, text, parent) in enumerate(lines):
        said = START + timedelta(hours=number, seconds=20 * place)
        row = {"id": f"{number}/{place}", "channel": f"scene{number}", "time": said.isoformat()}
        reply = {"reply_to": f"{number}/{parent}"} if parent else {}
        yield row | reply | {"speaker": speaker, "text": text}


def main(source, checkout=None):
    scenes = list(written_scenes() if source == "scenes" else friends_scenes(source))
    rows = [row for n, (lines, *_) in enumerate(scenes) for row in rows_of(n, lines)]
    # Only the last line is answered.
    last = {f"{n}/{len(lines) - 1}" for n, (lines, *_) in enumerate(scenes)}
    for row in rows:
        row["text"] = row["text"] if row["id"] in last else row["text"].replace("@chime", "chime,")
    command = [sys.executable, "-u", "-m", "bot", "replay", "-", "--json", "--mode", "mentions"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--stand-in"], cwd=checkout, **pipes) as replay:
        replay.stdin.write("\n".join(map(json.dumps, rows)))
        replay.stdin.close()
        posts = [(json.loads(line), time.perf_counter()) for line in replay.stdout]
    replies = {post["reply_to"]: post["text"] for post, _ in posts}
    held = written = mixed = 0
    for number, (lines, right, wrong) in enumerate(scenes):
        reply = replies.get(f"{number}/{len(lines) - 1}", "")
        own = "" if reply.partition("\n")[0].endswith(":") else reply.partition("\n- ")[0]
        held += bool(re.search(right, reply, re.IGNORECASE))
        written += bool(re.search(right, own, re.IGNORECASE))
        mixed += bool(re.search(wrong, own, re.IGNORECASE))
    gaps = (later - earlier for (_, earlier), (_, later) in pairwise(posts))
    print(f"Of {len(scenes)} replies, {held} hold the answer, and {written} in their own words.")
    print(f"{mixed} mix people up. The median reply took {statistics.median(gaps):.1f} s.")


if __name__ == "__main__":
    main(*sys.argv[1:])
