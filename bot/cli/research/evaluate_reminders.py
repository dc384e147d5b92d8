"""`chimein evaluate reminders`"""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.research.options import SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split


def reminders(
    requests: Annotated[Path, typer.Option(help="The folder of HWU64, CLINC150 and the times.")],
    split: SplitOption = Split.TEST,
    as_json: AsJson = False,
) -> None:
    """Reminders with no model: set rightly, asked about, missed, or set for a wrong time."""
    from core.answering.plans import NO_MODEL, is_sure_to_act
    from core.answering.recognising import recognised
    from core.answering.request_kinds import RequestKind, RequestReader
    from core.listening.listener import Listener
    from core.reminders.moments import Setting
    from core.reminders.requests import NoteRequest
    from core.research.evaluation import reminders as measure

    if split is Split.TRAIN:
        raise CorpusError("Give --split dev or test.")
    reader, rows = RequestReader(Listener.load().encoder), measure.rows_of(split, requests)

    def judge(text: str) -> RequestKind | None:
        request = NoteRequest(text, Setting(datetime.now(UTC)), ())
        asked, action = recognised(*reader.with_its_action(text), request)
        return action.kind if action else asked.kind if is_sure_to_act(asked, NO_MODEL) else None

    tables = [
        measure.setting_table(rows, judge),
        measure.look_alike_table(rows, requests, judge, split),
    ]
    show_tables(
        [*tables, *([measure.moments_table(requests)] if split is Split.TEST else [])], as_json
    )
