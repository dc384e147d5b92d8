"""Whatever a release offered can still be imported by the name that it had."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from core.renamed import ATTRIBUTES, MODULES
from tests.support.running import ROOT, environment
from tests.support.stage import stage

RELEASED = [
    line.split()
    for line in Path(__file__).with_name("733cd59").joinpath("names.txt").read_text().splitlines()
]
GONE = {
    "storage.decoding": {"codec_for", "mended"},
    "core.knowledge.shelf": {"texts_to_encode"},
    "core.listening.encoder": {"Begun"},
    "core.listening.judging": {"Part"},
    "core.training.listener_rooms": {"Encode"},
    "core.training.vector_cache": {"__name__", "VectorCache"},
}
"""Inner workings that no doc named, and that have no successor."""


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_released_name_is_still_there():
    missing = [
        f"{module}.{name}"
        for module, *names in RELEASED
        for name in ["__name__", *names]
        if name not in GONE.get(module, ()) and not hasattr(import_module(module), name)
    ]
    assert not missing and len(RELEASED) > 300


def test_an_old_name_is_the_new_thing_and_the_warning_points_at_the_program():
    program = (
        "from bot.runtime.ear import Ear\n"
        "from bot.workers.listener import ListenerWorker\n"
        "import core.corpus.splits, core.research.corpus.splits\n"
        "assert Ear is ListenerWorker\n"
        "assert core.corpus.splits.Split is core.research.corpus.splits.Split\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=environment(),
        capture_output=True,
        text=True,
        check=True,
    )
    assert (
        "<string>:1: DeprecationWarning: bot.runtime.ear is now bot.workers.listener."
        in done.stderr
    )
    assert "<string>:3: DeprecationWarning: core.corpus.splits is now" in done.stderr


def test_no_file_is_left_under_an_old_name_and_an_unknown_name_still_fails():
    paths = [ROOT / old.replace(".", "/") for old in MODULES]
    assert not [p for p in paths if p.with_suffix(".py").exists() or (p / "__init__.py").exists()]
    with pytest.raises(ImportError):
        from bot.runtime.services import nothing_of_the_kind  # noqa: F401


async def test_old_attributes_lead_somewhere():
    async with stage() as room:
        pipeline = room.driver.pipeline
        parts = (
            room.services,
            pipeline,
            pipeline.intake,
            pipeline.rules,
            pipeline.mirrors,
            room.services.sources,
        )
        for part in parts:
            for old in ATTRIBUTES[f"{type(part).__module__}:{type(part).__name__}"]:
                with pytest.warns(DeprecationWarning, match=old):
                    assert getattr(part, old) is not None
