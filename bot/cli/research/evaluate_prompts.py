"""`chimein evaluate scenes`, `prompts` and `speed`"""

from inspect import iscoroutinefunction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.options import ConfigOption, GeneratorOption, start_up
from bot.cli.research.corpus import load_logs
from bot.cli.research.evaluate_listener import hear_split
from bot.cli.research.options import DataOption, SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import ChimeinError
from core.generators.options import GeneratorName
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from bot.settings import Settings
    from core.generators.options import InstructOptions

Model = Annotated[str | None, typer.Option(help="In place of the configured model.")]

_OURS, _FLAT = "interlocutor-aware", "last lines"


def scenes(
    split: SplitOption = Split.TEST,
    generator: GeneratorOption = None,
    model: Model = None,
    baseline: Annotated[bool, typer.Option(help="Also give the model the last lines.")] = True,
    show: Annotated[bool, typer.Option("--show", help="Print each reply, on stderr.")] = False,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """Interleaved talk: does a reply hold the right person's facts?"""
    from bot.adapters.terminal.screen import printable
    from bot.cli.progress import progress, say
    from bot.generators import load_generator
    from bot.runtime.services import load_listener
    from core.research.evaluation.flat_prompt import flat_chat_for
    from core.research.evaluation.scenes import attempts_at, load_scenes, summary
    from core.research.evaluation.scores import Table

    settings = _settings(config, generator, model)
    writer: Any = load_generator(settings.generator, settings)
    if iscoroutinefunction(writer.generate):
        raise ChimeinError("Scenes can be played only by a generator that is not async.")
    listener = load_listener(settings)
    cases, rows = load_scenes(split), []
    for prompt in (_OURS, _FLAT) if baseline and hasattr(writer, "prompter") else (_OURS,):
        if prompt == _FLAT:
            writer.prompter = flat_chat_for
        with progress(f"Scenes, {prompt}", len(cases)) as meter:
            tries = attempts_at(cases, writer, listener if prompt == _OURS else None, meter.advance)
        for attempt in tries if show else ():
            mark, asked = "right" if attempt.is_right else "WRONG", attempt.scene.messages[-1].text
            say(printable(f"{mark}  {asked}  ->  {attempt.reply}"))
        rows.append({"context": prompt} | summary(tries))
    title = f"{len(cases)} {split} scenes by {settings.generator}, in percent"
    show_tables([Table("scenes", title, rows)], as_json)


def prompts(
    data: DataOption,
    split: SplitOption = Split.TEST,
    model: Model = None,
    examples: Annotated[int, typer.Option(min=1, help="How many real replies.")] = 100,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """A chat model's perplexity on real replies, under each prompt."""
    from bot.cli.progress import progress
    from bot.runtime.services import load_listener
    from core.generators.instruct import InstructGenerator
    from core.prompts.chat import chat_for
    from core.research.evaluation.flat_prompt import flat_chat_for
    from core.research.evaluation.prompts import cases_in, perplexity_of
    from core.research.evaluation.scores import Table

    settings = _settings(config, GeneratorName.INSTRUCT, model)
    heard = hear_split(load_logs(data, left_out=[]), split, load_listener(settings))
    cases, rows = cases_in(heard, examples), []
    generator = InstructGenerator(_options(settings), settings.device)
    for name, generator.prompter, pairs in (
        (_OURS, chat_for, [(case.untangled, case.reply) for case in cases]),
        (_FLAT, flat_chat_for, [(case.as_it_came, case.reply) for case in cases]),
    ):
        with progress(f"Replies, {name}", len(pairs)) as meter:
            score, size = perplexity_of(generator, pairs, meter.advance)
        rows.append({"context": name, "perplexity": round(score, 1), "prompt_tokens": round(size)})
    title = f"{len(cases):,} real {split} replies under {settings.instruct.model}"
    show_tables([Table("prompts", title, rows)], as_json)


def speed(
    model: Model = None,
    replies: Annotated[int, typer.Option(min=1, max=50, help="How many test scenes.")] = 10,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """A chat model as the bot runs it, beside plain transformers in float32."""
    import torch

    from bot.cli.progress import progress
    from bot.runtime.services import load_listener
    from core.generators.instruct import InstructGenerator
    from core.research.evaluation.scenes import load_scenes
    from core.research.evaluation.scores import Table
    from core.research.evaluation.speed import (
        perplexity_on,
        speed_row,
        time_as_served,
        time_plain_generate,
    )

    settings = _settings(config, GeneratorName.INSTRUCT, model)
    listener, cases = load_listener(settings), load_scenes(Split.TEST)
    requests = [cases[n * len(cases) // replies].request(listener) for n in range(replies)]
    rows, lengths = [], []
    for name, dtype in (("chimein", None), ("transformers, float32", torch.float32)):
        generator = InstructGenerator(_options(settings), settings.device, dtype)
        with progress(name, replies) as meter:
            if dtype is None:
                timings = time_as_served(generator, requests, meter.advance)
                lengths = [length for _, length in timings]
            else:
                timings = time_plain_generate(generator, requests, lengths, meter.advance)
        row = {"run_by": name} | speed_row(timings)
        rows.append(row | {"perplexity": round(perplexity_on(generator, cases[::4]), 2)})
        del generator
    title = f"{replies} replies by {settings.instruct.model}, on {torch.get_num_threads()} threads"
    show_tables([Table("speed", title, rows)], as_json)


def _settings(config: Path | None, generator: str | None, model: str | None) -> "Settings":
    section = model and {"model": model}
    return start_up(config, quiet=True, generator=generator, instruct=section, endpoint=section)


def _options(settings: "Settings") -> "InstructOptions":
    from core.generators.options import InstructOptions

    return InstructOptions(**settings.instruct.model_dump())
