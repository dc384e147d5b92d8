"""Reminders as people ask for them: how many are set rightly at once, and how many wrongly."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from core.answering.request_kinds import CHANGES, RequestKind
from core.errors import CorpusError
from core.reminders.moments import Moment, Setting
from core.reminders.notes import FURTHEST
from core.reminders.times import read_reminder
from core.research.corpus.labelled import FOLDER
from core.research.corpus.splits import Split
from core.research.evaluation.scores import Row, Table, percent

Json = dict[str, Any]
Judge = Callable[[str], RequestKind | None]
"""What the bot would act on a request as, with no model."""

_NO_REQUESTS = ("alarm", "calendar", "lists", "remind", "timer", "todo", "cancel", "timezone")
"""Intents of HWU64 and CLINC150 that may rightly change something."""


def rows_of(split: Split, requests: Path) -> list[Json]:
    """A real request is listed by its hash."""
    real = {
        f"#{hash_of(row['text'])}": row["text"] for row in json_rows(requests / "hwu64-train.jsonl")
    }
    rows = json_rows(FOLDER / "reminders" / f"{split}.jsonl")
    return [
        row | {"text": real.get(row["text"], row["text"]), "is_real": row["text"] in real}
        for row in rows
    ]


def hash_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def verdict_on(row: Json, judge: Judge) -> str:
    """One of right, wrong, asked and missed. With no time to be had, to ask is right."""
    if judge(row["text"]) is not RequestKind.SET_REMINDER:
        return "missed"
    now = datetime.fromisoformat(row["now"]).replace(tzinfo=ZoneInfo(row["zone"]))
    moments = read_reminder(row["text"], Setting(now, is_own_zone=True)).moments
    if len(moments) != 1 or moments[0].due - now > FURTHEST:
        return "asked" if row["due"] else "right"
    return "right" if _is_right(moments[0], row, now) else "wrong"


def _is_right(moment: Moment, row: Json, now: datetime) -> bool:
    def is_among(due: datetime | None, wanted: Sequence[str]) -> bool:
        written = f"{due.astimezone(now.tzinfo):%Y-%m-%dT%H:%M}" if due else ""
        return any(each[:16] <= written <= each[-16:] for each in wanted)

    if bool(moment.repeat) != row.get("repeats", False):
        return False
    then = not moment.repeat or is_among(moment.repeat.after(moment.due), row["then"])
    return then and is_among(moment.due, row["due"])


def setting_table(rows: Sequence[Json], judge: Judge) -> Table:
    counts: dict[str, Counter[str]] = {}
    for row in (row for row in rows if "due" in row):
        verdict = verdict_on(row, judge)
        for group in ("HWU64" if row["is_real"] else row["lang"], "all"):
            counts.setdefault(group, Counter())[verdict] += 1
    table: list[Row] = [
        {"requests": group, "count": own.total()}
        | {name: percent(own[name], own.total()) for name in ("right", "asked", "missed", "wrong")}
        for group, own in sorted(counts.items(), key=lambda item: item[0] == "all")
    ]
    return Table("reminders", "Requests for a reminder, with no model, in percent", table)


def look_alike_table(rows: Sequence[Json], requests: Path, judge: Judge, split: Split) -> Table:
    is_test = split is Split.TEST
    clinc = json_rows(requests / f"clinc150-{'val' if is_test else 'train'}.jsonl")
    clinc = clinc if is_test else clinc[70::10]
    ordinary = [r["text"] for r in clinc if not any(word in r["intent"] for word in _NO_REQUESTS)]
    sets = {
        "written look-alikes": [row["text"] for row in rows if row.get("ordinary")],
        "CLINC150's other requests": ordinary,
    }
    table: list[Row] = [
        {"requests": name, "count": len(texts)}
        | {"acted_on": percent(sum(judge(text) in CHANGES for text in texts), len(texts))}
        for name, texts in sets.items()
    ]
    return Table("look_alikes", "Ordinary requests that are taken for a change, in percent", table)


def moments_table(requests: Path) -> Table:
    """The time expressions of Microsoft's Recognizers-Text, each read alone."""
    table: list[Row] = []
    for path in sorted(requests.glob("times-*.jsonl")):
        counts = Counter[str]()
        for text, now, wanted in _future_moments(path):
            found = read_reminder(text, Setting(now)).moments
            written = f"{found[0].due:%Y-%m-%d %H:%M:%S}" if len(found) == 1 else ""
            is_right = any(each in written for each in wanted)
            counts["asked" if not written else "right" if is_right else "wrong"] += 1
        shares = {
            name: percent(counts[name], counts.total()) for name in ("right", "asked", "wrong")
        }
        table.append(
            {"language": path.stem.removeprefix("times-"), "count": counts.total()} | shares
        )
    return Table("moments", "Future moments that a reminder could name, in percent", table)


def _future_moments(path: Path) -> Iterator[tuple[str, datetime, list[str]]]:
    """Single dates and times within the next year, and any time of day."""
    for row in json_rows(path):
        given = row.get("Context", {}).get("ReferenceDateTime", "")[:19]
        for result in row["Results"] if given else ():
            now = datetime.fromisoformat(given).replace(tzinfo=UTC)
            values = [
                each.get("value", "") for each in (result.get("Resolution") or {}).get("values", ())
            ]
            kind = result.get("TypeName", "").rpartition(".")[2]
            first, last = f"{now:%Y-%m-%d %H:%M:%S}", f"{now + FURTHEST:%Y-%m-%d}"
            wanted = [value for value in values if kind == "time" or first < value <= last]
            if wanted and kind in ("date", "time", "datetime"):
                yield result["Text"], now, wanted


def json_rows(path: Path) -> list[Json]:
    if not path.is_file():
        raise CorpusError(f"There is no {path}; give --requests the folder that holds it.")
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
