"""Which of the times in a request says when to remind. The rest of it is the subject.

The one that says when stands beside the verb, or else at one end: "remind me in 10 minutes about
the 3pm meeting", and "remind me to send the April invoice tomorrow".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.reminders.time_pieces import Piece, Said, pieces_in
from core.reminders.time_tokens import tokens_of

EVERYBODY = "*"
_LONGEST = 500
_FRAME = "[eGY%_t@F,]*"
"""What may stand between the verb and its time."""
_STRAY_AFTER, _STRAY_BEFORE = "[!nTDNMEOAhqmpUbCc2BXu]|&[@nT]", "[!NEAbUOzmpqhv]|[nT]&"
"""Beside a time, one of these is a part of it that was not understood."""
_TO_SOMEBODY = ("remind", "ping", "nudge", "poke", "notify", "alert")


@dataclass(frozen=True)
class Phrase:
    said: Said
    start: int
    end: int
    """These two are places among the tokens."""


Reading = tuple[Said, Sequence[Phrase]]


class Wording:
    def __init__(self, text: str, names: Sequence[str] = ()) -> None:
        self._text, self._names = text, names
        self.tokens, self.language = tokens_of(text[:_LONGEST], names)
        self.kinds = "".join(token.kind for token in self.tokens)
        self._is_dense = self.language in ("ja", "zh")
        self._verb = re.search("V[eG]?", self.kinds)
        self.chains = self._chained(pieces_in(self.tokens, self.language))
        """Runs of pieces that stand together. One run may hold two times."""

    def readings(self) -> list[Reading]:
        """None if no time is understood, and two if it is not clear which words belong to it."""
        if not (own := self._phrase_meant()) or self._has_a_stray_part(own):
            return []
        chains = (chain for chain in self.chains if not chain[0].start <= own.start < chain[-1].end)
        others = [self.phrase_of(chain) for chain in chains if not all(p.is_weak for p in chain)]
        said = own.said
        if said.earlier and not (said.has_day or said.clock):  # "…at 4, ping me 10 minutes before"
            joined = said.joined(others[0].said) if len(others) == 1 else None
            return [(joined, [own])] if joined else []
        for other in others:
            if joined := said.joined(other.said):
                if self._completes(own, other):
                    return [(joined, [own, other])]
                if self._may_complete(own, other):
                    return [(said, [own]), (joined, [own, other])]
        return [(said, [own])]

    @property
    def is_a_bidding(self) -> bool:
        """Whether it tells the bot to remind, and does not just speak of reminding."""
        if not self._verb or self.is_a_question:
            return False
        if self.language == "ja":  # A verb that only means "tell" needs its "that" or its time.
            is_led_to = re.search("[>_PoT]e?$", self.kinds[: self._verb.start()])
            return bool(is_led_to and re.fullmatch("[%,>x]{0,3}", self.kinds[self._verb.end() :]))
        clause = re.split("[,&]", self.kinds[: self._verb.start()])[-1]
        comes_last = self.language in ("de", "nl") and re.match("%+[eYG]|[%e]*[dwEN@i]", clause)
        return (
            "x" not in clause
            or bool(comes_last)
            or (self.language == "zh" and self._verb[0] != "V")
        )

    @property
    def is_a_question(self) -> bool:
        """As "remind me, is it at 7?" is, and "could you remind me at 7?" is not."""
        is_polite = re.match("[^V]*%|.*%,$|e", self.kinds) or self._is_dense
        return self._text.rstrip().endswith(("?", "？")) and not (
            is_polite or self.is_timed_at_once
        )

    @property
    def is_timed_at_once(self) -> bool:
        """Whether a time stands beside the verb, or else a thing to do does."""
        if self._verb and self.kinds[self._verb.end() :].startswith(">") and self.language == "en":
            return True
        return any(
            self._follows_the_verb(chain[0].start) or self._opens(chain[0].start)
            for chain in self.chains
            if self._is_a_time(chain) and not self.kinds[: chain[0].start].endswith(",")
        )

    def whom(self) -> str:
        """A name, which may not be known, or EVERYBODY. Nothing for the asker."""
        place = self._place_of_whom()
        if place is None:
            return ""
        token = self.tokens[place]
        return EVERYBODY if token.kind == "G" else token.value.lstrip("@")

    def subject(self, used: Sequence[Phrase]) -> str:
        """The request, less its time and the words that ask."""
        kinds = list(self.kinds)
        spans = [(phrase.start, phrase.end) for phrase in used]
        spans += [self._verb.span()] if self._verb else []
        spans += [verb.span() for verb in re.finditer("Ve", self.kinds)]
        spans += [(place, place + 1) for place in [self._place_of_whom()] if place is not None]
        for start, end in spans:
            kinds[start:end] = "#" * (end - start)
        marked = "".join(kinds)
        after = "[%,_>]*" if self._is_dense else "[%,]*(?:[<>F]|_(?=#))?"
        frame = rf"(?:^[e%,]+|[e%,_@F{'>' * self._is_dense}]*#+(?:[eV%,_@F]*#+)*e?{after}|[%,]+$)"
        marked = re.sub(frame, lambda match: "#" * len(match[0]), marked)
        parts = (
            self._text[self.tokens[run.start()].start : self.tokens[run.end() - 1].end]
            for run in re.finditer("[^#]+", marked)
        )
        return " ".join(" ".join((*parts, self._text[_LONGEST:])).split())

    def requests(self) -> list[str]:
        """It is two if it names a second member, or a second time with its own thing to do."""
        text, tokens = self._text, self.tokens
        if not self._verb:
            return [text]
        if pair := re.match("V[eY]&[eY]", self.kinds[self._verb.start() :]):
            first, _, second = tokens[self._verb.start() + 1 : self._verb.start() + pair.end()]
            lead, rest = text[: first.start], text[second.end :]
            return [f"{lead}{text[each.start : each.end]}{rest}" for each in (first, second)]
        for chain in self.chains[1:] if self.is_timed_at_once and self._is_led_by_verb else ():
            joint = re.search("x[,&]+%*_*$", self.kinds[: chain[0].start])
            if joint and self._is_a_time(chain) and re.match("[<>]", self.kinds[chain[-1].end :]):
                lead = text[: tokens[self._verb.end() - 1].end]
                others = Wording(f"{lead} {text[tokens[chain[0].start].start :]}", self._names)
                return [text[: tokens[joint.start()].end], *others.requests()]
        return [text]

    @property
    def _is_led_by_verb(self) -> bool:
        return bool(re.match("[%,]*Ve", self.kinds))

    def other_words(self) -> str:
        """Those that have nothing to do with a time, or with asking."""
        runs = (self.tokens[slice(*run.span())] for run in re.finditer("[xY]+", self.kinds))
        return " ".join(self._text[run[0].start : run[-1].end] for run in runs)

    def phrase_of(self, chain: Sequence[Piece], from_the_end: bool = False) -> Phrase:
        """As much of the chain as is one time."""
        said, taken = Said(), list[Piece]()
        for piece in reversed(chain) if from_the_end else chain:
            if (joined := said.joined(piece.said)) is None:
                break
            said, taken = joined, [*taken, piece]
        return Phrase(said, min(p.start for p in taken), max(p.end for p in taken))

    def _chained(self, pieces: Sequence[Piece]) -> list[list[Piece]]:
        chains: list[list[Piece]] = []
        for piece in pieces:
            if chains and self._goes_on(chains[-1][-1], piece):
                chains[-1].append(piece)
            else:
                chains.append([piece])
        return chains

    def _goes_on(self, before: Piece, piece: Piece) -> bool:
        between = self.tokens[before.end : piece.start]
        has_of = self.language in ("es", "fr", "it", "pt") and not _is_a_number(piece)
        if not re.fullmatch(f"[_t@F,S%{'>' * has_of}]*", self.kinds[before.end : piece.start]):
            return False
        if any(token.value == "closes" for token in between) or (
            piece.is_weak and piece.said.length
        ):
            return False
        if _is_a_number(before):  # The 12 of "take bus 12 tomorrow" is no hour.
            return bool(piece.said.part or piece.said.zone) or self._follows_the_verb(before.start)
        counts_something = (
            self.kinds[piece.end : piece.end + 1] == "x" and self.kinds[piece.end - 1] == "n"
        )
        return not (_is_a_number(piece) and counts_something) and not (
            before.is_weak and before.said.length
        )

    def _phrase_meant(self) -> Phrase | None:
        chains = [chain for chain in self.chains if self._is_a_time(chain)]
        after = [c for c in chains if self._follows_the_verb(c[0].start)]
        before = [c for c in chains if re.match(f"{_FRAME}V", self.kinds[c[-1].end :])]
        first = [c for c in chains if self._opens(c[0].start)]
        if self.language == "zh" and before:
            return self.phrase_of(before[0], from_the_end=True)
        if leading := (first if self.language == "ja" else after) or first:
            own = self.phrase_of(leading[0])
            return own if own.end == leading[0][-1].end or self._is_dense else None
        if last := before or [c for c in chains if self._ends(c[-1].end)]:
            own = self.phrase_of(last[0], from_the_end=True)
            return None if self._is_moved_to(own) else own
        if len(chains) == 1 and self._is_plainly_when(own := self.phrase_of(chains[0])):
            return own if own.end == chains[0][-1].end else None
        return None

    def _is_moved_to(self, phrase: Phrase) -> bool:
        """As the hour in "remind me to change the booking to 8pm" is."""
        return self.language == "en" and bool(re.search("V.*>.*x>$", self.kinds[: phrase.start]))

    def _is_a_time(self, chain: Sequence[Piece]) -> bool:
        if not all(piece.is_weak for piece in chain):
            return True
        said = self.phrase_of(chain).said
        is_placed = self._follows_the_verb(chain[0].start) or self._opens(chain[0].start)
        is_marked = self.kinds[chain[0].start : chain[-1].end] != "n" and not said.times
        is_a_last_part = bool(said.part) and self._ends(chain[-1].end)
        has_a_time = bool(said.clock or said.part or said.length)
        return (
            bool(said.clock and said.part)
            or is_a_last_part
            or (is_placed and is_marked and has_a_time)
        )

    def _is_plainly_when(self, phrase: Phrase) -> bool:
        """For a time in the midst of the subject, where "the Friday meeting" also stands."""
        lead, said = self.kinds[: phrase.start], phrase.said
        if re.search("[Ve]x{1,2}$", lead) and self._place_of_whom() is None:
            return self.language in ("ru", "zh")  # A word that is not known may be a part of it.
        is_introduced = re.search("[@i]", self.kinds[max(phrase.start - 1, 0) : phrase.end])
        has_on = lead.endswith("_") or self._is_dense
        return bool(is_introduced or has_on or said.day is not None or said.repeats)

    def _has_a_stray_part(self, phrase: Phrase) -> bool:
        before, after = self.kinds[: phrase.start], self.kinds[phrase.end :]
        is_closed = any(token.value == "closes" for token in self.tokens[phrase.end :][:1])
        has_more = not is_closed and re.match(f"[_@]*(?:{_STRAY_AFTER})", after)
        return bool(has_more or re.search(f"(?:{_STRAY_BEFORE})[_t@]*$", before))

    def _completes(self, own: Phrase, other: Phrase) -> bool:
        if self._opens(other.start) and re.match(f"{_FRAME}V", self.kinds[other.end :]):
            return True
        if other.said.repeats and self._ends(other.end):
            return True
        if other.said.until or other.said.times:
            return bool(own.said.repeats)
        # "Tomorrow, to ring mum at 5" has one time, in two places.
        is_to_do = self.language == "en" and self.kinds[own.end :].startswith(">")
        return is_to_do and self._ends(other.end) and self._gives_the_hour(own, other)

    def _may_complete(self, own: Phrase, other: Phrase) -> bool:
        if self._gives_the_hour(own, other):
            return not self.kinds[own.end :].lstrip(",").startswith("<")
        is_near = (
            re.fullmatch("_*x{1,2}[_t]*", self.kinds[own.end : other.start]) and not self._is_dense
        )
        is_apart = self._ends(other.end) or other.end <= own.start or bool(is_near)
        is_of_the_subject = re.search("[>F]t?$", self.kinds[: other.start])
        return other.said.has_day and not own.said.has_day and is_apart and not is_of_the_subject

    def _gives_the_hour(self, own: Phrase, other: Phrase) -> bool:
        is_introduced = self.kinds[other.start] == "@" or self._is_dense
        lacks_it = not (own.said.clock or own.said.part or own.said.length or own.said.every)
        return lacks_it and is_introduced and bool(other.said.clock) and not other.said.has_day

    def _follows_the_verb(self, place: int) -> bool:
        lead = self.kinds[:place]
        is_unknown = self._place_of_whom() == len(lead.rstrip("%_t@F,")) - 1
        return is_unknown or bool(re.search(f"(?:V|^[%,]*e)(?:>?Y)?{_FRAME}$", lead))

    def _opens(self, place: int) -> bool:
        return bool(re.fullmatch("[%_t@F,]*", self.kinds[:place]))

    def _ends(self, place: int) -> bool:
        return bool(re.fullmatch("[%,_>]*(?:Ve?[%,]*)?", self.kinds[place:]))

    def _place_of_whom(self) -> int | None:
        kinds = self.kinds
        if not self._verb or re.search("Ve|e[%]*V|^[%,]*e", kinds[: self._verb.end()]):
            return None
        if named := re.match("V[%>_@]?[YG]", kinds[self._verb.start() :]):
            return self._verb.start() + named.end() - 1
        if (
            early := re.match("[%,]*[YG]", kinds)
            if self.language in ("de", "nl", "es", "fr")
            else None
        ):
            return early.end() - 1
        if self.language == "ja" and (to := re.search("Y_|G", kinds)):
            return to.start()
        verb, place = self.tokens[self._verb.start()], self._verb.start() + 1
        takes_a_name = self._text[verb.start : verb.end].lower() in _TO_SOMEBODY
        if kinds[place : place + 1] == "x" and (takes_a_name or self.tokens[place].value[0] == "@"):
            return place
        return None


def _is_a_number(piece: Piece) -> bool:
    return piece.is_weak and piece.said.clock is not None
