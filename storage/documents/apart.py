"""Reading a member's document in a process of its own, which can be stopped.

A small file may unpack to gigabytes, or keep a parser busy for minutes.
"""

import asyncio
import json
import os
import sys
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from weakref import WeakKeyDictionary

from core.passages import Section
from storage.documents.reading import UnreadableDocument, ending_of, read_document

SECONDS, MOST_MEMORY = 20, 512 * 2**20
_AT_ONCE, _MOST_CHARACTERS = 2, 4_000_000
_TOO_HEAVY = f"it takes over {SECONDS} s or {MOST_MEMORY >> 20} MB of memory to read; split it"
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


async def read_apart(name: str, data: bytes) -> list[Section]:
    """As `read_document`. If it is cancelled, the process is killed."""
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_AT_ONCE)):
        paths = filter(None, (str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, ending_of(name) or ""),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(data), SECONDS)
        except TimeoutError:
            raise UnreadableDocument(_TOO_HEAVY) from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    found = _TOO_HEAVY if process.returncode else json.loads(output)
    if isinstance(found, str):
        raise UnreadableDocument(found)
    return [Section(*fields) for fields in found]


def _read(ending: str) -> object:
    """Its sections, or else why there are none."""
    if sys.platform != "win32":
        import resource

        os.nice(10)
        with suppress(ValueError, OSError):  # macOS takes no such limit.
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    try:
        sections = read_document(ending, sys.stdin.buffer.read())
    except UnreadableDocument as error:
        return _TOO_HEAVY if isinstance(error.__cause__, MemoryError) else str(error)
    if sum(len(each.heading) + len(each.text) for each in sections) > _MOST_CHARACTERS:
        return f"it holds over {_MOST_CHARACTERS:,} characters; split it"
    return list(map(astuple, sections))


if __name__ == "__main__":
    json.dump(_read(sys.argv[1]), sys.stdout)
