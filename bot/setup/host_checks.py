"""Checks of this machine: the config file, database, key, documents, models and device."""

import asyncio
import logging
import os
import stat
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial
from pathlib import Path

from bot.findings import Finding, Grade
from bot.generators import load_generator
from bot.runtime.leftovers import leftovers
from bot.runtime.services import database_location, key_source, live_database
from bot.settings import Settings
from bot.setup.model_check import model_finding
from bot.sources.libraries import Library
from bot.workers.images import has_ocr
from bot.workers.tool_servers import ToolServer
from core.conversation.turns import Turn
from core.errors import ChimeinError
from core.generators.options import GeneratorName
from core.prompts.request import Request
from storage.documents.folder import DocumentFolder
from storage.engines import Postgres
from storage.errors import EncryptionKeyError
from storage.ownership import Use


async def check_host(settings: Settings, config: Path | None) -> AsyncIterator[Finding]:
    yield _config(settings, config)
    async for finding in _database(settings):
        yield finding
    for warning in leftovers(settings):
        yield Finding(Grade.LOOK, "data folder", warning)
    checks: list[tuple[str, Callable[[], str]]] = [("device", lambda: _device(settings))]
    checks += [("generator", partial(_generator, name, settings)) for name in settings.generators]
    checks += [("listener", lambda: _listener(settings))]
    for subject, check in checks:
        try:
            yield Finding(Grade.OK, subject, await asyncio.to_thread(check))
        except ChimeinError as error:
            yield Finding(Grade.FAIL, subject, str(error))
    is_used = GeneratorName.INSTRUCT in settings.generators
    if is_used and (of_model := await asyncio.to_thread(model_finding, settings)):
        yield of_model
    for server in (ToolServer(name, own) for name, own in settings.tools.items()):
        yield await _tools(server)
    if settings.read_images and not has_ocr():
        yield Finding(
            Grade.LOOK,
            "images",
            "Only a model with sees_images can read them; for others, install the `ocr` extra.",
        )
    for docs in settings.docs:
        library = None if docs.folder else Library.of(docs, docs.audience, settings.data_dir)
        if library:
            await library.fetch(settings.private_link_hosts)
            yield _fetched(library)
        for finding in _documents(docs.folder) if docs.folder else ():
            yield finding


def _config(settings: Settings, path: Path | None) -> Finding:
    if path is None:
        return Finding(Grade.OK, "config", "no file, so the defaults and the environment")
    content = path.read_bytes()
    if _is_open_to_others(path) and any(s.encode() in content for s in settings.secrets):
        return Finding(
            Grade.FAIL, "config", f"Others can read the secrets in {path}; chmod 600 it."
        )
    return Finding(Grade.OK, "config", str(path))


async def _database(settings: Settings) -> AsyncIterator[Finding]:
    """A database that is not there yet is not made."""
    path, key = database_location(settings), key_source(settings)
    try:
        if isinstance(path, Postgres) or await asyncio.to_thread(path.exists):
            async with live_database(settings, Use.LOOKING) as database:
                await database.check_integrity()
            yield Finding(Grade.OK, "database", str(path))
        else:
            yield _new_database(path)
            if settings.key:
                key.cipher_for(path, [])
    except (ChimeinError, OSError) as error:
        subject = "key" if isinstance(error, EncryptionKeyError) else "database"
        yield Finding(Grade.FAIL, subject, str(error))
        return
    if not settings.key and _is_open_to_others(key.file):
        yield Finding(Grade.FAIL, "key", f"Others can read {key.file}; chmod 600 it.")
    else:
        yield Finding(Grade.OK, "key", "from the settings" if settings.key else str(key.file))


def _new_database(path: Path) -> Finding:
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding(Grade.OK, "database", f"{path} will be made on the first run, with its key")
    return Finding(
        Grade.FAIL, "database", f"Cannot write in {nearest}; set data_dir to a folder that can be."
    )


def _device(settings: Settings) -> str:
    from core.networks.device import pick_device

    device = pick_device(settings.device).type
    if (
        device == "cpu"
        and GeneratorName.INSTRUCT in settings.generators
        and settings.instruct.quantise
    ):
        from core.networks.quantising import is_worth_quantising

        return (
            "cpu, in "
            f"{'eight bits' if is_worth_quantising() else 'float32, as eight bits are slow here'}"
        )
    return device if device == "cpu" else f"{device}; `chimein bench gpu` checks its results"


def _generator(name: str, settings: Settings) -> str:
    """A pretrained model is looked for, not loaded: that could mean gigabytes."""
    if name == GeneratorName.INSTRUCT:
        return _available(settings.instruct.model)
    if name == GeneratorName.ICRED_LM:
        from core.networks.icred_lm_files import SHIPPED, base_of

        given = settings.icred_lm
        return _available(given.base or base_of(given.weights or SHIPPED))
    if name in settings.all_endpoints:  # A fallback would hide its fault.
        alone = settings.all_endpoints[name].model_copy(update={"fallbacks": []})
        others = settings.endpoints | {name: alone}
        change = {"endpoints": others} if name in settings.endpoints else {"endpoint": alone}
        settings = settings.model_copy(update=change)
    request = Request([Turn("doctor", ("bot",), "Say hello.")], "bot", "doctor", 0)
    written = load_generator(name, settings.model_copy(update={"device": "cpu"})).generate(
        [request]
    )
    if isinstance(written, Coroutine):
        asyncio.run(written)
    return f"{name} wrote a reply"


async def _tools(server: ToolServer) -> Finding:
    try:
        names = ", ".join(tool.name for tool in await server.tools())
    except ChimeinError as error:
        return Finding(Grade.FAIL, "tools", str(error))
    finally:
        await server.close()
    if not names:
        cure = f"check allow in [tools.{server.name}]"
        return Finding(Grade.FAIL, "tools", f"'{server.name}' has no tool that is allowed; {cure}.")
    return Finding(Grade.OK, "tools", f"'{server.name}' offers {names}")


def _listener(settings: Settings) -> str:
    from bot.runtime.services import load_listener

    load_listener(settings)
    return "its weights and its encoder load"


def _available(model: str) -> str:
    from core.networks.hub import download_size

    size = download_size(model)
    return f"{model} will be downloaded when first needed ({size})" if size else f"{model} is here"


def _fetched(library: Library) -> Finding:
    library.folder.refresh()
    if (count := len({passage.name for passage in library.folder.passages})) and not library.fault:
        return Finding(Grade.OK, "documents", f"{count:,} from {library.label}")
    cause = library.fault or "it holds no documents; check the address"
    return Finding(Grade.FAIL, "documents", f"Cannot read {library.label}: {cause}.")


def _documents(path: Path) -> Iterator[Finding]:
    logging.getLogger("storage.documents.folder").disabled = True
    try:
        (folder := DocumentFolder(path)).refresh()
    except ChimeinError as error:
        yield Finding(Grade.FAIL, "documents", str(error))
        return
    yield from (
        Finding(Grade.LOOK, "documents", f"Skipped {path / name}: {why}.")
        for name, why in folder.skipped.items()
    )
    if count := len({passage.name for passage in folder.passages}):
        yield Finding(Grade.OK, "documents", f"{count:,} in {path}")
    else:
        yield Finding(
            Grade.FAIL, "documents", f"{path} holds none that can be read; check the path."
        )


def _is_open_to_others(path: Path) -> bool:
    return os.name == "posix" and path.exists() and bool(path.stat().st_mode & stat.S_IROTH)
