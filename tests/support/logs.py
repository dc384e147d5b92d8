"""Small logs, written for the tests."""

import json
import random
from datetime import date, timedelta

TOPICS = {
    "printer": "reinstall the cups package and add the queue again",
    "wifi": "reload the wireless driver with modprobe",
    "sound": "open the mixer and unmute the master channel",
    "screen": "pick another resolution in the display panel",
}


def write_transcript(path, *rows):
    """Each row is (seconds, speaker, text), perhaps with a dict of more fields."""
    lines = []
    for number, (seconds, speaker, text, *more) in enumerate(rows, 1):
        time = f"2026-03-02T09:{seconds // 60:02}:{seconds % 60:02}Z"
        fields = {"id": str(number), "time": time, "speaker": speaker, "text": text}
        lines.append(json.dumps(fields | dict(*more)))
    path.write_text("\n".join(lines) + "\n")
    return path


def write_help_channel(folder, days=60):
    """An IRC log a day, in which each topic has one right answer."""
    rng = random.Random(0)
    folder.mkdir(exist_ok=True)
    for day in range(days):
        lines = []
        for minute in range(6):
            asker, helper = rng.sample(["quillon", "marzipan", "tesseract", "wobbegong"], 2)
            topic = rng.choice(list(TOPICS))
            lines += [
                f"[10:{minute:02}] <{asker}> my {topic} is broken, any idea {helper}?",
                f"[10:{minute:02}] <{helper}> {asker}: {TOPICS[topic]} {rng.randrange(100)}",
            ]
        name = date(2025, 1, 1) + timedelta(days=day)
        (folder / f"{name}.txt").write_text("\n".join(lines))
    return folder


def write_linked_logs(folder):
    """Train, dev and test logs with reply links: pairs of conversations, interleaved."""
    rng = random.Random(0)
    for split, days in (("train", 4), ("dev", 1), ("test", 1)):
        (folder / split).mkdir(parents=True)
        for day in range(1, days + 1):
            lines, links = ["=== quillon has joined"], ["0 0 -"]
            for minute in range(20):
                people = rng.sample(["quillon", "marzipan", "tesseract", "wobbegong"], 4)
                talks = [
                    [
                        f"<{asker}> my {topic} is broken, any idea?",
                        f"<{helper}> {asker}: {TOPICS[topic]}",
                        f"<{asker}> that mended the {topic}",
                    ]
                    for asker, helper, topic in zip(
                        people[:2], people[2:], rng.sample(list(TOPICS), 2), strict=True
                    )
                ]
                parents = {}
                for which in rng.sample([0, 1] * 3, 6):
                    links.append(f"{parents.get(which, len(lines))} {len(lines)} -")
                    parents[which] = len(lines)
                    lines.append(f"[10:{minute * 3:02}] {talks[which].pop(0)}")
            (folder / split / f"2025-01-0{day}.raw.txt").write_text("\n".join(lines))
            (folder / split / f"2025-01-0{day}.annotation.txt").write_text("\n".join(links))
    return folder


def write_persona_chat(path, dialogues=40):
    """In ParlAI's layout."""
    rng, lines = random.Random(0), []
    for number in range(dialogues):
        lines.append("1 your persona: i mend things.")
        for turn, topic in enumerate(rng.sample(list(TOPICS), 3), 2):
            lines.append(f"{turn} my {topic} number {number} is broken\t{TOPICS[topic]} .")
    path.write_text("\n".join(lines))
    return path
