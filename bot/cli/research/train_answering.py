"""`chimein train request-kinds`, `bridge`, `line-judges`, `fitted-labels` and `ranking`"""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.research.corpus import load_logs
from bot.cli.research.evaluate_history import gitter_cases
from bot.cli.research.evaluate_sources import passages_in, questions_named
from bot.cli.research.tables import show_tables

if TYPE_CHECKING:
    from core.research.evaluation.history import Case
    from core.research.training.ranking import Searched


def request_kinds(
    requests: Annotated[Path, typer.Option(help="The folder of CLINC150 and the Ray questions.")],
    data: Annotated[list[Path], typer.Option(help="Chat logs, for lines that ask for nothing.")],
    out: Path = Path("request-kinds.safetensors"),
) -> None:
    """The model that tells kinds of request apart, for when no large model does."""
    from core.answering.request_kinds import RequestReader
    from core.conversation.addressing import without_address
    from core.listening.listener import Listener
    from core.research.evaluation.request_kinds import kinds_table
    from core.research.training import request_kinds as training

    encoder, written = Listener.load().encoder, list(training.written_examples())
    logs = load_logs(data, left_out=[])
    chat = [without_address(m) for log in logs for m in log.messages if not m.author.is_bot]
    train = [example for example in written if not training.is_held_out(example)]
    train += [*training.standing_examples(train), *training.joined_examples(train)]
    training.fit([*train, *training.public_examples(requests, chat, encoder)], encoder, out)
    held_out = list(filter(training.is_held_out, written))
    show_tables([kinds_table(RequestReader(encoder, out), held_out)], as_json=False)


def bridge(
    data: Annotated[list[Path], typer.Option(help="Chat logs in English.")],
    out: Path = Path("bridge.safetensors"),
) -> None:
    """The map that lets one index serve questions and documents in any language."""
    from core.conversation.addressing import without_address
    from core.research.corpus.splits import Split
    from core.research.training.bridge import fit_bridge
    from core.search.encoders import Encoders

    logs = [log for log in load_logs(data, left_out=[]) if log.split is not Split.TEST]
    lines = [without_address(m) for log in logs for m in log.messages if not m.author.is_bot]
    fit_bridge(lines, Encoders(None), out)


def line_judges(out: Path = Path("line-judges.safetensors")) -> None:
    """The judges of whether a line revises another, and whether it is worth telling."""
    from safetensors.numpy import save

    from core.listening.listener import Listener
    from core.recaps.scoring import WORTH_TELLING
    from core.search.line_judges import fitted
    from core.search.revisions import REVISES

    encoder = Listener.load().encoder
    out.write_bytes(save({j.key(encoder): fitted(j, encoder) for j in (REVISES, WORTH_TELLING)}))


def fitted_labels(out: Path = Path("fitted-labels.safetensors")) -> None:
    """The weights that read the default model's choice of label from its state."""
    import torch
    from safetensors.torch import save

    from core.generators.fitted_labels import model_key, prompt_key
    from core.generators.instruct import InstructGenerator
    from core.generators.options import InstructOptions
    from core.research.training import fitted_labels as training

    generator = InstructGenerator(InstructOptions())
    steps, right = zip(*training.sorting_examples(), strict=True)
    with generator.own_threads():
        states = torch.stack([*training.states_after(generator, steps)])
    key = f"{model_key(generator.model)} {prompt_key(steps[0])}"
    out.write_bytes(save({key: training.fitted(states, torch.tensor(right))}))


def ranking(
    gitter: Annotated[Path, typer.Option(help="The folder of Gitter's rooms.")],
    manuals: Annotated[Path, typer.Option(help="The folder that holds the uv manual.")],
    questions: Annotated[
        list[str] | None, typer.Option(help="SET=FOLDER: more dev questions, and their manual.")
    ] = None,
    logs: Annotated[
        list[Path] | None, typer.Option(help="The logs that hold those sets' real questions.")
    ] = None,
    out: Path = Path("ranking.json"),
) -> None:
    """The weights that rank sections and messages, and choose a recap's lines, from dev data."""
    from core.listening.listener import Listener
    from core.research.corpus.splits import Split
    from core.research.training.ranking import fitted, recap_weights

    cases, stretches = gitter_cases(gitter, Split.DEV, Listener.load())
    searches = list(labelled_searches(gitter, cases, manuals, questions or [], logs or []))
    weights = {**fitted(searches), "recap": recap_weights(stretches)}
    out.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


def labelled_searches(
    gitter: Path, cases: Sequence["Case"], manuals: Path, sets: Sequence[str], logs: list[Path]
) -> Iterator["Searched"]:
    from core.answering.request_kinds import RequestReader
    from core.listening.listener import Listener
    from core.research.evaluation import scorecard
    from core.research.training.ranking import Searcher
    from core.search.documents import DocumentSearch

    listener, documents = Listener.load(), DocumentSearch(None)
    searcher = Searcher(listener, RequestReader(listener.encoder), documents)
    index_of = cache(lambda folder: documents.index(passages_in(folder), {})[0])
    for world in scorecard.worlds_named("dev"):
        index = index_of(manuals / world.manual) if world.manual else None
        yield from searcher.of_world(world, scorecard.transcript_of(world, gitter), index)
    yield from searcher.of_rooms(cases)
    chat = load_logs(logs, left_out=[]) if logs else []
    for name, _, folder in (each.partition("=") for each in sets):
        yield from searcher.of_manual(index_of(Path(folder)), questions_named(name, chat))
