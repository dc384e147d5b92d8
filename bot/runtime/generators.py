"""Making the generator that the settings name. If it cannot be had, no other takes its place."""

from bot.errors import SettingsError
from bot.runtime.writer import Writer
from bot.settings import Settings
from core.errors import ChimeinError
from core.generators.base import Generator, NoGenerator
from core.generators.options import (
    EndpointOptions,
    GeneratorName,
    IcredLmOptions,
    IcredOptions,
    InstructOptions,
)
from core.guard.guard import Guard
from core.guard.links import AllowList

_BATCH_ON_GPU = 16


def writer_for(name: GeneratorName, settings: Settings, generator: Generator | None) -> Writer:
    lanes = settings.endpoint.concurrency if name is GeneratorName.ENDPOINT else 1
    guard = Guard(AllowList(settings.allowed_links))
    generator = generator or load_generator(name, settings)
    return Writer(generator, guard, _batch_size(name, settings), lanes, settings.generator_seconds)


def load_generator(name: GeneratorName, settings: Settings) -> Generator:
    match name:
        case GeneratorName.NONE:
            return NoGenerator()
        case GeneratorName.ICRED:
            from core.generators.icred import IcredGenerator

            return IcredGenerator(IcredOptions(**settings.icred.model_dump()), settings.device)
        case GeneratorName.ENDPOINT:
            return _endpoint(settings)
        case _:
            return _pretrained(name, settings)


def _batch_size(name: GeneratorName, settings: Settings) -> int:
    """On a CPU, a language model's batch would keep the first asker waiting for the last."""
    if name in (GeneratorName.ENDPOINT, GeneratorName.NONE):
        return 1
    from core.networks.device import pick_device

    is_quick = name is GeneratorName.ICRED or pick_device(settings.device).type != "cpu"
    return settings.batch_size or (_BATCH_ON_GPU if is_quick else 1)


def _endpoint(settings: Settings) -> Generator:
    from core.generators.endpoint import EndpointGenerator

    given = settings.endpoint
    if not given.url or not given.model:
        raise SettingsError(
            "The endpoint generator needs a server; set url and model in [endpoint], such as "
            'url = "http://127.0.0.1:11434/v1" and model = "llama3.2" for Ollama.'
        )
    key = given.api_key.get_secret_value() if given.api_key else None
    values = given.model_dump(exclude={"api_key", "concurrency"})
    return EndpointGenerator(EndpointOptions(**values, api_key=key))


def _pretrained(name: GeneratorName, settings: Settings) -> Generator:
    from core.networks.hub import DownloadError

    is_instruct = name is GeneratorName.INSTRUCT
    try:
        if is_instruct:
            from core.generators.instruct import InstructGenerator

            options = InstructOptions(**settings.instruct.model_dump())
            return InstructGenerator(options, settings.device)
        from core.generators.icred_lm import IcredLmGenerator

        return IcredLmGenerator(IcredLmOptions(**settings.icred_lm.model_dump()), settings.device)
    except DownloadError as error:
        setting = "model in [instruct]" if is_instruct else "base in [icred_lm]"
        raise ChimeinError(
            f"{error} Other ways:\n"
            f"  set {setting} to a folder that holds a copy of the model\n"
            "  use --generator endpoint, with a server such as Ollama named in [endpoint]\n"
            "  use --generator icred, which needs no download but knows very little"
        ) from error
