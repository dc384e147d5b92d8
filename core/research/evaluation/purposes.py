"""What a line is for: the line encoder against model-made labels, beside the word lists."""

from collections.abc import Sequence

from core.listening.line_encoder import LineEncoder
from core.listening.lines import PURPOSES
from core.listening.names import FOCUS_MARK, NAME_MARK, MaskedText
from core.listening.purposes import LIKELY
from core.research.corpus.labelled import ABOUT_NAMES, LabelledLine
from core.research.evaluation.scores import Row, Table, calibration_error, overlap
from core.research.evaluation.word_lists import WORD_LISTS


def purpose_table(
    key: str, name: str, lines: Sequence[LabelledLine], encoder: LineEncoder
) -> Table:
    """The word lists know only English, so they are compared on the English lines alone."""
    chances = [encoder.read(MaskedText(line.text)).chances for line in lines]
    english = {number for number, line in enumerate(lines) if line.language == "en"}
    bare = [line.text.replace(FOCUS_MARK, "").replace(NAME_MARK, "").strip() for line in lines]
    rows: list[Row] = []
    for column, purpose in enumerate(PURPOSES):
        judged = [
            n for n, line in enumerate(lines) if line.judges_name or purpose not in ABOUT_NAMES
        ]
        right = {n for n in judged if purpose in lines[n].purposes}
        found = {n for n in judged if chances[n][column] >= LIKELY}
        word_list = WORD_LISTS.get(purpose)
        listed = {n for n in english if word_list(bare[n])} if word_list else None
        rows.append(
            {
                "purpose": purpose.value,
                "lines": len(right),
                **overlap(found, right),
                "f1_english": overlap(found & english, right & english)["f1"],
                "word_list": None if listed is None else overlap(listed, right & english)["f1"],
                "calibration_error": calibration_error(
                    [(chances[n][column], n in right) for n in judged]
                ),
            }
        )
    return Table(key, f"What a line is for, in {len(lines):,} {name} (model-labelled)", rows)
