"""What `doctor` says of the local chat model."""

import asyncio
from typing import TYPE_CHECKING, cast

from bot.findings import Finding, Grade
from bot.generators import lack_of_memory, load_generator
from bot.settings import Settings
from core.answering.model_trial import trial_of
from core.errors import ChimeinError
from core.generators.base import Written
from core.generators.options import GeneratorName, InstructOptions
from core.networks.hub import DownloadError, download_size
from core.prompts.request import request_to
from core.prompts.steps import Step

if TYPE_CHECKING:
    from core.generators.instruct import InstructGenerator


def model_finding(settings: Settings) -> Finding | None:
    """The default model has been measured. Any other is tried, if it is on this machine."""
    if fault := lack_of_memory(settings):
        return Finding(Grade.LOOK, "model", fault)
    given = settings.instruct
    if given.model == InstructOptions.model or given.large_model:
        return None
    try:
        if download_size(given.model):
            return None
        generator = cast("InstructGenerator", load_generator(GeneratorName.INSTRUCT, settings))
    except DownloadError:  # The check of the generator says so.
        return None
    except ChimeinError as error:
        return Finding(Grade.FAIL, "model", str(error))

    async def consult(step: Step) -> Written:
        return generator.generate([request_to(step)])[0]

    trial = asyncio.run(trial_of(consult))
    told = (
        f"It got {trial.right} of {trial.cases} cases right, and gave {trial.wrong} false answers."
    )
    is_trusted = generator.abilities.reads_the_room
    if trial.is_passed:
        cure = "" if is_trusted else " You can set reads_the_room = true in [instruct]."
        return Finding(Grade.OK, "model", told + cure)
    if is_trusted:
        return Finding(Grade.FAIL, "model", f"{told} Set reads_the_room = false in [instruct].")
    cure = "It will write nothing about the group. For that, delete model in [instruct]."
    return Finding(Grade.LOOK, "model", f"{told} {cure}")
