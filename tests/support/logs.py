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
