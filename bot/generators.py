"""Making the generator that the settings name. If it cannot be had, no other takes its place."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bot import hardware
from bot.errors import SettingsError
from bot.plugins import generator_loader
from bot.settings import Settings
from bot.workers.generator import GeneratorWorker
from core.errors import ChimeinError
from core.generators.base import Abilities, AsyncGenerator, Generator, NoGenerator
from core.generators.options import EndpointOptions, IcredLmOptions, IcredOptions, InstructOptions
from core.generators.providers import RECIPES

_log = logging.getLogger(__name__)

_ABILITIES_IN_PLACE_OF = {
    "instruct": Abilities(follows_prompts=True),
    "endpoint": Abilities(follows_prompts=True, concurrency=EndpointOptions.concurrency),
    "icred": Abilities(batch_size=16),
}
"""For a generator that declares none, and that a program puts in a built-in one's place."""


def load_generator(name: str, settings: Settings) -> Generator | AsyncGenerator:
    if name in settings.endpoints:
        return endpoint(settings, name)
    generator: Generator | AsyncGenerator = generator_loader(name)(settings)
    return generator


def worker_for(
    name: str, settings: Settings, generator: Generator | AsyncGenerator | None = None
) -> GeneratorWorker:
    generator = generator or load_generator(name, settings)
    abilities = getattr(generator, "abilities", _ABILITIES_IN_PLACE_OF.get(name, Abilities()))
    if settings.batch_size and (abilities.batch_size > 1 or not abilities.leaves_host):
        abilities = replace(abilities, batch_size=settings.batch_size)
    return GeneratorWorker(generator, abilities, settings.generator_seconds)


def none(settings: Settings) -> Generator:
    return NoGenerator()


def icred(settings: Settings) -> Generator:
    from core.generators.icred import IcredGenerator

    return IcredGenerator(IcredOptions(**settings.icred.model_dump()), settings.device)


def icred_lm(settings: Settings) -> Generator:
    from core.generators.icred_lm import IcredLmGenerator

    with _naming_the_ways_out("base in [icred_lm]"):
        return IcredLmGenerator(IcredLmOptions(**settings.icred_lm.model_dump()), settings.device)


def instruct(settings: Settings) -> Generator:
    if fault := lack_of_memory(settings):
        _log.warning("%s", fault)
        return NoGenerator()
    from core.generators.instruct import InstructGenerator

    with _naming_the_ways_out("model in [instruct]"):
        return InstructGenerator(InstructOptions(**settings.instruct.model_dump()), settings.device)


def lack_of_memory(settings: Settings) -> str | None:
    """Loading the default model there would have the system kill the bot, with no word of why."""
    is_default, memory = settings.instruct.model == InstructOptions.model, hardware.memory_gb()
    if not is_default or memory >= hardware.GB_FOR_THE_DEFAULT:
        return None
    has_a_gpu = settings.device != "cpu" and hardware.gpu_gb() >= hardware.GB_FOR_THE_DEFAULT
    return None if has_a_gpu else hardware.too_small(memory)


def endpoint(settings: Settings, name: str = "endpoint") -> Generator:
    """The one of that name, with its fallbacks behind it."""
    from core.generators.endpoint import EndpointGenerator, FallbackGenerator

    names = [name, *settings.all_endpoints[name].fallbacks]
    chain = [
        (each, EndpointGenerator(endpoint_options(settings, each))) for each in dict.fromkeys(names)
    ]
    return FallbackGenerator(chain) if len(chain) > 1 else chain[0][1]


def endpoint_options(settings: Settings, name: str) -> EndpointOptions:
    given = settings.all_endpoints[name]
    recipe = RECIPES[given.provider]
    if not (given.url or recipe.url) or not given.model:
        section = name if name == "endpoint" else f"endpoints.{name}"
        raise SettingsError(
            f"The endpoint generator needs a server; set url and model in [{section}], such as "
            'url = "http://127.0.0.1:11434/v1" and model = "llama3.2" for Ollama.'
        )
    values = given.model_dump(exclude={"api_key", "fallbacks"})
    if recipe.prompt_tokens and "prompt_tokens" not in given.model_fields_set:
        values["prompt_tokens"] = recipe.prompt_tokens
        if "reply_tokens" not in given.model_fields_set:
            values["reply_tokens"] = recipe.reply_tokens
    return EndpointOptions(
        **values, api_key=given.api_key.get_secret_value() if given.api_key else None
    )


@contextmanager
def _naming_the_ways_out(setting: str) -> Iterator[None]:
    from core.networks.hub import DownloadError

    try:
        yield
    except DownloadError as error:
        raise ChimeinError(
            f"{error} Other ways:\n"
            f"  set {setting} to a folder that holds a copy of the model\n"
            "  use --generator endpoint, with a server such as Ollama named in [endpoint]\n"
            "  use --generator none, which shows what its search finds"
        ) from error
