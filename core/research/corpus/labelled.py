"""The model-labelled scenes and lines of `core/research/examples`. Its README has the formats."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from core.conversation.addressing import address
from core.conversation.events import Content, Message, Person, Space
from core.conversation.roster import Roster
from core.errors import CorpusError
from core.listening.names import FOCUS_MARK, MaskedText, NameIndex, Rank
from core.listening.purposes import Purpose
from core.research.corpus.logs import Log
from core.research.corpus.splits import Split, split_of_example

FOLDER = Path(__file__).parents[1] / "examples"
BOT_ID = "bot"
LETTERS = dict(zip("cawAFITYNQWPRBOMDGHSJV", Purpose, strict=True))
ABOUT_NAMES = frozenset({Purpose.CALLS, Purpose.TALKS_ABOUT})

_LABELS = rf"(?P<letters>[{''.join(LETTERS)}]+|-) \| (?P<text>.+)"
_LINE = re.compile(_LABELS)
_ROW = re.compile(rf"(?P<speaker>\S+) (?P<seconds>\d+) (?P<to>\S+) {_LABELS}")
_START = datetime(2026, 1, 5, 12, tzinfo=UTC)
_SPACE = Space("scene", "scene", "scene")


class LabelledLine(NamedTuple):
    text: str
    """As the encoder reads it."""
    purposes: frozenset[Purpose]
    language: str
    judges_name: bool
    """Whether the labels say how the name under the focus mark is used."""


class SceneRow(NamedTuple):
    message: Message
    to: Person | None
    purposes: frozenset[Purpose]


@dataclass(frozen=True)
class Scene:
    language: str
    bot: Person
    rows: Sequence[SceneRow]

    @property
    def messages(self) -> list[Message]:
        return [row.message for row in self.rows]

    def lines(self, rank: Rank) -> Iterator[LabelledLine]:
        for row, wording in zip(self.rows, wordings_of(self.messages, rank, self.bot), strict=True):
            yield LabelledLine(wording.text, row.purposes, self.language, wording.focus == self.bot)


def wordings_of(
    messages: Iterable[Message], rank: Rank, me: Person | None = None
) -> Iterator[MaskedText]:
    index = NameIndex(rank)
    if me:
        index.add_self(me)
    for message in messages:
        yield index.wording(message)
        index.add(message.author)


def scenes_of(split: Split, folder: Path = FOLDER) -> list[Scene]:
    found = []
    for path in sorted((folder / "scenes").glob("*.txt")):
        if path.name.startswith("test") == (split is Split.TEST):
            for heading, rows in _sections(path, _ROW):
                if split is Split.TEST or split_of_example(rows[0]["text"]) is split:
                    language, _, name = heading.partition(" ")
                    found.append(_scene(language, name, rows))
    return found


def written_lines(split: Split, rank: Rank, folder: Path = FOLDER) -> list[LabelledLine]:
    """Those of the scenes too."""
    found = [line for scene in scenes_of(split, folder) for line in scene.lines(rank)]
    for path in sorted((folder / "lines").glob("*.txt")):
        found += _single_lines(path, rank, split)
    return [line for line in found if line.text]


def request_lines(rank: Rank, folder: Path = FOLDER) -> list[LabelledLine]:
    """They are all for training, and only the character model learns them."""
    path = folder / "requests.txt"
    return list(_single_lines(path, rank)) if path.exists() else []


def _single_lines(path: Path, rank: Rank, split: Split | None = None) -> Iterator[LabelledLine]:
    bot, member = Person(BOT_ID, "botname", is_bot=True), Person("member", "member")
    for language, rows in _sections(path, _LINE):
        for row in (row for row in rows if split in (None, split_of_example(row["text"]))):
            content = Content(row["text"].replace("NAME", bot.name))
            said = address(Message(_SPACE, "", _START, member, content), [Roster([bot])])
            (wording,) = wordings_of([said], rank, bot)
            purposes = _purposes(row["letters"])
            yield LabelledLine(wording.text, purposes, language, wording.focus == bot)


def real_lines(
    logs: Iterable[Log], split: Split, rank: Rank, folder: Path = FOLDER
) -> list[LabelledLine]:
    """Those lines of the logs that have a label."""
    path = folder / "labels" / f"{split}.tsv"
    labels = dict(row.split("\t") for row in path.read_text(encoding="utf-8").splitlines())
    found = []
    for log in logs:
        index = NameIndex(rank)
        for message in log.messages:
            if not message.author.is_bot and (letters := labels.pop(key_of(message), None)):
                text = index.wording(message).text
                found.append(
                    LabelledLine(text, _purposes(letters), log.language, FOCUS_MARK in text)
                )
            index.add(message.author)
    return found


def key_of(message: Message) -> str:
    return hashlib.sha256(message.text.encode(errors="replace")).hexdigest()[:10]


def _purposes(letters: str) -> frozenset[Purpose]:
    return frozenset(LETTERS[letter] for letter in letters.strip("-"))


def _sections(path: Path, shape: re.Pattern[str]) -> list[tuple[str, list[re.Match[str]]]]:
    sections: list[tuple[str, list[re.Match[str]]]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.startswith("== "):
            sections.append((line[3:].strip(), []))
        elif sections and (row := shape.fullmatch(line)):
            sections[-1][1].append(row)
        elif line.strip():
            raise CorpusError(
                f"Line {number} of {path} is not in the format that {FOLDER / 'README.md'} "
                "gives; mend it."
            )
    return [(heading, rows) for heading, rows in sections if rows]


def _scene(language: str, name: str, rows: Sequence[re.Match[str]]) -> Scene:
    bot, time, roster = Person(BOT_ID, name, is_bot=True), _START, Roster()
    people = {BOT_ID: bot, "-": None}
    latest: dict[Person | None, Message] = {}
    found = []
    for number, row in enumerate(rows):
        author, to = (people.get(key, Person(key, key)) for key in (row["speaker"], row["to"]))
        assert author
        time += timedelta(seconds=int(row["seconds"]))
        answered = latest.get(to) if author == bot else None  # The bot always replies natively.
        said = Message(
            _SPACE,
            str(number),
            time,
            author,
            Content(row["text"]),
            reply_to=answered.id if answered else None,
        )
        latest[author] = address(said, [Roster([bot]), roster], answered)
        roster.add(author)
        found.append(SceneRow(latest[author], to, _purposes(row["letters"])))
    return Scene(language, bot, found)
