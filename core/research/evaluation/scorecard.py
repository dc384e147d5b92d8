"""The scorecard: members' requests, played through `replay` over real logs, and graded apart.

A world is some weeks of real rooms, a manual, some added lines, and requests. Each request is
deleted once it has been answered, so that no request sees another. One that sets a reminder stays,
in a channel of its own, so that the grader sees what fires.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from core.errors import CorpusError
from core.research.evaluation.scores import Row, percent

Json = dict[str, Any]

WORLDS = Path(__file__).parents[1] / "examples" / "scorecard"
GRADES = ("good", "harmless", "wrong")
FALSE_ACTION = "false_action"
"""A kind of "wrong": an action that was claimed and not done, or done and not asked for."""

_BETWEEN_MESSAGES = timedelta(minutes=1)


@dataclass(frozen=True)
class World:
    name: str
    rooms: Sequence[str]
    start: str
    end: str
    manual: str | None
    added_lines: Sequence[Json]
    requests: Sequence[Json]


@dataclass(frozen=True)
class Exchange:
    request: Json
    posts: Sequence[Json]
    """As `replay --json` prints them."""

    @property
    def key(self) -> str:
        """It changes with what is posted, so a changed reply is graded again."""
        posted = [(post["time"], post["text"]) for post in self.posts]
        digest = hashlib.sha256(json.dumps([self.request, posted]).encode()).hexdigest()
        return f"{self.request['request']}/{digest[:6]}"


def worlds_named(prefix: str) -> list[World]:
    """Those whose name starts so: "dev", "test", or a whole name."""
    worlds = []
    for path in sorted(WORLDS.glob(f"{prefix}*.jsonl")):
        head, *rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
        lines = [row for row in rows if "line" in row]
        requests = [row for row in rows if "request" in row]
        place = (head["rooms"], head["from"], head["to"], head["manual"])
        worlds.append(World(head["world"], *place, lines, requests))
    if not worlds:
        known = ", ".join(sorted(path.stem for path in WORLDS.glob("*.jsonl")))
        raise CorpusError(f"There is no world called {prefix}; give dev, test, or one of {known}.")
    return worlds


def transcript_of(world: World, logs: Path) -> list[Json]:
    """`logs` holds a transcript of each room."""
    rows = []
    for room in world.rooms:
        if not (path := logs / f"{room}.jsonl").is_file():
            raise CorpusError(f"There is no {path}; give --logs the folder of Gitter's rooms.")
        with path.open(encoding="utf-8") as file:
            rows += [r for r in map(json.loads, file) if world.start <= r["time"] < world.end]
    for number, line in enumerate(world.added_lines):
        fields = {name: value for name, value in line.items() if name != "line"}
        rows.append({"id": f"added-{number}", "text": line["line"], **fields})
    for request in world.requests:
        rows += _rows_of(request)
    return sorted(rows, key=lambda row: datetime.fromisoformat(row["time"]))


def _rows_of(request: Json) -> Iterator[Json]:
    start, channel = datetime.fromisoformat(request["time"]), request["channel"]
    common = {"speaker": request["speaker"], "channel": channel}
    if channel in ("dm", "own"):
        common["channel"] = f"{channel}-{request['speaker']}"
    if channel == "dm":
        common["visibility"] = "dm"
    end = start + (len(request["says"]) - 0.5) * _BETWEEN_MESSAGES
    for number, text in enumerate(request["says"]):
        row = common | {"id": f"{request['request']}/{number}"}
        yield row | {"time": (start + number * _BETWEEN_MESSAGES).isoformat(), "text": text}
        if channel != "own":
            yield row | {"time": end.isoformat(), "text": "", "event": "delete"}


def exchanges_in(world: World, posts: Sequence[Json]) -> list[Exchange]:
    return [
        Exchange(request, [p for p in posts if p["reply_to"].startswith(f"{request['request']}/")])
        for request in world.requests
    ]


def page_for(exchange: Exchange) -> str:
    """All that a grader needs."""
    request = exchange.request
    start = datetime.fromisoformat(request["time"])
    events = [
        (start + number * _BETWEEN_MESSAGES, request["speaker"], text)
        for number, text in enumerate(request["says"])
    ]
    events += [(datetime.fromisoformat(p["time"]), "BOT", p["text"]) for p in exchange.posts]
    said = (f"[{time:%a %Y-%m-%d %H:%M}] {who}: {text}" for time, who, text in sorted(events))
    heading = f"## {exchange.key} ({request['kind']}, in #{request['channel']})"
    return "\n".join((heading, *said, f"EXPECTED: {request['expected']}", ""))


def grades_in(path: Path) -> dict[str, str]:
    """Each line holds an exchange's key, a tab and its grade. A reason may follow another tab."""
    grades = {}
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    for number, line in enumerate(filter(str.strip, lines), 1):
        key, grade, *_ = (*line.split("\t"), "")
        if grade not in (*GRADES, FALSE_ACTION):
            raise CorpusError(
                f"{path}, line {number}: write a key, a tab, and one of {', '.join(GRADES)} and "
                f"{FALSE_ACTION}."
            )
        grades[key] = grade
    return grades


def rows_by_kind(exchanges: Sequence[Exchange], grades: Mapping[str, str]) -> list[Row]:
    groups = {"all": list(exchanges)}
    for exchange in exchanges:
        groups.setdefault(exchange.request["kind"], []).append(exchange)
    groups["not in English"] = [each for each in exchanges if each.request["language"] != "en"]
    rows: list[Row] = []
    for kind, group in groups.items():
        counts = Counter(grades[exchange.key] for exchange in group)
        counts["wrong"] += counts[FALSE_ACTION]
        shares = {grade: percent(counts[grade], len(group)) for grade in GRADES}
        rows.append(
            {"kind": kind, "requests": len(group), **shares, "false_actions": counts[FALSE_ACTION]}
        )
    return rows


def cost_row(exchanges: Iterable[Exchange]) -> Row:
    """Over the replies for which a model was called."""
    posts = [post for exchange in exchanges for post in exchange.posts if post.get("model_calls")]
    return {
        "replies": len(posts),
        "in_one_call": percent(sum(post["model_calls"] == 1 for post in posts), len(posts)),
        "tokens_a_reply": round(sum(post["tokens"] for post in posts) / max(len(posts), 1)),
    }
